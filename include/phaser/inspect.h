/* Reports on a running phaser. */
#ifndef PHASER_INSPECT_H
#define PHASER_INSPECT_H

#include <phaser/party.h>

/**
 * phaser_describe - say where a phaser stands, and who holds it up
 *
 * Writes at most @size bytes to @buffer, as snprintf() does. The first line has the name, phase,
 * parties and arrivals of @p, and the reason if it has terminated. Where there are handles or
 * children, further lines give each party of the whole tree that has not arrived: a handle by name,
 * thread id and last phase, and anonymous parties by their number. There is no final newline. The
 * text is for people, and its wording may change.
 *
 * The call is safe while the phaser runs, and inside on_advance. It takes a lock, so it is not for
 * signal handlers.
 *
 * Return: the length of the whole text, without its null byte, or PHASER_INVALID. @buffer may be
 * NULL if @size is 0.
 */
PHASER_API int phaser_describe(const phaser_t *p, char *buffer, size_t size);

#endif
