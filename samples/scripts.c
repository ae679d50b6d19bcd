/* Game scripts in lock-step. Each is straight-line code that waits for the next frame wherever it likes. One node of
 * the frame steps them, one at a time and in the order of their launch, so the story is the same on every run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

enum { ACTORS = 3, FRAMES = 6 };

typedef struct Stage {
    char story[64]; /* a letter for each deed, and a full stop for each frame */
    size_t length;
} Stage;

TS_DECLARE_GUARDED(Stage);

typedef struct Actor {
    char initial;
    int deeds, frames_for_each;
    TS_GUARDED(Stage) stage;
    ts_gate *frames;
} Actor;

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "scripts: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

TS_BODY(narrate, TS_OUT(Stage, stage)) { stage->story[stage->length++] = *(const char *)arg; }

static void act(void *arg)
{
    Actor *actor = arg;
    for (int deed = 0; deed < actor->deeds; deed++) {
        require(ts_access(TS_CALL(narrate, actor->stage), &actor->initial, NULL) == TS_OK);
        for (int frame = 0; frame < actor->frames_for_each; frame++) {
            require(ts_gate_next(actor->frames) == TS_OK);
        }
    }
}

/* It declares what the scripts use, and they borrow that. When it ends, each has had its turn. */
TS_BODY(run_scripts, TS_OUT(Stage, stage))
{
    (void)stage;
    ts_fail(ts_gate_step(arg));
}

int main(void)
{
    require(ts_scheduler_create(NULL) == TS_OK);
    Stage seen = {0};
    const TS_GUARDED(Stage) stage = TS_ADOPT(Stage, &seen, NULL);
    ts_gate *frames = ts_gate_create(NULL);
    require(stage.object && frames);

    char full_stop = '.';
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_CALL(run_scripts, stage), frames, NULL);
    ts_graph_add(frame, TS_CALL(narrate, stage), &full_stop, NULL);
    require(ts_graph_compile(frame, &(ts_compile_options){.declared_order_is_intent = true}) == TS_OK);

    Actor actors[ACTORS] = {{'a', 2, 2, stage, frames}, {'b', 5, 1, stage, frames}, {'c', 1, 3, stage, frames}};
    ts_task *scripts[ACTORS];
    for (int i = 0; i < ACTORS; i++) {
        scripts[i] = ts_gate_launch(frames, act, &actors[i], &(ts_task_options){.may_migrate = true});
        require(scripts[i] != NULL);
    }
    for (int i = 0; i < FRAMES; i++) {
        require(ts_graph_run(frame, NULL) == TS_OK);
    }
    for (int i = 0; i < ACTORS; i++) {
        require(ts_join(scripts[i]) == TS_OK);
    }

    ts_graph_destroy(frame);
    ts_gate_destroy(frames);
    ts_guarded_destroy(stage.object); /* `seen` is plain memory again */
    ts_scheduler_destroy();

    const bool ok = strcmp(seen.story, "abc.b.ab.b.b..") == 0;
    printf("%s %s\n", seen.story, ok ? "ok" : "FAILED");
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
