/* main for every test executable: picks tests, and gives each to Check once per mode. Check does
 * not fork, and a failed test leaves tasks behind that point into its stack, so the first failure
 * ends the process. */
#include "scheduler/settings.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct mode {
    test_modes bit;
    const char *option;
    unsigned workers;
} mode;

#define SKIP_EXIT_CODE 77
#define MODE_OPTION "--mode="
#define DIE_OPTION "--die"
#define PHRASE_MARK "the report must hold: "

static const mode modes[] = {{ONE_WORKER, MODE_OPTION "1", 1},
                             {TWO_WORKERS, MODE_OPTION "2", 2},
                             {EIGHT_WORKERS, MODE_OPTION "8", 8},
                             {SINGLE_THREADED, MODE_OPTION "single", 0},
                             {NO_SCHEDULER, MODE_OPTION "none", 0}};

static struct {
    const char *program;
    const char *only; /* a test's name or a file's */
    const char *mode;
    bool list;
    bool die; /* this is the child of a death test */
} options;

static struct {
    const test_case *test;
    const mode *mode;
    test_callers caller;
} current;

static test_case *tests;

/* Keeps them in source order, whatever order the linker chose. */
void test_register(test_case *test)
{
    test_case **link = &tests;
    for (; *link; link = &(*link)->next) {
        int order = strcmp((*link)->file, test->file);
        if (order > 0 || (order == 0 && (*link)->line > test->line)) {
            break;
        }
    }
    test->next = *link;
    *link = test;
}

const char *test_program(void) { return options.program; }

bool test_is_child(void) { return options.die; }

ts_scheduler_config test_config(void)
{
    return (ts_scheduler_config){.workers = current.mode->workers,
                                 .single_threaded = current.mode->bit == SINGLE_THREADED,
                                 .allocator = &counting_allocator};
}

void test_restart(const ts_scheduler_config *config)
{
    ts_scheduler_destroy();
    ASSERT_OK(ts_scheduler_create(config));
}

#ifdef TEST_COVERAGE
#include <signal.h>

void __gcov_dump(void);

/* gcov writes its counts at exit, which a death test never reaches. */
static void save_coverage(int number)
{
    (void)number;
    __gcov_dump();
}
#endif

static void run_as_task(void *arg)
{
    (void)arg;
    current.test->run();
}

static bool wants_nothing_overdue(void)
{
    return current.test->modes & NOTHING_OVERDUE && current.mode->bit != SINGLE_THREADED;
}

static void run_here(int iteration)
{
    (void)iteration;
#ifndef TS_SHARED
    tsi_scheduler_settings.nothing_is_overdue = wants_nothing_overdue();
#endif
    notes_clear();
    if (current.mode->bit != NO_SCHEDULER) {
        ts_scheduler_config config = test_config();
        ASSERT_OK(ts_scheduler_create(&config));
    }
    if (current.caller == FROM_TASK) {
        ASSERT_OK(ts_join(ts_launch(run_as_task, NULL, &(ts_task_options){.name = "test"})));
    } else {
        current.test->run();
    }
    allocator_refuse_after(ALLOCATOR_NEVER);
    ts_scheduler_destroy();
    test_assert_expectations();
    ck_assert_msg(allocator_live_blocks() == 0 && allocator_live_bytes() == 0, "leaked %lu bytes in %lu blocks",
                  (unsigned long)allocator_live_bytes(), (unsigned long)allocator_live_blocks());
}

void test_expect_in_report(const char *phrase)
{
    fprintf(stderr, PHRASE_MARK "%s\n", phrase);
    fflush(stderr);
}

static void expect_phrase(const char *report, const char *phrase)
{
    test_expect(current.test->name, phrase, strstr(report, phrase) != NULL);
    if (!strstr(report, phrase)) {
        fprintf(stderr, "in this report:\n%s\n", report);
    }
}

