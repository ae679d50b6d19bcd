/* Tries one tool on each planted bug and on its twin, each in a process of its own.
 *
 *     corpus TOOL              prints a line for each bug; fails if a twin does, or the tool surprises
 *     corpus TOOL NAME         runs that bug here, and shows its report
 *     corpus TOOL NAME fixed   runs its twin
 *
 * TOOL says how to run; audit and tsan also need the executable that was built for them. */
#include "corpus.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct tool {
    const char *name;
    unsigned workers; /* 0: worker-less, so that no outcome depends on timing */
    unsigned runs;
    bool shuffles;   /* run n has seed n */
    tools listed_as; /* NO_TOOL: what it finds is not pinned */
} tool;

static const tool all_tools[] = {
    {"harness", 0, 1, false, HARNESS},
    {"audit", 0, 1, false, AUDIT},
    {"shuffle", 0, 50, true, SHUFFLE},
    {"tsan", 4, 100, false, NO_TOOL},
};

enum { WRONG_RESULT = 10, USAGE = 11 };

static bug *bugs;

static bool precedes(const bug *first, const bug *second)
{
    const int order = strcmp(first->file, second->file);
    return order < 0 || (order == 0 && first->line < second->line);
}

void bug_register(bug *planted)
{
    bug **link = &bugs;
    while (*link && precedes(*link, planted)) {
        link = &(*link)->next;
    }
    planted->next = *link;
    *link = planted;
}

/* ---- One bug, in this process ---- */

static int run_here(const tool *with, const bug *planted, bool fixed)
{
    tsi_process_crash_quietly();
    tsi_process_set_variable("TS_SHUFFLE_ORDER", "1");
    bool right = true;
    for (unsigned run = 1; run <= with->runs; run++) {
        must(ts_scheduler_create(&(ts_scheduler_config){.workers = with->workers,
                                                        .single_threaded = with->workers == 0,
                                                        .shuffle_seed = with->shuffles ? run : 0}));
        if (!planted->run(fixed) && right) {
            fprintf(stderr, "%s: the result of run %u is wrong\n", planted->name, run);
            right = false;
        }
        destroy_objects();
        ts_scheduler_destroy();
    }
    return right ? EXIT_SUCCESS : WRONG_RESULT;
}

/* ---- Every bug, in child processes ---- */

static const char missed[] = "missed";
static const char broken[] = "BROKEN";
static const char stopped[] = "ASan"; /* before the tool had its chance */

static tsi_process_result child;

/* Only audit knows the offset of an access, or compares two of them. */
static bool is_by_audit(const char *report)
{
    return strstr(report, " offset ") || strstr(report, "ts_audit_exempt_begin") || strstr(report, "use after free");
}

/* Who noticed the bug: the tool, the harness under it, or the program's own check of its result. */
static const char *outcome_of(const char *program, const tool *with, const bug *planted, bool fixed)
{
    const char *arguments[] = {program, with->name, planted->name, fixed ? "fixed" : NULL, NULL};
    if (tsi_process_run_self(arguments, &child) != 0) {
        return broken;
    }
    if (strstr(child.errors, "WARNING: ThreadSanitizer")) {
        return "report";
    }
    if (strstr(child.errors, "AddressSanitizer: heap-use-after-free")) {
        return stopped;
    }
    if (child.aborted && strstr(child.errors, "ts: fatal: ")) {
        return is_by_audit(child.errors) || with->listed_as == HARNESS ? "report" : "harness";
    }
    if (child.status == WRONG_RESULT) {
        return "result";
    }
    return !child.aborted && child.status == EXIT_SUCCESS ? missed : broken;
}

static bool judge(const char *program, const tool *with, const bug *planted)
{
    if (outcome_of(program, with, planted, true) != missed) {
        fprintf(stderr, "the twin of %s fails under %s:\n%s", planted->name, with->name, child.errors);
        return false;
    }
    const char *outcome = outcome_of(program, with, planted, false);
    printf("%s\t%s\t%s\n", planted->name, planted->summary, outcome);
    const bool listed = (planted->found_by & with->listed_as) == with->listed_as;
    if (outcome == broken || (with->listed_as != NO_TOOL && outcome != stopped && listed != (outcome != missed))) {
        fprintf(stderr, "%s under %s is not as listed: %s\n%s", planted->name, with->name, outcome, child.errors);
        return false;
    }
    return true;
}

static int judge_all(const char *program, const tool *with)
{
    bool passed = true;
    for (const bug *planted = bugs; planted; planted = planted->next) {
        passed &= judge(program, with, planted);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const tool *with = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof all_tools / sizeof *all_tools; i++) {
        with = strcmp(argv[1], all_tools[i].name) == 0 ? &all_tools[i] : with;
    }
    if (with && argc == 2) {
        return judge_all(argv[0], with);
    }
    const bool fixed = argc == 4 && strcmp(argv[3], "fixed") == 0;
    for (const bug *planted = bugs; with && (argc == 3 || fixed) && planted; planted = planted->next) {
        if (strcmp(argv[2], planted->name) == 0) {
            return run_here(with, planted, fixed);
        }
    }
    fprintf(stderr, "usage: %s harness|audit|shuffle|tsan [BUG [fixed]]\n", argv[0]);
    return USAGE;
}
