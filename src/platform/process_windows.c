#include "platform/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* abort() exits with 3, unless the C runtime ends the process with a fast fail. */
#define ABORT_EXIT_CODE 3UL
#define FAST_FAIL_EXIT_CODE 0xC0000409UL

static DWORD spawn(const char *const arguments[], HANDLE errors, PROCESS_INFORMATION *child)
{
    wchar_t path[4096];
    if (!GetModuleFileNameW(NULL, path, ARRAYSIZE(path))) {
        return GetLastError();
    }
    char line[1024] = "test";
    size_t length = strlen(line);
    for (size_t i = 1; arguments[i]; i++) {
        length += (size_t)snprintf(line + length, sizeof line - length, " %s", arguments[i]);
        if (length >= sizeof line) {
            return ERROR_BUFFER_OVERFLOW;
        }
    }
    wchar_t command[sizeof line];
    MultiByteToWideChar(CP_ACP, 0, line, -1, command, ARRAYSIZE(command));
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = errors};
    return CreateProcessW(path, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, child) ? 0 : GetLastError();
}

/* Reads to the end even when the buffer is full, or the child would block on the pipe. */
static void read_errors(HANDLE pipe, tsi_process_result *result)
{
    size_t length = 0;
    char block[512];
    DWORD count = 0;
    while (ReadFile(pipe, block, sizeof block, &count, NULL)) {
        for (DWORD i = 0; i < count && length < sizeof result->errors - 1; i++) {
            if (block[i] != '\r') {
                result->errors[length++] = block[i];
            }
        }
    }
    result->errors[length] = '\0';
}

int tsi_process_run_self(const char *const arguments[], tsi_process_result *result)
{
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE reader = NULL;
    HANDLE writer = NULL;
    if (!CreatePipe(&reader, &writer, &inherited, 0)) {
        return (int)GetLastError();
    }
    PROCESS_INFORMATION child = {0};
    DWORD error = spawn(arguments, writer, &child);
    CloseHandle(writer);
    if (!error) {
        read_errors(reader, result);
        DWORD code = 0;
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
        result->aborted = code == ABORT_EXIT_CODE || code == FAST_FAIL_EXIT_CODE;
        result->status = (long)code;
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    CloseHandle(reader);
    return (int)error;
}

void tsi_process_crash_quietly(void) { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

void tsi_process_set_variable(const char *name, const char *value) { (void)_putenv_s(name, value ? value : ""); }
