/* Visits every state that three actors can reach on three ranked objects while they keep the rule
 * that a holder waits only for higher ranks. None may be a deadlock, or have a writer in company.
 *
 * The real library runs single_threaded, so nothing moves unless the search says so. An actor that
 * is in a body waits for its next move, which is one of these:
 *
 *   ASK    for objects that outrank what it holds, in any modes, and wait for them.
 *   LEAVE  the innermost body.
 *   SPAWN  the next actor, as an async access to any objects, for which nobody waits.
 *   FORK   the next actor, as a nested async run on higher ranks, for which this body waits at its end.
 *
 * The search itself can START the next actor. A state is reached by replaying the moves that led to
 * it. Two states count as one if the same requests are admitted and the rest came in the same order,
 * and were followed by holders of the same ranks, which may have promoted them. No promotion
 * runs out, so the ranks alone must prevent deadlock. */
#include "pipe/pipe.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

enum { ACTORS = 3, OBJECTS = 3, MAX_MOVES = 24, TABLE_SIZE = 1 << 22 };

/* A set of uses is a number whose digit i in base 3 is the ts_mode of object i, or 0. */
enum { SETS = 27 };

/* How an actor asks. A joined child carries none of its parent's grants, and so passes nobody. */
typedef enum way { BY_ACCESS, BY_ASYNC, BY_RUN, BY_CHILD } way;

typedef enum verb { START, ASK, LEAVE, SPAWN, FORK } verb;

typedef struct move {
    uint8_t verb : 3;
    uint8_t actor : 2;
    uint8_t set;
} move;

typedef struct path {
    uint8_t length;
    move moves[MAX_MOVES];
} path;

/* Compared as bytes. */
typedef struct standing {
    uint8_t sets[OBJECTS]; /* what it has asked for, outermost first */
    uint8_t depth;         /* how many of those it holds */
    uint8_t place;         /* among those who wait for objects, from 1; or 0 */
    uint8_t listens;       /* it is in a body, and ready for a move */
    uint8_t starter_rank;  /* the top rank of whoever spawned or forked it, if its own are higher */
    uint8_t forked_from;   /* the body that waits for it, from 1; or 0 */
    uint8_t passed_from;   /* while it waits: a bit for each top rank under which one of its objects was asked for */
} standing;

typedef struct state {
    standing actors[ACTORS];
    uint8_t started;
} state;

typedef struct request {
    unsigned actor;
    unsigned set;
} request;

static ts_guarded *objects[OBJECTS];
static ts_signal *signals[ACTORS];
static way ways[ACTORS];

static state now;
static path taken;
static int readers[OBJECTS];
static int writers[OBJECTS];

static _Noreturn void fail(const char *cause)
{
    static const char *const verbs[] = {"starts", "asks for", "leaves", "spawns", "forks"};
    printf("%s after these moves:\n", cause);
    for (const move *step = taken.moves; step < taken.moves + taken.length; step++) {
        printf("  actor %d %s", step->actor, verbs[step->verb]);
        for (unsigned set = step->set, object = 0; set > 0; set /= 3, object++) {
            if (set % 3) {
                printf(" %s %c", set % 3 == TS_MODE_READ ? "read" : "write", 'A' + object);
            }
        }
        putchar('\n');
    }
    exit(EXIT_FAILURE);
}

static void require(bool succeeded)
{
    if (!succeeded) {
        fail(ts_error_message());
    }
}

/* ---- Sets ---- */

static unsigned top_rank(unsigned set)
{
    unsigned rank = 0;
    for (; set > 0; set /= 3) {
        rank++;
    }
    return rank;
}

static bool outranks(unsigned set, unsigned rank)
{
    static const unsigned lower_sets[OBJECTS + 1] = {1, 3, 9, 27};
    return set % lower_sets[rank] == 0;
}

static bool overlap(unsigned first, unsigned second)
{
    for (; first > 0; first /= 3, second /= 3) {
        if (first % 3 && second % 3) {
            return true;
        }
    }
    return false;
}

static unsigned held_by(const standing *actor)
{
    unsigned held = 0;
    for (unsigned i = 0; i < actor->depth; i++) {
        held += actor->sets[i];
    }
    return held;
}

static size_t uses_of(unsigned set, ts_use uses[OBJECTS])
{
    size_t count = 0;
    for (unsigned object = 0; set > 0; set /= 3, object++) {
        if (set % 3) {
            uses[count++] = (ts_use){objects[object], (ts_mode)(set % 3)};
        }
    }
    return count;
}

static void count_holder(unsigned set, int change)
{
    for (unsigned object = 0; set > 0; set /= 3, object++) {
        readers[object] += set % 3 == TS_MODE_READ ? change : 0;
        writers[object] += set % 3 == TS_MODE_WRITE ? change : 0;
        if (writers[object] > 0 && writers[object] + readers[object] > 1) {
            fail("a writer is not alone");
        }
    }
}

