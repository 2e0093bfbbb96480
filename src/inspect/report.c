#include "inspect/report.h"

#include "inspect/settings.h"
#include "sys/io.h"

#include <string.h>

void report_add_origin(struct text *text)
{
    if (settings.rank >= 0)
        text_add(text, " [rank %d on ", settings.rank);
    else
        text_add(text, " [on ");
    text_escape(text, settings.host);
    text_add(text, "]");
}

void report_print(struct text *text)
{
    if (!text_is_whole(text)) {
        text->length = text->size;
        text->buffer[text->length - 1] = '\n';
    }
    if (text->length > 0 &&
        !(settings.socket && sys_send(settings.socket, text->buffer, text->length)))
        sys_write_stderr(text->buffer, text->length);
    text_free(text);
}

void report_file_error(const char *what, const char *path, int error)
{
    GROWING_TEXT(text);
    text_add(&text, "libphaser: %s", what);
    text_quote(&text, path);
    text_add(&text, ": %.100s", strerror(error)); /* NOLINT(concurrency-mt-unsafe): a known error */
    report_add_origin(&text);
    text_add(&text, "\n");
    report_print(&text);
}

void report_first_use(void)
{
    if (settings.socket)
        sys_send(settings.socket, "", 0);
}
