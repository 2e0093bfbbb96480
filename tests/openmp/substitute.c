/* substitute FROM TO [OLD NEW]...: copies a file, replacing strings by others of the same length.
 */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    static char bytes[1 << 24];
    FILE *from = argc > 2 ? fopen(argv[1], "rb") : NULL;
    if (!from)
        return 1;
    size_t size = fread(bytes, 1, sizeof bytes, from);
    if (fclose(from) != 0 || size == sizeof bytes)
        return 1;
    for (int i = 3; i + 1 < argc; i += 2) {
        size_t length = strlen(argv[i]) + 1;
        for (char *at; (at = memmem(bytes, size, argv[i], length));)
            memcpy(at, argv[i + 1], length);
    }
    FILE *to = fopen(argv[2], "wb");
    return !to || (fwrite(bytes, 1, size, to) != size) + fclose(to) != 0;
}
