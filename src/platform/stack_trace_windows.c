/* Stack traces through DbgHelp, which is loaded only now so that users need not link it. Without
 * symbols a frame is a module and an offset. */
#include "platform/os.h"

#include <windows.h>

#include <dbghelp.h>

enum { MAX_FRAMES = 62, MAX_NAME = 256 };

typedef BOOL(WINAPI *initialize_fn)(HANDLE, PCSTR, BOOL);
typedef BOOL(WINAPI *cleanup_fn)(HANDLE);
typedef BOOL(WINAPI *find_symbol_fn)(HANDLE, DWORD64, PDWORD64, PSYMBOL_INFO);
typedef BOOL(WINAPI *find_line_fn)(HANDLE, DWORD64, PDWORD, PIMAGEHLP_LINE64);
typedef void (*any_fn)(void);

typedef struct symbol_reader {
    HANDLE session; /* NULL if there are no symbols to be had */
    cleanup_fn cleanup;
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
    reader.cleanup = (cleanup_fn)find_function(library, "SymCleanup");
    reader.find_symbol = (find_symbol_fn)find_function(library, "SymFromAddr");
    reader.find_line = (find_line_fn)find_function(library, "SymGetLineFromAddr64");
    HANDLE self = GetCurrentProcess();
    HANDLE session = NULL;
    if (initialize && reader.cleanup && reader.find_symbol && reader.find_line &&
        DuplicateHandle(self, self, self, &session, 0, FALSE, DUPLICATE_SAME_ACCESS)) {
        if (initialize(session, NULL, TRUE)) {
            reader.session = session;
        } else {
            CloseHandle(session);
        }
    }
    return reader;
}

static void print_function(FILE *stream, const symbol_reader *reader, const char *call)
{
    union {
        SYMBOL_INFO info;
        char with_name[sizeof(SYMBOL_INFO) + MAX_NAME];
    } symbol = {.info = {.SizeOfStruct = sizeof(SYMBOL_INFO), .MaxNameLen = MAX_NAME}};
    if (reader->session && reader->find_symbol(reader->session, (uintptr_t)call, NULL, &symbol.info)) {
        fprintf(stream, " %s", symbol.with_name + offsetof(SYMBOL_INFO, Name));
    }
}

static void print_place(FILE *stream, const symbol_reader *reader, const char *call)
{
    IMAGEHLP_LINE64 line = {.SizeOfStruct = sizeof(IMAGEHLP_LINE64)};
    DWORD column = 0;
    const DWORD by_address = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module = NULL;
    char path[MAX_PATH];
    if (reader->session && reader->find_line(reader->session, (uintptr_t)call, &column, &line)) {
        fprintf(stream, " at %s:%lu", line.FileName, line.LineNumber);
    } else if (GetModuleHandleExA(by_address, call, &module) && GetModuleFileNameA(module, path, MAX_PATH) > 0) {
        fprintf(stream, " (%s+0x%lx)", path, (unsigned long)((uintptr_t)call - (uintptr_t)module));
    } else {
        fprintf(stream, " %p", (const void *)call);
    }
}

void tsi_os_print_stack(FILE *stream)
{
    static SRWLOCK lock = SRWLOCK_INIT; /* DbgHelp is not thread-safe */
    void *return_addresses[MAX_FRAMES];
    const unsigned count = CaptureStackBackTrace(1, MAX_FRAMES, return_addresses, NULL);
    AcquireSRWLockExclusive(&lock);
    const symbol_reader reader = open_symbols();
    for (unsigned i = 0; i < count && return_addresses[i]; i++) {
        const char *call = (const char *)return_addresses[i] - 1;
        fprintf(stream, "  #%u", i);
        print_function(stream, &reader, call);
        print_place(stream, &reader, call);
        fputc('\n', stream);
    }
    if (reader.session) {
        reader.cleanup(reader.session);
        CloseHandle(reader.session);
    }
    ReleaseSRWLockExclusive(&lock);
}