/* ---- Actors ---- */

static unsigned actor_numbers[ACTORS] = {0, 1, 2};
static ts_graph *graphs[ACTORS][OBJECTS][SETS];

static void body(void *const values[], void *arg);

/* A graph whose one node is the actor's next body. */
static ts_graph *graph_for(unsigned actor, unsigned set)
{
    ts_graph **graph = &graphs[actor][now.actors[actor].depth][set];
    if (!*graph) {
        ts_use uses[OBJECTS];
        *graph = ts_graph_create(NULL);
        ts_graph_add(*graph, uses, uses_of(set, uses), body, &actor_numbers[actor], NULL);
        require(ts_graph_compile(*graph, NULL) == TS_OK);
    }
    return *graph;
}

static void join_the_waiting(unsigned actor, unsigned set)
{
    const standing *self = &now.actors[actor];
    const unsigned rank = self->depth > 0 ? top_rank(held_by(self)) : self->starter_rank;
    uint8_t waiting = 0;
    for (standing *other = now.actors; other < now.actors + ACTORS; other++) {
        waiting += other->place > 0;
        if (rank > 0 && other->place > 0 && overlap(set, other->sets[other->depth])) {
            other->passed_from |= (uint8_t)(1U << rank);
        }
    }
    now.actors[actor].place = waiting + 1;
    now.actors[actor].sets[now.actors[actor].depth] = (uint8_t)set;
}

static void leave_the_waiting(standing *actor)
{
    for (unsigned i = 0; i < ACTORS; i++) {
        now.actors[i].place -= now.actors[i].place > actor->place;
    }
    actor->place = 0;
    actor->passed_from = 0;
}

static void access_objects(void *arg)
{
    const request *asked = arg;
    ts_use uses[OBJECTS];
    require(ts_access(uses, uses_of(asked->set, uses), body, &actor_numbers[asked->actor], NULL) == TS_OK);
}

static ts_task *access_async(unsigned actor, unsigned set)
{
    ts_use uses[OBJECTS];
    return ts_access_async(uses, uses_of(set, uses), body, &actor_numbers[actor], NULL);
}

/* An access or a node also declares what the actor holds, which is then lent. */
static void ask(void *arg)
{
    const request *asked = arg;
    const unsigned actor = asked->actor;
    const unsigned with_held = asked->set + held_by(&now.actors[actor]);
    join_the_waiting(actor, asked->set);
    switch (ways[actor]) {
    case BY_ACCESS:
        access_objects(&(request){actor, with_held});
        break;
    case BY_ASYNC:
        require(ts_join(access_async(actor, asked->set)) == TS_OK);
        break;
    case BY_RUN:
        require(ts_graph_run(graph_for(actor, with_held), NULL) == TS_OK);
        break;
    case BY_CHILD:
        require(ts_join(ts_launch(access_objects, arg, NULL)) == TS_OK);
        break;
    }
}

static void start_next_actor(move order)
{
    const standing *starter = &now.actors[order.actor];
    const unsigned rank = top_rank(held_by(starter));
    const unsigned actor = now.started++;
    now.actors[actor].starter_rank = outranks(order.set, rank) ? (uint8_t)rank : 0;
    join_the_waiting(actor, order.set);
    if (order.verb == FORK) {
        now.actors[actor].forked_from = (uint8_t)(order.actor * OBJECTS + starter->depth);
    }
    ts_task *task =
        order.verb == FORK ? ts_graph_run_async(graph_for(actor, order.set), NULL) : access_async(actor, order.set);
    require(ts_detach(task) == TS_OK);
}

static move next_move(unsigned actor)
{
    now.actors[actor].listens = true;
    require(ts_signal_wait(signals[actor]) == TS_OK);
    ts_signal_reset(signals[actor]);
    now.actors[actor].listens = false;
    return taken.moves[taken.length - 1];
}

static void body(void *const values[], void *arg)
{
    (void)values;
    const unsigned actor = *(unsigned *)arg;
    standing *self = &now.actors[actor];
    leave_the_waiting(self);
    const unsigned depth = self->depth;
    const unsigned set = self->sets[depth];
    self->depth++;
    count_holder(set, 1);
    for (move order = next_move(actor); order.verb != LEAVE; order = next_move(actor)) {
        if (order.verb == ASK) {
            ask(&(request){actor, order.set});
            self->sets[depth + 1] = 0;
            self->depth = (uint8_t)(depth + 1);
        } else {
            start_next_actor(order);
        }
    }
    count_holder(set, -1);
}

/* ---- The search ---- */

static bool has_fork_under_way(unsigned actor)
{
    for (unsigned i = 0; i < ACTORS; i++) {
        if (now.actors[i].forked_from > 0 && (now.actors[i].forked_from - 1U) / OBJECTS == actor) {
            return true;
        }
    }
    return false;
}

