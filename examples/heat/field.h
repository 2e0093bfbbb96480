/* A square plate whose edges are held at fixed temperatures, and the steps that diffuse its heat.
 *
 * Rows 1 to `size` change; rows 0 and size + 1 are edges. Step k reads copy k % 2 of the plate and
 * writes the other, so its rows can be computed in any order, with the same result to the bit. */
#ifndef HEAT_FIELD_H
#define HEAT_FIELD_H

#include <stdbool.h>

struct field {
    int size;
    double *copies[2];
};

struct field field_create(int size);
void field_destroy(struct field *field);

/* The size + 2 cells of a row, as they are before step `step`. */
double *field_row(const struct field *field, int step, int row);

/* Does step `step` for the rows from `first` to before `end`. Returns the largest change. */
double field_step(const struct field *field, int step, int first, int end);

/* Whether two fields are the same, bit for bit, after `steps` steps. */
bool field_equal(const struct field *a, const struct field *b, int steps);

/* Writes the field after `steps` steps as a BMP image. False, with errno set, if it cannot. */
bool field_write_image(const struct field *field, int steps, const char *path);

#endif
