/* Expands the public macros, as C and as C++, with the types of argument that programs give them. It is only
 * compiled. */
#include <assert.h>
#include <string.h>
#include <ts/ts.h>

#ifdef __cplusplus
#define NONE nullptr
#else
#define NONE NULL
#endif

static_assert(TS_SECONDS(18000000000) == UINT64_C(18000000000000000000), "a signed count has the whole range");
static_assert(TS_MILLISECONDS(1 + 2) == TS_MICROSECONDS(3000U), "a count is one operand, and may be a constant");
static_assert(TS_SECONDS(-1) == 0, "a deadline that has passed is no delay");
static_assert(TS_JOURNAL_BLOCK_SIZE < TS_JOURNAL_DEFAULT_MAX_BYTES && TS_MAX_PATTERN_VALUE_SIZE < TS_MAX_VALUE_SIZE &&
                  TS_MAX_COLOURS + TS_MAX_STANDBY_THREADS + TS_MAX_WORKERS + TS_MAX_TRACE_FRAMES < TS_TRACE_NO_NODE &&
                  TS_TRACE_PLOTTED_WORKERS > 0,
              "the limits are constants");

extern const uint64_t half_a_second;
const uint64_t half_a_second = TS_SECONDS(0.5);

uint64_t durations(int small, long long large, unsigned plain, size_t size, float single, double fraction);
uint64_t durations(int small, long long large, unsigned plain, size_t size, float single, double fraction)
{
    return TS_MICROSECONDS(small) + TS_MILLISECONDS(large) + TS_SECONDS(plain) + TS_SECONDS(size) + TS_SECONDS(single) +
           TS_MILLISECONDS(fraction);
}

void take_scratch(size_t size, unsigned plain);
void take_scratch(size_t size, unsigned plain) { *TS_SCRATCH(float *, size) = TS_RUN_SCRATCH(float, plain + 1); }

void opt_out(ts_guarded_options *options);
void opt_out(ts_guarded_options *options) { options->hash = TS_UNHASHED; }

void set_slots(ts_accumulator_options *options);
TS_NO_AUDIT void set_slots(ts_accumulator_options *options) { options->slot_count = 2; }

TS_DECLARE_GUARDED(int);
TS_DECLARE_STAGED(int);

TS_BODY(copy, TS_IN(int, from), TS_OUT(int, to))
{
    TS_CHECK_READ(from);
    TS_CHECK_WRITE(to);
    TS_CHECK_ACCESS(from);
    TS_CHECK_ACCESS(to);
    TS_ENSURE(*from, TS_SITE TS_STRING(1));
    *to = *TS_RESULT(int) = *from;
}

TS_COMMAND(add, TS_OUT(int, total), TS_IN(int, amount)) { *total += *amount; }

TS_BODY(pass_on, TS_STAGER(int, recorder), TS_COMMITTER(int, deferred))
{
    const int most = TS_MAX_RUNS_IN_FLIGHT;
    TS_STAGE(add, recorder, &most, NONE);
    ts_deferred_commit(deferred.deferred, NONE);
}

void objects(ts_graph_node *node, ts_body_fn body, int *memory);
void objects(ts_graph_node *node, ts_body_fn body, int *memory)
{
    const TS_GUARDED(int) made = TS_CREATE(int, NONE);
    const TS_GUARDED(int) adopted = TS_ADOPT(int, memory, NONE);
    ts_access(TS_CALL(copy, TS_NODE_RESULT(int, node), TS_TYPED(int, made.object)), NONE, NONE);
    ts_access(TS_USES(TS_READ(made.object), TS_WRITE(adopted.object)), body, NONE, NONE);
    ts_access(TS_NO_USES, body, NONE, NONE);
    *TS_GUARD_WRITE(int, made) = *TS_GUARD_READ(int, adopted);

    const TS_DEFERRED(int) deferred = TS_DEFERRED_CREATE(int, made, NONE);
    const TS_VERSIONED(int) versioned = TS_VERSIONED_CREATE(int, NONE);
    const TS_RECORDER(int) recorder = TS_DEFERRED_CREATE_RECORDER(int, deferred, NONE);
    TS_STAGE(add, recorder, memory, NONE);
    ts_access(TS_CALL(pass_on, recorder, deferred), NONE, NONE);
    ts_access(TS_USES(TS_STAGES(recorder.recorder), TS_COMMITS(deferred.deferred)), body, NONE, NONE);
    *TS_STAGE_BEGIN(add, TS_VERSIONED_CREATE_RECORDER(int, versioned, NONE), NONE) = 1;
    ts_access(TS_CALL(copy, TS_PREVIOUS(int, versioned), TS_FRONT(int, versioned)), NONE, NONE);
}

TS_BODY_EACH(copy_items, TS_IN_EACH(int, from), TS_OUT_EACH(int, to))
{
    memcpy(to + begin, from + begin, (end - begin) * sizeof *to);
}

void item_wise(ts_graph *graph, ts_guarded *items, ts_guarded *from, ts_guarded *to, ts_each_fn fn);
void item_wise(ts_graph *graph, ts_guarded *items, ts_guarded *from, ts_guarded *to, ts_each_fn fn)
{
    ts_graph_add_each(graph, items, TS_CALL(copy_items, TS_TYPED(int, from), TS_TYPED(int, to)), NONE, NONE);
    ts_graph_add_each(graph, items, TS_USES(TS_READ_EACH(from), TS_WRITE_EACH(to)), fn, NONE, NONE);
}