static void run_in_child(int iteration)
{
    (void)iteration;
    static tsi_process_result child;
    const char *arguments[] = {options.program, DIE_OPTION, current.mode->option, current.test->name, NULL};
    ck_assert_int_eq(tsi_process_run_self(arguments, &child), 0);
    char *report = strstr(child.errors, current.test->phrases[0]);
    ck_assert_msg(child.aborted && report,
                  "the child did not abort with a report; it ended with %ld and said:\n%.1500s", child.status,
                  child.errors);

    for (const char *const *phrase = current.test->phrases; *phrase; phrase++) {
        expect_phrase(report, *phrase);
    }
    for (char *mark = strstr(child.errors, PHRASE_MARK); mark && mark < report; mark = strstr(mark, PHRASE_MARK)) {
        char *phrase = mark + strlen(PHRASE_MARK);
        mark = phrase + strcspn(phrase, "\n");
        *mark++ = '\0';
        expect_phrase(report, phrase);
    }
    test_assert_expectations();
}

static void run_current(void)
{
    const test_case *test = current.test;
    const char *label = current.mode->option + strlen(MODE_OPTION);
    if (!options.die) {
        printf(" %s%s", label, current.caller == FROM_TASK ? "/task" : "");
    }
    TTest entry = {test->name, test->phrases[0] && !options.die ? run_in_child : run_here, test->file, test->line};
    TCase *group = tcase_create(label);
    tcase_add_test(group, &entry);
    Suite *suite = suite_create(test->file);
    suite_add_tcase(suite, group);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_run(runner) != 1 || srunner_ntests_failed(runner) != 0) {
        printf(" FAILED\n");
        srunner_print(runner, CK_NORMAL);
        _Exit(EXIT_FAILURE);
    }
    srunner_free(runner);
}

static void run_in_each_mode(const test_case *test)
{
    current.test = test;
    for (current.mode = modes; current.mode < modes + COUNT_OF(modes); current.mode++) {
        if (!(test->modes & current.mode->bit) || (options.mode && strcmp(options.mode, current.mode->option) != 0)) {
            continue;
        }
#ifdef TS_SHARED
        if (wants_nothing_overdue()) {
            continue; /* the setting is out of reach */
        }
#endif
        if (test->callers & FROM_THREAD) {
            current.caller = FROM_THREAD;
            run_current();
        }
        if (test->callers & FROM_TASK) {
            current.caller = FROM_TASK;
            run_current();
        }
    }
}

static bool is_selected(const test_case *test)
{
    const char *file = test->file + strlen(test->file);
    while (file > test->file && file[-1] != '/' && file[-1] != '\\') {
        file--;
    }
    return !options.only || strcmp(options.only, test->name) == 0 || strcmp(options.only, file) == 0;
}

static bool parse_option(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (strcmp(word, modes[i].option) == 0) {
            options.mode = word;
            return true;
        }
    }
    if (strcmp(word, "--list") == 0) {
        options.list = true;
    } else if (strcmp(word, DIE_OPTION) == 0) {
        options.die = true;
        tsi_process_crash_quietly();
#ifdef TEST_COVERAGE
        signal(SIGABRT, save_coverage);
#endif
    } else if (word[0] != '-' && !options.only) {
        options.only = word;
    } else {
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    options.program = argv[0];
    for (int i = 1; i < argc; i++) {
        if (!parse_option(argv[i])) {
            fprintf(stderr, "usage: %s [--list] [--mode=1|2|8|single|none] [TEST | FILE.c]\n", argv[0]);
            return EXIT_FAILURE;
        }
    }
    bool found = false;
    for (const test_case *test = tests; test; test = test->next) {
        if (!is_selected(test)) {
            continue;
        }
        found = true;
        if (options.list) {
            printf("%s\n", test->name);
        } else if (options.die) {
            run_in_each_mode(test);
        } else {
            printf("%s:", test->name);
            run_in_each_mode(test);
            printf(" ok\n");
        }
    }
    if (found) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "no test matches %s\n", options.only ? options.only : "anything");
    /* A file that tests only checks is empty in Shipping, and one that needs ts's own symbols in a shared build. */
#ifdef TS_SHARED
    return SKIP_EXIT_CODE;
#else
    return TS_SAFETY_CHECKS ? EXIT_FAILURE : SKIP_EXIT_CODE;
#endif
}
