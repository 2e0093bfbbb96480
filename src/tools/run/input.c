#include "input.h"

#include "message.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_ROOM = 1 << 16 }; /* what a pipe holds */

ssize_t input_read(struct input *input, int fd)
{
    if (input->size - input->length <= LEAST_ROOM) {
        input->size = 2 * (input->length + LEAST_ROOM);
        input->data = must(realloc(input->data, input->size));
    }
    ssize_t got = read(fd, input->data + input->length, input->size - input->length - 1);
    input->length += got > 0 ? (size_t)got : 0;
    input->data[input->length] = '\0';
    return got;
}
