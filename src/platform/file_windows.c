#include "platform/file.h"

#include <errno.h>
#include <io.h>
#include <windows.h>

int tsi_os_file_sync(FILE *file) { return _commit(_fileno(file)) == 0 ? 0 : errno; }

int tsi_os_file_replace(const char *from, const char *to)
{
    if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING)) {
        return 0;
    }
    const DWORD error = GetLastError();
    return error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION ? EACCES : EIO;
}
