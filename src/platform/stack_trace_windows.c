/* Stack traces through DbgHelp, which is loaded only now so that users need not link it. Without
 * symbols a frame is a module and an offset. */
#include "platform/os.h"

#include <string.h>
#include <windows.h>

#include <dbghelp.h>

enum { MAX_NAME = 256, MAX_PLACE = MAX_PATH + 32 };

typedef BOOL(WINAPI *initialize_fn)(HANDLE, PCSTR, BOOL);
typedef BOOL(WINAPI *find_symbol_fn)(HANDLE, DWORD64, PDWORD64, PSYMBOL_INFO);
typedef BOOL(WINAPI *find_line_fn)(HANDLE, DWORD64, PDWORD, PIMAGEHLP_LINE64);
typedef void (*any_fn)(void);

typedef struct symbol_reader {
    HANDLE session; /* NULL if there are no symbols to be had */
    find_symbol_fn find_symbol;
    find_line_fn find_line;
} symbol_reader;

static any_fn find_function(HMODULE library, const char *name) { return (any_fn)GetProcAddress(library, name); }

/* The session gets a process handle of its own, to keep clear of one that the program has opened. */
static symbol_reader open_symbols(void)
{
    symbol_reader reader = {0};
    const HMODULE library = LoadLibraryExW(L"dbghelp.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (!library) {
        return reader;
    }
    const initialize_fn initialize = (initialize_fn)find_function(library, "SymInitialize");
    reader.find_symbol = (find_symbol_fn)find_function(library, "SymFromAddr");
    reader.find_line = (find_line_fn)find_function(library, "SymGetLineFromAddr64");
    HANDLE self = GetCurrentProcess();
    HANDLE session = NULL;
    if (initialize && reader.find_symbol && reader.find_line &&
        DuplicateHandle(self, self, self, &session, 0, FALSE, DUPLICATE_SAME_ACCESS)) {
        if (initialize(session, NULL, TRUE)) {
            reader.session = session;
        } else {
            CloseHandle(session);
        }
    }
    return reader;
}

static void name_function(char text[MAX_NAME], const symbol_reader *reader, const char *call)
{
    union {
        SYMBOL_INFO info;
        char with_name[sizeof(SYMBOL_INFO) + MAX_NAME];
    } symbol = {.info = {.SizeOfStruct = sizeof(SYMBOL_INFO), .MaxNameLen = MAX_NAME}};
    if (reader->session && reader->find_symbol(reader->session, (uintptr_t)call, NULL, &symbol.info)) {
        snprintf(text, MAX_NAME, "%.*s ", MAX_NAME - 2, symbol.with_name + offsetof(SYMBOL_INFO, Name));
    }
}

static void name_place(char text[MAX_PLACE], const symbol_reader *reader, const char *call)
{
    IMAGEHLP_LINE64 line = {.SizeOfStruct = sizeof(IMAGEHLP_LINE64)};
    DWORD column = 0;
    const DWORD by_address = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module = NULL;
    char path[MAX_PATH];
    if (reader->session && reader->find_line(reader->session, (uintptr_t)call, &column, &line)) {
        snprintf(text, MAX_PLACE, "at %s:%lu", line.FileName, line.LineNumber);
    } else if (GetModuleHandleExA(by_address, call, &module) && GetModuleFileNameA(module, path, MAX_PATH) > 0) {
        snprintf(text, MAX_PLACE, "(%s+0x%lx)", path, (unsigned long)((uintptr_t)call - (uintptr_t)module));
    } else {
        snprintf(text, MAX_PLACE, "%p", (const void *)call);
    }
}

TSI_NOINLINE void tsi_os_capture_stack(tsi_os_stack *stack)
{
    void *return_addresses[TSI_MOST_FRAMES];
    const unsigned count = CaptureStackBackTrace(1, TSI_MOST_FRAMES, return_addresses, NULL);
    for (stack->count = 0; stack->count < count && return_addresses[stack->count]; stack->count++) {
        stack->calls[stack->count] = (uintptr_t)return_addresses[stack->count] - 1;
    }
}

void tsi_os_describe_stack(const tsi_os_stack *stack, tsi_os_frame_reader *reader)
{
    static SRWLOCK lock = SRWLOCK_INIT; /* DbgHelp is not thread-safe */
    static symbol_reader symbols;       /* kept, since opening it reads every module */
    AcquireSRWLockExclusive(&lock);
    symbols = symbols.session ? symbols : open_symbols();
    for (size_t i = 0; i < stack->count; i++) {
        char text[MAX_NAME + MAX_PLACE] = "";
        name_function(text, &symbols, (const char *)stack->calls[i]);
        name_place(text + strlen(text), &symbols, (const char *)stack->calls[i]);
        reader->read(reader, text);
    }
    ReleaseSRWLockExclusive(&lock);
}
