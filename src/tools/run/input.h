/* A buffer that grows as a descriptor is read into it. */
#ifndef RUN_INPUT_H
#define RUN_INPUT_H

#include <sys/types.h>

struct input {
    char *data; /* from malloc(); after a read, a null byte follows what it holds */
    size_t length;
    size_t size;
};

/* Appends the result of one read(), and returns as that does. */
ssize_t input_read(struct input *input, int fd);

#endif
