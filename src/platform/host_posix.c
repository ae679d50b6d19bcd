#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

tsi_library *tsi_library_open(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

tsi_library_fn tsi_library_find(tsi_library *library, const char *name)
{
    const void *address = dlsym(library, name);
    tsi_library_fn fn = NULL;
    memcpy((void *)&fn, (const void *)&address, sizeof fn);
    return fn;
}

void tsi_library_close(tsi_library *library) { dlclose(library); }

size_t tsi_host_spare_thread_keys(void)
{
    pthread_key_t keys[2048];
    size_t count = 0;
    while (count < sizeof keys / sizeof *keys && pthread_key_create(&keys[count], NULL) == 0) {
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        pthread_key_delete(keys[i]);
    }
    return count;
}

tsi_fork_result tsi_host_fork(bool (*check)(void))
{
    enum { SECONDS_FOR_CHILD = 100 };
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_FOR_CHILD); /* so that one that hangs does not outlive the test */
        if (!check) {
            return TSI_FORK_PASSED;
        }
        _exit(check() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? TSI_FORK_PASSED : TSI_FORK_FAILED;
}

/* The nth number on the first line of a file, or 0. */
static size_t number_in(const char *path, unsigned nth)
{
    char line[256] = "";
    FILE *file = fopen(path, "r");
    char *next = file ? fgets(line, sizeof line, file) : NULL;
    size_t number = 0;
    for (unsigned i = 0; next && i <= nth; i++) {
        number = strtoul(next, &next, 10);
    }
    if (file) {
        (void)fclose(file);
    }
    return number;
}

size_t tsi_host_resident_bytes(void) { return number_in("/proc/self/statm", 1) * (size_t)sysconf(_SC_PAGESIZE); }

/* The kernel reads the address as a path, and says so if it cannot. */
bool tsi_host_is_guarded(const void *address) { return access(address, F_OK) != 0 && errno == EFAULT; }

size_t tsi_host_stack_limit(void)
{
    enum { ADVICE_GUARD_INSTALL = 102 };
    const size_t mappings = number_in("/proc/sys/vm/max_map_count", 0);
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = mappings ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (page == MAP_FAILED) {
        return SIZE_MAX;
    }
    const bool has_markers = madvise(page, size, ADVICE_GUARD_INSTALL) == 0 && tsi_host_is_guarded(page);
    munmap(page, size);
    return has_markers ? SIZE_MAX : mappings / 2;
}
