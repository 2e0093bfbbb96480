/* A stencil whose threads wait only for their neighbours: stencil [THREADS [STEPS]]
 *
 * Each band of rows has a phaser, which its owner signals after each step and its neighbours wait
 * on. A slow thread holds up a distant one only after as many steps as there are bands between. */
#include <field.h>
#include <phaser.h>
#include <support.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 256 };

struct band {
    phaser_t *progress;
    phaser_party_t *done;          /* signal-only, on this band's phaser */
    phaser_party_t *neighbours[2]; /* wait-only, on theirs; NULL at an edge */
};

struct stencil {
    struct field field;
    int threads, steps;
    struct band *bands;
};

static void run_band(int index, void *context)
{
    const struct stencil *stencil = context;
    const struct band *band = &stencil->bands[index];
    int first = 1 + share_start(SIZE, stencil->threads, index);
    int end = 1 + share_start(SIZE, stencil->threads, index + 1);
    for (int step = 0; step < stencil->steps; step++) {
        field_step(&stencil->field, step, first, end);
        check(phaser_signal(band->done));
        for (int side = 0; side < 2; side++)
            if (band->neighbours[side])
                check(phaser_wait(band->neighbours[side]));
    }
}

static void connect_bands(struct band *bands, int count)
{
    for (int i = 0; i < count; i++) {
        check(phaser_create(&bands[i].progress, 0, NULL));
        check(phaser_join(bands[i].progress, PHASER_SIGNAL_ONLY, &bands[i].done));
        if (i > 0) {
            check(phaser_join(bands[i - 1].progress, PHASER_WAIT_ONLY, &bands[i].neighbours[0]));
            check(phaser_join(bands[i].progress, PHASER_WAIT_ONLY, &bands[i - 1].neighbours[1]));
        }
    }
}

int main(int argc, char **argv)
{
    struct stencil stencil = {
        .threads = argc > 1 ? parse_count("THREADS", argv[1], 1, SIZE) : 4,
        .steps = argc > 2 ? parse_count("STEPS", argv[2], 0, 100000000) : 2000,
        .field = field_create(SIZE),
    };
    stencil.bands = allocate((size_t)stencil.threads, sizeof *stencil.bands);
    connect_bands(stencil.bands, stencil.threads);
    run_threads(stencil.threads, run_band, &stencil);
    for (int i = 0; i < stencil.threads; i++)
        check(phaser_destroy(stencil.bands[i].progress)); /* frees the handles too */

    struct field serial = field_create(SIZE);
    for (int step = 0; step < stencil.steps; step++)
        field_step(&serial, step, 1, SIZE + 1);
    bool same = field_equal(&serial, &stencil.field, stencil.steps);
    printf("%d steps on %d threads: %s the serial result\n", stencil.steps, stencil.threads,
           same ? "equal to" : "DIFFERS from");
    field_destroy(&serial);
    field_destroy(&stencil.field);
    free(stencil.bands);
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
