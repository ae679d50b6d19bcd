/* A graph inside a graph: the frame's physics node runs a graph of its own, once for each substep.
 *
 * The inner nodes borrow the outer node's grants. So they never queue, and nothing outside can see the
 * rope between two substeps. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { KNOTS = 64, SUBSTEPS = 4, FRAMES = 50 };

typedef struct Rope {
    int height[KNOTS], speed[KNOTS];
} Rope;

typedef struct Force {
    int on[KNOTS];
} Force;

typedef struct Picture {
    unsigned checksum;
} Picture;

TS_DECLARE_GUARDED(Rope);
TS_DECLARE_GUARDED(Force);
TS_DECLARE_GUARDED(Picture);

/* The inner graph. Its first two nodes only read the rope, so they run side by side. */

TS_BODY(pull, TS_IN(Rope, rope), TS_OUT(Force, tension))
{
    for (size_t i = 1; i + 1 < KNOTS; i++) {
        tension->on[i] = (rope->height[i - 1] - 2 * rope->height[i] + rope->height[i + 1]) / 4;
    }
}

TS_BODY(resist, TS_IN(Rope, rope), TS_OUT(Force, drag))
{
    for (size_t i = 0; i < KNOTS; i++) {
        drag->on[i] = -rope->speed[i] / 32;
    }
}

TS_BODY(integrate, TS_IN(Force, tension), TS_IN(Force, drag), TS_OUT(Rope, rope))
{
    for (size_t i = 0; i < KNOTS; i++) {
        rope->speed[i] += tension->on[i] + drag->on[i];
        rope->height[i] += rope->speed[i];
    }
}

/* The outer graph. */

TS_BODY(pluck, TS_OUT(Rope, rope)) { rope->speed[KNOTS / 3] += 1000; }

/* It declares everything that the inner graph uses, only to lend it. */
TS_BODY(physics, TS_OUT(Rope, rope), TS_OUT(Force, tension), TS_OUT(Force, drag))
{
    (void)rope, (void)tension, (void)drag;
    for (int i = 0; i < SUBSTEPS; i++) {
        ts_fail(ts_graph_run(arg, NULL));
    }
}

TS_BODY(paint, TS_IN(Rope, rope), TS_OUT(Picture, picture))
{
    for (size_t i = 0; i < KNOTS; i++) {
        picture->checksum = picture->checksum * 31 + (unsigned)rope->height[i];
    }
}

/* A TS_BODY is also a plain function, so the same frames can be worked out with no ts at all. */
static unsigned expected_checksum(void)
{
    Rope rope = {{0}, {0}};
    Force tension = {{0}}, drag = {{0}};
    Picture picture = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        pluck(&rope, NULL);
        for (int i = 0; i < SUBSTEPS; i++) {
            pull(&rope, &tension, NULL);
            resist(&rope, &drag, NULL);
            integrate(&tension, &drag, &rope, NULL);
        }
        paint(&rope, &picture, NULL);
    }
    return picture.checksum;
}

int main(void)
{
    Picture seen = {0};
    const TS_GUARDED(Picture) picture = TS_ADOPT(Picture, &seen, NULL);
    const TS_GUARDED(Rope) rope = TS_CREATE(Rope, NULL);
    const TS_GUARDED(Force) tension = TS_CREATE(Force, NULL), drag = TS_CREATE(Force, NULL);

    ts_graph *substep = ts_graph_create(&(ts_graph_options){.name = "substep"});
    ts_graph_add(substep, TS_CALL(pull, rope, tension), NULL, NULL);
    ts_graph_add(substep, TS_CALL(resist, rope, drag), NULL, NULL);
    ts_graph_add(substep, TS_CALL(integrate, tension, drag, rope), NULL, NULL);

    ts_graph *frame = ts_graph_create(&(ts_graph_options){.name = "frame"});
    ts_graph_add(frame, TS_CALL(pluck, rope), NULL, NULL);
    ts_graph_add(frame, TS_CALL(physics, rope, tension, drag), substep, NULL);
    ts_graph_add(frame, TS_CALL(paint, rope, picture), NULL, NULL);

    const ts_compile_options as_written = {.declared_order_is_intent = true};
    bool failed =
        ts_scheduler_create(NULL) || ts_graph_compile(substep, &as_written) || ts_graph_compile(frame, &as_written);
    for (int i = 0; !failed && i < FRAMES; i++) {
        failed = ts_graph_run(frame, NULL) != TS_OK;
    }
    if (failed) {
        fprintf(stderr, "nested_graphs: %s\n", ts_error_message());
    }

    ts_graph_destroy(frame);
    ts_graph_destroy(substep);
    ts_guarded_destroy(rope.object);
    ts_guarded_destroy(tension.object);
    ts_guarded_destroy(drag.object);
    ts_guarded_destroy(picture.object); /* `seen` is plain memory again */
    ts_scheduler_destroy();

    const bool ok = !failed && seen.checksum == expected_checksum();
    printf("%d frames of %d substeps, checksum %08x: %s\n", FRAMES, SUBSTEPS, seen.checksum, ok ? "ok" : "FAILED");
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
