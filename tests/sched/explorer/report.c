/* Says what went wrong, how to replay it, and in a replay what each thread did. */
#include "explorer/explorer.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CASES = 32, LINE_SIZE = 256 };

bool tracing;

static const char *program_name;
static const struct scenario *running;
static FILE *texts, *addresses; /* the trace: a line in each for every entry */

static struct {
    const char *condition;
    bool seen;
} cases[MOST_CASES];

static void crashed(int number)
{
    fail(NULL, "crash: signal %d", number);
}

void report_begin(const char *program, const struct scenario *scenario)
{
    program_name = program;
    running = scenario;
    memset(cases, 0, sizeof cases);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = crashed}, NULL);
}

__attribute__((format(printf, 2, 0))) static void record(const void *code, const char *format,
                                                         va_list arguments)
{
    if (!texts) {
        texts = tmpfile();
        addresses = tmpfile();
    }
    if (!texts || !addresses)
        abort();
    fprintf(addresses, "%#zx\n", code ? (size_t)code - 1 : 0); /* within the call */
    fprintf(texts, "%5u  thread %u  ", execution.step, machine.current->id);
    vfprintf(texts, format, arguments);
    fputc('\n', texts);
}

void trace(const void *code, const char *format, ...)
{
    if (!tracing)
        return;
    va_list arguments;
    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
}

static void print_trace(void)
{
    char place[LINE_SIZE];
    char text[LINE_SIZE];
    rewind(addresses);
    rewind(texts);
    snprintf(text, sizeof text, "addr2line -s -e /proc/%d/exe <&%d", getpid(), fileno(addresses));
    FILE *places = popen(text, "r");
    while (fgets(text, sizeof text, texts)) {
        if (!places || !fgets(place, sizeof place, places) || place[0] == '?')
            place[0] = '\0';
        printf("%-18.*s%s", (int)strcspn(place, " \n"), place, text);
    }
    if (places)
        pclose(places);
}

void fail(const void *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    printf("FAILED %s\n", running->name);
    print_trace();
    printf("replay: %s --replay ", program_name);
    choices_print_token(stdout);
    printf(" %s\n", running->name);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

void driver_assert_failed(const char *file, int line, const char *condition)
{
    fail(NULL, "broken invariant: %s:%d: %s", basename(file), line, condition);
}

void check_failed(const char *file, int line, const char *condition)
{
    fail(NULL, "wrong result: %s:%d: %s", basename(file), line, condition);
}

void note_case(const char *condition, bool holds)
{
    size_t i = 0;
    while (cases[i].condition && cases[i].condition != condition)
        if (++i == MOST_CASES)
            fail(CALLER, "too many uses of sometimes()");
    cases[i].condition = condition;
    cases[i].seen |= holds;
}

void report_unseen_cases(void)
{
    for (size_t i = 0; i < MOST_CASES && cases[i].condition; i++) {
        if (!cases[i].seen) {
            printf("UNREACHED in %s: %s\n", running->name, cases[i].condition);
            exit(3);
        }
    }
}
