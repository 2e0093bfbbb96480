/* An unmodified program whose threads have the least stack. They block there, and make and free
 * phasers. It exits with 0 if every wait worked. */
#include <limits.h>
#include <pthread.h>

enum { BARRIERS = 1000 /* more than the drop-in keeps */ };

#ifdef __SANITIZE_ADDRESS__
enum { SANITIZER_BYTES = 64 << 10 }; /* its own frames do not fit in the least stack */
#else
enum { SANITIZER_BYTES = 0 };
#endif

static pthread_barrier_t barriers[BARRIERS], pair;
static int serials;

static void *run(void *unused)
{
    for (int i = 0; i < BARRIERS; i++) {
        pthread_barrier_init(&barriers[i], NULL, 1);
        serials += pthread_barrier_wait(&barriers[i]) != 0;
    }
    for (int i = 0; i < BARRIERS; i++)
        pthread_barrier_wait(&pair);
    return unused;
}

static void *keep_company(void *unused)
{
    for (int i = 0; i < BARRIERS; i++)
        pthread_barrier_wait(&pair);
    return unused;
}

int main(void)
{
    pthread_attr_t least;
    pthread_t threads[2];
    if (pthread_barrier_init(&pair, NULL, 2) != 0 || pthread_attr_init(&least) != 0 ||
        pthread_attr_setstacksize(&least, (size_t)PTHREAD_STACK_MIN + SANITIZER_BYTES) != 0 ||
        pthread_create(&threads[0], &least, run, NULL) != 0 ||
        pthread_create(&threads[1], &least, keep_company, NULL) != 0)
        return 2;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return serials != BARRIERS;
}
