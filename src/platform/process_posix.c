#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "platform/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A cross build names its emulator here, as string literals that each end in a comma, because an
 * emulated process cannot execute a foreign binary by itself. */
#ifndef TSI_PROCESS_EMULATOR
#define TSI_PROCESS_EMULATOR
#endif

enum { MAX_WORDS = 32 };

extern char **environ;

static int spawn(const char *const arguments[], FILE *errors, pid_t *child)
{
    const char *words[MAX_WORDS] = {TSI_PROCESS_EMULATOR NULL};
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    for (size_t i = 0; arguments[i]; i++) {
        if (count == MAX_WORDS - 1) {
            return E2BIG;
        }
        words[count++] = arguments[i];
    }
    /* posix_spawnp changes none of the strings, but its prototype predates const. */
    char *command[MAX_WORDS];
    memcpy(command, words, sizeof command);

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) {
        return error;
    }
    error = posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
    if (!error) {
        error = posix_spawnp(child, command[0], &actions, NULL, command, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int collect(pid_t child, FILE *errors, tsi_process_result *result)
{
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || fseek(errors, 0, SEEK_SET) != 0) {
        return errno;
    }
    result->aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
    result->status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    result->errors[fread(result->errors, 1, sizeof result->errors - 1, errors)] = '\0';
    return 0;
}

int tsi_process_run_self(const char *const arguments[], tsi_process_result *result)
{
    FILE *errors = tmpfile();
    if (!errors) {
        return errno;
    }
    pid_t child = 0;
    int error = spawn(arguments, errors, &child);
    if (!error) {
        error = collect(child, errors, result);
    }
    fclose(errors);
    return error;
}

void tsi_process_crash_quietly(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); }

void tsi_process_set_variable(const char *name, const char *value)
{
    (void)(value ? setenv(name, value, 1) : unsetenv(name));
}
