/* Bodies that wait, and that jump within their own stacks, as a C++ exception does. An AddressSanitizer that does not
 * know of those stacks keeps the red zones of the frames that were left, and reports the next use of that memory.
 * Given an argument, the program also makes a real overflow. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <ts/ts.h>

enum { TASKS = 20, DEPTH = 20, SMALL = 24, LARGE = 8192 };

static void descend(jmp_buf *escape, int depth)
{
    char guarded[SMALL];
    (void)snprintf(guarded, sizeof guarded, "%d", depth);
    if (depth < DEPTH) {
        descend(escape, depth + 1);
    } else if (ts_sleep(TS_MILLISECONDS(1), NULL) == TS_OK) {
        longjmp(*escape, 1);
    }
}

/* As a library that was built without the sanitizer would, whose calls of memset are checked all the same. */
__attribute__((noinline, no_sanitize("address"))) static void use_the_stack(void)
{
    static void *(*volatile const fill)(void *, int, size_t) = memset;
    char plain[LARGE];
    fill(plain, 0, sizeof plain);
}

__attribute__((noinline)) static void write_after_a_wait(size_t index)
{
    char kept[SMALL];
    char *volatile hidden = kept;
    ts_fail(ts_sleep(TS_MILLISECONDS(1), NULL));
    hidden[index] = 1;
}

static void jump(void *overflows)
{
    jmp_buf escape;
    if (setjmp(escape) == 0) {
        descend(&escape, 0);
    }
    use_the_stack();
    write_after_a_wait(overflows ? SMALL : SMALL - 1);
}

int main(int argc, char **argv)
{
    if (ts_scheduler_create(&(ts_scheduler_config){.workers = 2}) != TS_OK) {
        return 1;
    }
    ts_task *tasks[TASKS];
    for (int i = 0; i < TASKS; i++) {
        tasks[i] = ts_launch(jump, argc > 1 ? argv[1] : NULL, NULL);
    }
    int failures = 0;
    for (int i = 0; i < TASKS; i++) {
        failures += ts_join(tasks[i]) != TS_OK;
    }
    ts_scheduler_destroy();
    puts("jumped");
    return failures;
}
