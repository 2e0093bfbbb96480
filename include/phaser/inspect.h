/* Reports on a running phaser. */
#ifndef PHASER_INSPECT_H
#define PHASER_INSPECT_H

#include <phaser/party.h>

PHASER_API int phaser_describe(const phaser_t *p, char *buffer, size_t size);

#endif
