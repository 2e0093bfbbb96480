#include "inspect/attach.h"

int inspect_attach(phaser_t *root, const phaser_options_t *options)
{
    (void)root;
    (void)options;
    return 0;
}
