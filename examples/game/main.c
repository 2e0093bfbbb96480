/* Three players meet after each half of a game, and the callback announces it. */
#include <phaser.h>
#include <support.h>

#include <stdio.h>

enum { PLAYERS = 3, HALVES = 2 };

static phaser_t *game;

static bool announce(int half, int players, void *context)
{
    (void)context;
    puts(half == 0 ? "first half done" : "second half done");
    return half == HALVES - 1 || players == 0;
}

static void *play(void *name)
{
    int half = 0;
    do {
        printf("%s plays half %d\n", (const char *)name, half + 1);
        half = phaser_arrive_and_await(game);
    } while (half >= 0);
    return NULL;
}

int main(void)
{
    /* The main thread is a party at first, so that no half can end before all are registered. */
    check(phaser_create(&game, 1, &(phaser_options_t){.on_advance = announce}));
    static char *const names[PLAYERS] = {"player 1", "player 2", "player 3"};
    pthread_t players[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) {
        check(phaser_register(game));
        players[i] = spawn(play, names[i]);
    }
    check(phaser_arrive_and_deregister(game));

    for (int i = 0; i < PLAYERS; i++)
        pthread_join(players[i], NULL);
    return check(phaser_destroy(game));
}
