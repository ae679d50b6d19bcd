/* Stack traces with function, file and line.
 *
 * The build folds a private copy of libbacktrace into the library, under these names, so that users
 * neither link it nor clash with it. */
#include "platform/os.h"

#define backtrace_create_state tsi_backtrace_create_state
#define backtrace_pcinfo tsi_backtrace_pcinfo
#define backtrace_simple tsi_backtrace_simple
#define backtrace_syminfo tsi_backtrace_syminfo

#pragma GCC visibility push(hidden)
#include <backtrace.h>
#pragma GCC visibility pop

#include <inttypes.h>

enum { MAX_FRAMES = 64 };

typedef struct stack_printer {
    struct backtrace_state *state;
    FILE *stream;
    unsigned frames;
} stack_printer;

/* Missing debug information is an error to libbacktrace, but still leaves something to print. */
static void ignore_error(void *data, const char *message, int code)
{
    (void)data;
    (void)message;
    (void)code;
}

static void print_symbol(void *data, uintptr_t address, const char *symbol, uintptr_t start, uintptr_t size)
{
    stack_printer *printer = data;
    (void)start;
    (void)size;
    if (symbol) {
        fprintf(printer->stream, "  #%u %s (0x%" PRIxPTR ")\n", printer->frames++, symbol, address);
    }
}

/* Called once more for each function that was inlined at the address. */
static int print_line(void *data, uintptr_t address, const char *file, int line, const char *function)
{
    stack_printer *printer = data;
    (void)address;
    if (file && function) {
        fprintf(printer->stream, "  #%u %s at %s:%d\n", printer->frames++, function, file, line);
    }
    return 0;
}

static int print_frame(void *data, uintptr_t address)
{
    stack_printer *printer = data;
    if (address == UINTPTR_MAX) {
        return 1; /* the null return address of the outermost frame, less one */
    }
    const unsigned before = printer->frames;
    backtrace_pcinfo(printer->state, address, print_line, ignore_error, printer);
    if (printer->frames == before) {
        backtrace_syminfo(printer->state, address, print_symbol, ignore_error, printer);
    }
    if (printer->frames == before) {
        fprintf(printer->stream, "  #%u 0x%" PRIxPTR "\n", printer->frames++, address);
    }
    return printer->frames >= MAX_FRAMES;
}

/* A state cannot be freed, and holds all the debug information, so there is only ever one. */
static struct backtrace_state *shared_state(void)
{
    static tsi_atomic state;
    if (tsi_load_acquire(&state) == 0) {
        tsi_cas(&state, 0, (size_t)backtrace_create_state(NULL, 1, ignore_error, NULL));
    }
    return (struct backtrace_state *)tsi_load_acquire(&state);
}

void tsi_os_print_stack(FILE *stream)
{
    stack_printer printer = {shared_state(), stream, 0};
    if (printer.state) {
        backtrace_simple(printer.state, 1, print_frame, ignore_error, &printer);
    }
}

typedef struct place {
    char *text;
    size_t capacity;
} place;

static int note_line(void *data, uintptr_t address, const char *file, int line, const char *function)
{
    const place *found = data;
    (void)address;
    (void)function;
    return file && snprintf(found->text, found->capacity, "%s:%d", file, line) > 0;
}

bool tsi_os_locate(uintptr_t address, char *text, size_t capacity)
{
    struct backtrace_state *state = shared_state();
    return state && backtrace_pcinfo(state, address, note_line, ignore_error, &(place){text, capacity}) != 0;
}
