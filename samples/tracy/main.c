/* Shows every body, and every worker's sleep, as a zone in the Tracy profiler.
 *
 * ts's hooks nest on each thread, so a stack of zones for each thread is all that it takes: a body
 * that waits closes its zone, and opens another wherever it resumes. To keep the program alive until
 * Tracy has connected and read it all, run it with TRACY_NO_EXIT=1. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracy/TracyC.h>
#include <ts/ts.h>

/* ---- The hooks ---- */

enum { DEEPEST = 64, GREY = 0x808080 };

static _Thread_local TracyCZoneCtx zones[DEEPEST];
static _Thread_local size_t depth;

/* Tracy copies the texts, so they need not outlive the call. */
static void open_zone(const char *name, ts_site site, uint32_t colour)
{
    const char *colon = strrchr(site, ':');
    const size_t file_length = colon ? (size_t)(colon - site) : strlen(site);
    const uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (depth < DEEPEST) {
        const uint64_t location = ___tracy_alloc_srcloc(line, site, file_length, name, strlen(name), colour);
        zones[depth] = ___tracy_emit_zone_begin_alloc(location, 1);
    }
    depth++;
}

static void close_zone(void)
{
    if (--depth < DEEPEST) {
        TracyCZoneEnd(zones[depth]);
    }
}

static void enter_body(const ts_profiler_body *body, void *user)
{
    (void)user;
    const ts_site site = body->site ? body->site : "ts";
    open_zone(body->name ? body->name : site, site, 0);
}

static void leave_body(const ts_profiler_body *body, void *user)
{
    (void)body;
    (void)user;
    close_zone();
}

static void fall_asleep(unsigned worker, void *user)
{
    (void)worker;
    (void)user;
    open_zone("asleep", TS_SITE, GREY);
}

static void wake_up(unsigned worker, void *user)
{
    (void)worker;
    (void)user;
    close_zone();
}

static const ts_profiler tracy_hooks = {
    .body_begin = enter_body,
    .body_end = leave_body,
    .body_suspend = leave_body,
    .body_resume = enter_body,
    .worker_sleep = fall_asleep,
    .worker_wake = wake_up,
};

/* ---- A frame to look at ---- */

enum { SPARKS = 100000, FRAMES = 100 };

typedef struct Sparks {
    int age[SPARKS];
} Sparks;

TS_DECLARE_GUARDED(Sparks);

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "tracy: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

static void age_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    Sparks *sparks = arg;
    for (size_t i = begin; i < end; i++) {
        sparks->age[i]++;
    }
}

TS_BODY(simulate, TS_OUT(Sparks, sparks))
{
    require(ts_parallel_for(SPARKS, age_range, sparks, &(ts_parallel_options){.name = "age sparks"}) == TS_OK);
}

/* The sleep stands in for the display, and shows as a gap between two zones. */
TS_BODY(present, TS_IN(Sparks, sparks))
{
    require(ts_sleep(TS_MILLISECONDS(2), NULL) == TS_OK);
    *(int *)arg = sparks->age[SPARKS - 1];
}

int main(void)
{
    require(ts_scheduler_create(&(ts_scheduler_config){.profiler = &tracy_hooks}) == TS_OK);
    int shown = 0;
    const TS_GUARDED(Sparks) sparks = TS_TYPED(Sparks, ts_guarded_create(sizeof(Sparks), NULL));
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_CALL(simulate, sparks), NULL, &(ts_graph_node_options){.name = "simulate"});
    ts_graph_add(frame, TS_CALL(present, sparks), &shown, &(ts_graph_node_options){.name = "present"});
    require(ts_graph_compile(frame, NULL) == TS_OK);

    for (int i = 0; i < FRAMES; i++) {
        require(ts_graph_run(frame, NULL) == TS_OK);
        TracyCFrameMark
    }
    ts_graph_destroy(frame);
    ts_guarded_destroy(sparks.object);
    ts_scheduler_destroy();

    printf("%d frames shown, %zu zones left open\n", shown, depth);
    return shown == FRAMES && depth == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
