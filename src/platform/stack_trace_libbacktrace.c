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
#include <string.h>

typedef struct frame_printer {
    tsi_os_frame_reader *reader;
    bool printed;
    char text[512];
} frame_printer;

/* Missing debug information is an error to libbacktrace, but still leaves something to print. */
static void ignore_error(void *data, const char *message, int code)
{
    (void)data;
    (void)message;
    (void)code;
}

static void finish_line(frame_printer *printer)
{
    printer->reader->read(printer->reader, printer->text);
    printer->printed = true;
}

static void print_symbol(void *data, uintptr_t address, const char *symbol, uintptr_t start, uintptr_t size)
{
    frame_printer *printer = data;
    (void)start;
    (void)size;
    if (symbol) {
        snprintf(printer->text, sizeof printer->text, "%s (0x%" PRIxPTR ")", symbol, address);
        finish_line(printer);
    }
}

/* Such frames only pass a call on, and would bury the user's own. */
static bool is_in_cxx_header(const char *file) { return strstr(file, "/ts/cxx/") != NULL; }

/* Called once more for each function that was inlined at the address. */
static int print_line(void *data, uintptr_t address, const char *file, int line, const char *function)
{
    frame_printer *printer = data;
    (void)address;
    if (file && is_in_cxx_header(file)) {
        printer->printed = true;
    } else if (file && function) {
        snprintf(printer->text, sizeof printer->text, "%s at %s:%d", function, file, line);
        finish_line(printer);
    }
    return 0;
}

static int add_call(void *data, uintptr_t address)
{
    tsi_os_stack *stack = data;
    if (address == UINTPTR_MAX) {
        return 1; /* the null return address of the outermost frame, less one */
    }
    stack->calls[stack->count++] = address;
    return stack->count == TSI_MOST_FRAMES;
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

TSI_NOINLINE void tsi_os_capture_stack(tsi_os_stack *stack)
{
    struct backtrace_state *state = shared_state();
    stack->count = 0;
    if (state) {
        backtrace_simple(state, 1, add_call, ignore_error, stack);
    }
    TSI_LAUNDER(stack); /* or a tail call would drop the frame that is to be skipped */
}

void tsi_os_describe_stack(const tsi_os_stack *stack, tsi_os_frame_reader *reader)
{
    for (size_t i = 0; i < stack->count; i++) {
        frame_printer printer = {.reader = reader};
        backtrace_pcinfo(shared_state(), stack->calls[i], print_line, ignore_error, &printer);
        if (!printer.printed) {
            backtrace_syminfo(shared_state(), stack->calls[i], print_symbol, ignore_error, &printer);
        }
        if (!printer.printed) {
            snprintf(printer.text, sizeof printer.text, "0x%" PRIxPTR, stack->calls[i]);
            finish_line(&printer);
        }
    }
}

typedef struct place {
    char *text;
    size_t capacity;
} place;

/* Goes outwards through the inlined calls, until it has left the C++ library's headers and ts's. */
static int note_line(void *data, uintptr_t address, const char *file, int line, const char *function)
{
    const place *found = data;
    (void)address;
    (void)function;
    return file && snprintf(found->text, found->capacity, "%s:%d", file, line) > 0 && !strstr(file, "/include/c++/") &&
           !is_in_cxx_header(file);
}

bool tsi_os_locate(uintptr_t address, char *text, size_t capacity)
{
    struct backtrace_state *state = shared_state();
    text[0] = '\0';
    if (state) {
        backtrace_pcinfo(state, address, note_line, ignore_error, &(place){text, capacity});
    }
    return text[0] != '\0';
}

static void note_symbol(void *data, uintptr_t address, const char *name, uintptr_t start, uintptr_t size)
{
    (void)address;
    *(tsi_os_symbol *)data = (tsi_os_symbol){name, start, size};
}

bool tsi_os_find_symbol(uintptr_t address, tsi_os_symbol *symbol)
{
    struct backtrace_state *state = shared_state();
    symbol->name = NULL;
    return state && backtrace_syminfo(state, address, note_symbol, ignore_error, symbol) && symbol->name;
}
