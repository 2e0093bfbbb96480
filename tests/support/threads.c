#include "support/test.h"

#include <stdlib.h>

struct member {
    pthread_t thread;
    int index;
    void (*body)(int index, void *context);
    void *context;
};

pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, function, argument), 0);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result;
    ck_assert_int_eq(pthread_join(thread, &result), 0);
    return result;
}

static void *run_member(void *argument)
{
    const struct member *member = argument;
    member->body(member->index, member->context);
    return NULL;
}

void run_team(int threads, void (*body)(int index, void *context), void *context)
{
    struct member *team = calloc((size_t)threads, sizeof *team);
    ck_assert_ptr_nonnull(team);
    for (int i = 0; i < threads; i++) {
        team[i] = (struct member){.index = i, .body = body, .context = context};
        team[i].thread = start_thread(run_member, &team[i]);
    }
    for (int i = 0; i < threads; i++)
        join_thread(team[i].thread);
    free(team);
}
