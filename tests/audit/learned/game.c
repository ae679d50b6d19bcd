/* The sample, compiled with the text that it has printed. Audit checks it, and it checks its own hash. */
int sample_main(int argc, char **argv);
#define main sample_main
#include "learning.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#include <sched.h>

typedef struct meeting {
    _Atomic int arrived, met;
} meeting;

/* Waits for the other two of its meeting. */
static void meet(void *const objects[], void *arg)
{
    (void)objects;
    meeting *self = arg;
    const uint64_t deadline = ts_now() + UINT64_C(10000000000);
    self->arrived++;
    while (self->arrived < 3 && ts_now() < deadline) {
        sched_yield();
    }
    self->met += self->arrived == 3;
}

static void pass(void *const objects[], void *arg) { (void)objects, (void)arg; }

/* Two of the three write different members of the same structs, and all three use the one global. */
static bool three_systems_run_at_once(void)
{
    meeting three = {0};
    create_learned_objects();
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, USES(input), pass, NULL, NULL);
    ts_graph_add(frame, USES(steer), pass, NULL, NULL);
    ts_graph_add(frame, USES(move), meet, &three, NULL);
    ts_graph_add(frame, USES(animate), meet, &three, NULL);
    ts_graph_add(frame, USES(weather), meet, &three, NULL);
    ts_graph_add(frame, USES(effects), pass, NULL, NULL);
    ts_graph_add(frame, USES(audio), pass, NULL, NULL);
    ts_graph_add(frame, USES(render), pass, NULL, NULL);
    const bool failed = ts_scheduler_create(&(ts_scheduler_config){.workers = 4}) || ts_graph_compile(frame, NULL) ||
                        ts_graph_run(frame, NULL);
    printf("%d of 3 systems met %s\n", three.met, failed ? ts_error_message() : "");
    ts_graph_destroy(frame);
    destroy_learned_objects();
    ts_scheduler_destroy();
    return !failed && three.met == 3;
}

int main(int argc, char **argv) { return sample_main(argc, argv) == 0 && three_systems_run_at_once() ? 0 : 1; }
