#include "field.h"

#include <support.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t cell_count(int size)
{
    return ((size_t)size + 2) * ((size_t)size + 2);
}

double *field_row(const struct field *field, int step, int row)
{
    return field->copies[step % 2] + (size_t)row * ((size_t)field->size + 2);
}

struct field field_create(int size)
{
    struct field field = {.size = size};
    for (int copy = 0; copy < 2; copy++) {
        field.copies[copy] = allocate(cell_count(size), sizeof(double));
        /* One heater along the middle of the top edge, and a weaker one low on the left. */
        for (int i = size / 5; i <= size - size / 5; i++)
            field_row(&field, copy, 0)[i] = 1.0;
        for (int i = size / 2; i <= size - size / 8; i++)
            field_row(&field, copy, i)[0] = 0.7;
    }
    return field;
}

void field_destroy(struct field *field)
{
    free(field->copies[0]);
    free(field->copies[1]);
}

double field_step(const struct field *field, int step, int first, int end)
{
    double largest = 0;
    for (int row = first; row < end; row++) {
        const double *above = field_row(field, step, row - 1);
        const double *here = field_row(field, step, row);
        const double *below = field_row(field, step, row + 1);
        double *next = field_row(field, step + 1, row);
        for (int i = 1; i <= field->size; i++) {
            next[i] = 0.25 * (above[i] + below[i] + here[i - 1] + here[i + 1]);
            double change = fabs(next[i] - here[i]);
            largest = change > largest ? change : largest;
        }
    }
    return largest;
}

bool field_equal(const struct field *a, const struct field *b, int steps)
{
    size_t bytes = cell_count(a->size) * sizeof(double);
    return memcmp(field_row(a, steps, 0), field_row(b, steps, 0), bytes) == 0;
}
