#include "platform/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* EINVAL means that the file system has no such operation. */
int tsi_os_file_sync(FILE *file) { return fsync(fileno(file)) == 0 || errno == EINVAL ? 0 : errno; }

int tsi_os_file_replace(const char *from, const char *to)
{
    struct stat existing;
    if (stat(to, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        return S_ISDIR(existing.st_mode) ? EISDIR : ENOTSUP;
    }
    return rename(from, to) == 0 ? 0 : errno;
}
