/* Runs one model as it is, which must pass, and then with each of its weakenings, which must fail. */
#include "checker/machine.h"
#include "models/models.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SITES = 512 };

static const model *const models[] = {&deque_model,   &queue_model, &sleep_model, &settle_model,
                                      &signals_model, &pipe_model,  &runs_model,  &rows_model,
                                      &threads_model, &joins_model, &loops_model, &misuse_model};
static const char *const ordering_names[] = {"relaxed", "acquire", "release", "update", "fence"};

static const model *chosen;
static model_site weakened;
static model_site reached[MAX_SITES];
static size_t reached_count;

static void execute(void) { machine_run(chosen->execute); }

static bool matches(model_site site, model_site pattern)
{
    return site.ordering == pattern.ordering && (pattern.line == 0 || site.line == pattern.line) &&
           strstr(site.file, pattern.file);
}

static bool is_weakened(model_site site) { return matches(site, weakened); }

/* Weakens nothing, and lists the orderings as they are reached. */
static bool note_site(model_site site)
{
    size_t i = 0;
    while (i < reached_count && !matches(site, reached[i])) {
        i++;
    }
    if (i == reached_count && reached_count < MAX_SITES) {
        reached[reached_count++] = site;
    }
    return false;
}

static bool is_caught(model_search_plan plan, model_site pattern)
{
    weakened = pattern;
    plan.is_weakened = is_weakened;
    plan.print_history = false;
    const model_verdict verdict = model_search(&plan);
    printf("  without %s in %s", ordering_names[pattern.ordering], pattern.file);
    if (pattern.line > 0) {
        printf(":%d", pattern.line);
    }
    printf(": %s after %lu executions\n", verdict.failure ? verdict.failure : "NOT CAUGHT", verdict.executions);
    return verdict.failure;
}

static const model *model_named(const char *name)
{
    for (size_t i = 0; i < sizeof models / sizeof models[0]; i++) {
        if (strcmp(models[i]->name, name) == 0) {
            return models[i];
        }
    }
    return NULL;
}

static int usage(void)
{
    fputs("usage: model deque|queue|sleep|settle|signals|pipe|runs|rows|threads|joins|misuse [--long | --each PATH]\n"
          "  --long       search twenty times as long, or with one more preemption\n"
          "  --each PATH  weaken, one by one, each ordering reached in the files whose names contain PATH\n",
          stderr);
    return 2;
}

int main(int argc, char **argv)
{
    const bool longer = argc == 3 && strcmp(argv[2], "--long") == 0;
    const char *each_in = argc == 4 && strcmp(argv[2], "--each") == 0 ? argv[3] : NULL;
    chosen = argc == 2 || longer || each_in ? model_named(argv[1]) : NULL;
    if (!chosen) {
        return usage();
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const model_search_plan plan = {
        .execute = execute,
        .is_weakened = each_in ? note_site : is_weakened,
        .executions = chosen->executions * (longer ? 20 : 1),
        .preemptions = chosen->preemptions + longer,
        .print_history = true,
    };
    const model_verdict verdict = model_search(&plan);
    printf("%s: %s after %lu executions\n", chosen->name, verdict.failure ? verdict.failure : "passed",
           verdict.executions);
    if (verdict.failure) {
        return EXIT_FAILURE;
    }
    for (size_t i = 0; each_in && i < reached_count; i++) {
        if (strstr(reached[i].file, each_in)) {
            is_caught(plan, reached[i]);
        }
    }
    bool all_caught = true;
    for (const model_site *pattern = chosen->weakenings; pattern->file && !each_in; pattern++) {
        all_caught &= is_caught(plan, *pattern);
    }
    return all_caught ? EXIT_SUCCESS : EXIT_FAILURE;
}