/* An actor that neither listens nor waits for objects has left a body: for good, unless that body is
 * still waiting for a run that it forked. A forked actor has a higher number than its parent. */
static void forget_finished_actors(void)
{
    for (unsigned i = ACTORS; i-- > 0;) {
        if (!now.actors[i].listens && !now.actors[i].place && !has_fork_under_way(i)) {
            now.actors[i] = (standing){0};
        }
    }
}

static void make_move(move order)
{
    if (taken.length == MAX_MOVES) {
        fail("the path is too long");
    }
    taken.moves[taken.length++] = order;
    if (order.verb == START) {
        now.started++;
        request asked = {order.actor, order.set};
        require(ts_detach(ts_launch(ask, &asked, &(ts_task_options){.arg_size = sizeof asked})) == TS_OK);
    } else {
        ts_signal_trigger(signals[order.actor]);
    }
    ts_pump();
    forget_finished_actors();
}

/* Lets everyone leave. If some cannot, they are deadlocked. */
static void wind_down(void)
{
    for (unsigned actor = 0; actor < ACTORS;) {
        if (now.actors[actor].listens) {
            make_move((move){.verb = LEAVE, .actor = actor});
            actor = 0;
        } else {
            actor++;
        }
    }
    for (unsigned actor = 0; actor < ACTORS; actor++) {
        if (now.actors[actor].sets[0]) {
            fail("deadlock");
        }
    }
}

typedef struct visit {
    state reached;
    path by;
} visit;

static visit visits[TABLE_SIZE / 2];
static uint32_t table[TABLE_SIZE]; /* open addressing: positions in `visits`, from 1 */
static size_t visit_count;

static void remember_state(void)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof now; i++) {
        hash = (hash + ((const uint8_t *)&now)[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    size_t at = (hash >> 32) % TABLE_SIZE;
    for (; table[at]; at = (at + 1) % TABLE_SIZE) {
        if (memcmp(&visits[table[at] - 1].reached, &now, sizeof now) == 0) {
            return;
        }
    }
    if (visit_count == TABLE_SIZE / 2) {
        fail("there are too many states");
    }
    visits[visit_count++] = (visit){now, taken};
    table[at] = (uint32_t)visit_count;
}

static void try_move(const visit *from, verb what, unsigned actor, unsigned set)
{
    now = (state){0};
    taken.length = 0;
    for (unsigned i = 0; i < from->by.length; i++) {
        make_move(from->by.moves[i]);
    }
    make_move((move){.verb = what, .actor = actor, .set = (uint8_t)set});
    remember_state();
    wind_down();
}

static void try_moves_of(const visit *from, unsigned actor)
{
    const bool can_start = from->reached.started < ACTORS;
    const unsigned rank = top_rank(held_by(&from->reached.actors[actor]));
    try_move(from, LEAVE, actor, 0);
    for (unsigned set = 1; set < SETS; set++) {
        if (outranks(set, rank)) {
            try_move(from, ASK, actor, set);
        }
        if (can_start) {
            try_move(from, SPAWN, actor, set);
        }
        if (can_start && outranks(set, rank)) {
            try_move(from, FORK, actor, set);
        }
    }
}

static void search(void)
{
    remember_state();
    for (const visit *from = visits; from < visits + visit_count; from++) {
        for (unsigned set = 1; set < SETS && from->reached.started < ACTORS; set++) {
            try_move(from, START, from->reached.started, set);
        }
        for (unsigned actor = 0; actor < ACTORS; actor++) {
            if (from->reached.actors[actor].listens) {
                try_moves_of(from, actor);
            }
        }
    }
}

static bool parse_ways(char *const words[])
{
    static const char *const names[] = {"access", "async", "run", "child"};
    for (unsigned actor = 0; actor < ACTORS; actor++) {
        while (strcmp(words[actor], names[ways[actor]]) != 0) {
            if (ways[actor]++ == BY_CHILD) {
                return false;
            }
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 1 + ACTORS || !parse_ways(argv + 1)) {
        fputs("usage: model_ranks WAY WAY WAY\n  how each actor asks: access, async, run or child\n", stderr);
        return 2;
    }
    require(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}) == TS_OK);
    tsi_promotions_set_patience(SIZE_MAX / 2);
    for (unsigned i = 0; i < OBJECTS; i++) {
        objects[i] = ts_guarded_create(0, &(ts_guarded_options){.rank = i + 1});
        require(objects[i]);
    }
    for (unsigned i = 0; i < ACTORS; i++) {
        signals[i] = ts_signal_create(NULL);
        require(signals[i]);
    }
    search();
    printf("%zu states, and none is stuck\n", visit_count);
    ts_scheduler_destroy();
    return EXIT_SUCCESS;
}
