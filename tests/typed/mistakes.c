/* Compiles cleanly as it stands, as C and as C++. Each MISTAKE_ macro swaps one line for its wrong
 * twin, which must be an error with no warning flag at all. */
#include <ts/journal.h>
#include <ts/scratch.h>
#include <ts/typed.h>

typedef struct Input {
    int dx;
} Input;

typedef struct Bodies {
    int x;
} Bodies;

TS_DECLARE_GUARDED(Input);
TS_DECLARE_GUARDED(Bodies);

TS_BODY(move, TS_IN(Input, input), TS_OUT(Bodies, bodies))
{
#ifdef MISTAKE_write_through_in
    input->dx = bodies->x;
#else
    bodies->x = input->dx;
#endif
}

#define IN4(p) TS_IN(Input, p##0), TS_IN(Input, p##1), TS_IN(Input, p##2), TS_IN(Input, p##3)
#define SUM4(p) (p##0->dx + p##1->dx + p##2->dx + p##3->dx)

#ifdef MISTAKE_seventeen_objects
TS_BODY(widest, IN4(a), IN4(b), IN4(c), IN4(d), TS_IN(Input, e))
#else
TS_BODY(widest, IN4(a), IN4(b), IN4(c), IN4(d))
#endif
{
    *(int *)arg = SUM4(a) + SUM4(b) + SUM4(c) + SUM4(d);
}

ts_status call(TS_GUARDED(Input) input, TS_GUARDED(Bodies) bodies);
ts_status call(TS_GUARDED(Input) input, TS_GUARDED(Bodies) bodies)
{
#if defined(MISTAKE_swapped_handles)
    return ts_access(TS_CALL(move, bodies, input), NULL, NULL);
#elif defined(MISTAKE_too_few_handles)
    return ts_access(TS_CALL(move, input), NULL, NULL);
#elif defined(MISTAKE_too_many_handles)
    return ts_access(TS_CALL(move, input, bodies, bodies), NULL, NULL);
#elif defined(MISTAKE_plain_handle)
    return ts_access(TS_CALL(move, input.object, bodies), NULL, NULL);
#else
    return ts_access(TS_CALL(move, input, bodies), NULL, NULL);
#endif
}

void guard(Input *memory);
void guard(Input *memory)
{
#ifdef MISTAKE_adopt_other_type
    const TS_GUARDED(Input) input = TS_ADOPT(Input, &memory->dx, NULL);
#else
    const TS_GUARDED(Input) input = TS_ADOPT(Input, memory, NULL);
#endif

#if defined(MISTAKE_guard_other_type)
    TS_GUARD_WRITE(Bodies, input)->x = 1;
#elif defined(MISTAKE_write_through_read_guard)
    TS_GUARD_READ(Input, input)->dx = 1;
#else
    TS_GUARD_WRITE(Input, input)->dx = 1;
#endif
    ts_guard_end();
    ts_guarded_destroy(input.object);
}

TS_DECLARE_STAGED(Input);
TS_DECLARE_STAGED(Bodies);

TS_COMMAND(nudge, TS_OUT(Bodies, bodies), TS_IN(Input, input))
{
#ifdef MISTAKE_write_through_payload
    input->dx = bodies->x;
#else
    bodies->x += input->dx;
#endif
}

ts_status stage(TS_RECORDER(Bodies) bodies, TS_RECORDER(Input) inputs);
ts_status stage(TS_RECORDER(Bodies) bodies, TS_RECORDER(Input) inputs)
{
    const Input input = {inputs.recorder != NULL};
#if defined(MISTAKE_stage_to_other_type)
    return TS_STAGE(nudge, inputs, &input, NULL);
#elif defined(MISTAKE_stage_to_plain_recorder)
    return TS_STAGE(nudge, bodies.recorder, &input, NULL);
#else
    return TS_STAGE(nudge, bodies, &input, NULL);
#endif
}

TS_BODY(push, TS_IN(Input, input), TS_STAGER(Bodies, recorder)) { ts_fail(TS_STAGE(nudge, recorder, input, NULL)); }

ts_status declare_staging(TS_GUARDED(Input) input, TS_RECORDER(Bodies) bodies, TS_RECORDER(Input) inputs);
ts_status declare_staging(TS_GUARDED(Input) input, TS_RECORDER(Bodies) bodies, TS_RECORDER(Input) inputs)
{
    (void)bodies, (void)inputs;
#ifdef MISTAKE_declare_another_types_recorder
    return ts_access(TS_CALL(push, input, inputs), NULL, NULL);
#else
    return ts_access(TS_CALL(push, input, bodies), NULL, NULL);
#endif
}

#ifdef __cplusplus
struct Owner : Input {
    ~Owner();
};

TS_DECLARE_GUARDED(Owner);
TS_COMMAND(take, TS_OUT(Bodies, bodies), TS_OUT(Owner, owner)) { bodies->x = owner->dx; }

Owner *own(Owner *owner, TS_RECORDER(Bodies) recorder)
{
#if defined(CXX_MISTAKE_create_with_a_destructor)
    const TS_GUARDED(Owner) made = TS_CREATE(Owner, nullptr);
#elif defined(CXX_MISTAKE_adopt_a_base_as_derived)
    const TS_GUARDED(Owner) made = TS_ADOPT(Owner, static_cast<Input *>(owner), nullptr);
#else
    const TS_GUARDED(Owner) made = TS_ADOPT(Owner, owner, nullptr);
#endif
#ifdef CXX_MISTAKE_stage_a_copy_with_a_destructor
    TS_STAGE(take, recorder, owner, nullptr);
#endif
    return made.object ? TS_STAGE_BEGIN(take, recorder, nullptr) : nullptr;
}
#endif

#ifndef __cplusplus
#define alignas _Alignas
#endif

#ifdef MISTAKE_scratch_aligned_too_widely
#define LANES_ALIGNMENT 128
#else
#define LANES_ALIGNMENT 64
#endif

typedef struct Lanes {
    alignas(LANES_ALIGNMENT) float of[32];
} Lanes;

Lanes *take_lanes(size_t count);
Lanes *take_lanes(size_t count) { return TS_SCRATCH(Lanes, count); }
