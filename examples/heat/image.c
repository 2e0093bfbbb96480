/* Draws a field as an uncompressed 32-bit BMP, from black through red and yellow to white. */
#include "field.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { HEADER_BYTES = 54, LEAST_PIXELS = 480 };

static void put_word(FILE *file, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        (void)fputc((int)(word >> shift & 0xff), file);
}

static uint32_t channel(double level)
{
    return (uint32_t)(255 * fmin(fmax(level, 0), 1));
}

bool field_write_image(const struct field *field, int steps, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    int zoom = (LEAST_PIXELS + field->size - 1) / field->size;
    uint32_t side = (uint32_t)(field->size * zoom);
    const uint32_t header[13] = {
        HEADER_BYTES + 4 * side * side, 0, HEADER_BYTES, 40, side, side, 32 << 16 | 1};
    (void)fputs("BM", file);
    for (size_t i = 0; i < sizeof header / sizeof *header; i++)
        put_word(file, header[i]);
    for (int y = (int)side - 1; y >= 0; y--) {
        const double *row = field_row(field, steps, 1 + y / zoom);
        for (int x = 0; x < (int)side; x++) {
            double heat = 3 * sqrt(row[1 + x / zoom]);
            put_word(file, channel(heat) << 16 | channel(heat - 1) << 8 | channel(heat - 2));
        }
    }
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}
