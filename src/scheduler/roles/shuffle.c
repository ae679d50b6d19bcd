/* Shuffle is the serial role with every choice of a job made by a seeded generator. Only the seat's holder touches its
 * state. The jobs that it has taken from the queues are counted in the pool's `set_aside`, and so stay visible work.
 *
 * Each job gets a random rank in place of its priority, and the best rank runs. Some jobs are held instead: they run
 * only when nothing else can, the latest first. So work that is held in its turn still goes before what was held
 * earlier, and the chance that one job comes after a chain of others does not fall with the chain's length. Those are
 * the priorities and change points of Burckhardt and others, "A Randomized Scheduler with Probabilistic Guarantees of
 * Finding Bugs".
 *
 * That would starve, so steps are counted in stretches of random length. When one ends, every job is overdue, and goes
 * before all that come later.
 *
 * The caller of a blocking loop may hold a lock that other bodies want. So each such loop has a bag of its own, for its
 * runners and its caller, and while there is a loop the seat is kept and only the innermost's bag is drawn from. If
 * that runs empty before the caller goes on, a chunk has waited, and the loop lapses as it would with workers. */
#include "scheduler/roles/shuffle.h"

#include "scheduler/roles/roles.h"

#if TS_SAFETY_CHECKS

enum { OVERDUE, BEST_RANK, HELD = 31, RANKS };

/* Work that polls gets nowhere by itself, so it uses a stretch up sooner. */
enum { STEPS_A_YIELD = 16 };

typedef struct bag {
    uint32_t occupied; /* a bit for each list that has jobs */
    tsi_job_list lists[RANKS];
} bag;

/* On its caller's stack. */
typedef struct kept_loop {
    struct kept_loop *outer;
    tsi_ownership of_runners;
    const tsi_fiber *caller; /* NULL for a thread on its own stack */
    bool has_lapsed;
    bag jobs;
} kept_loop;

typedef struct stretch {
    ptrdiff_t steps_left;
    size_t hold_odds;     /* one job in so many is held */
    bool holds_in_order;  /* jobs that are held together run in the order in which they came */
    bool holds_main_work; /* behind every job of the pool's */
} stretch;

static struct {
    bag jobs;
    stretch stretch;
    kept_loop *loop;       /* the innermost */
    const tsi_job *paused; /* resumes the body that paused last, and has yet to be sorted */
    bag *paused_from;
} shuffle;
TSI_FORGET_AT_FORK(shuffle);

static tsi_atomic loops_are_kept;

void tsi_shuffle_role_reset(bool keeps_loops)
{
    shuffle.stretch = (stretch){0};
    tsi_store(&loops_are_kept, keeps_loops);
}

/* ---- Bags ---- */

static uint32_t bit_of(size_t rank) { return (uint32_t)1 << rank; }

static bool has_unheld(const bag *self) { return self->occupied & ~bit_of(HELD); }

static tsi_job_list joined(tsi_job_list front, tsi_job_list back)
{
    if (!front.first || !back.first) {
        return front.first ? front : back;
    }
    front.last->next = back.first;
    return (tsi_job_list){front.first, back.last};
}

static void put(bag *self, tsi_job *job, size_t rank, bool in_front)
{
    (in_front ? tsi_job_list_prepend : tsi_job_list_append)(&self->lists[rank], job);
    self->occupied |= bit_of(rank);
}

static void count_set_aside(ptrdiff_t change)
{
    tsi_store(&tsi_the_pool.set_aside, tsi_load(&tsi_the_pool.set_aside) + (size_t)change);
}

/* There must be one. */
static tsi_taken take_best(bag *self)
{
    const size_t rank = tsi_lowest_bit(self->occupied);
    tsi_job *job = tsi_job_list_remove_after(&self->lists[rank], NULL);
    if (!self->lists[rank].first) {
        self->occupied &= ~bit_of(rank);
    }
    count_set_aside(-1);
    return (tsi_taken){job, TS_PRIORITY_NORMAL, false};
}

/* The bag may be the pool's own. */
static void make_overdue(bag *self)
{
    tsi_job_list all = {0};
    for (; self->occupied; self->occupied &= self->occupied - 1) {
        tsi_job_list *list = &self->lists[tsi_lowest_bit(self->occupied)];
        all = joined(all, *list);
        *list = (tsi_job_list){0};
    }
    if (all.first) {
        shuffle.jobs.lists[OVERDUE] = joined(shuffle.jobs.lists[OVERDUE], all);
        shuffle.jobs.occupied |= bit_of(OVERDUE);
    }
}

static bag *present_bag(void) { return shuffle.loop ? &shuffle.loop->jobs : &shuffle.jobs; }

/* ---- Ranking ---- */

static void begin_stretch(void)
{
    enum { FEWEST_BITS = 6, MOST_BITS = 17 };
    static const size_t odds[] = {2, 4, 4, 16};
    make_overdue(&shuffle.jobs);
    stretch *next = &shuffle.stretch;
    next->steps_left = (ptrdiff_t)1 << (FEWEST_BITS + tsi_shuffle_draw() % (MOST_BITS - FEWEST_BITS + 1));
    next->hold_odds = odds[tsi_shuffle_draw() % (sizeof odds / sizeof *odds)];
    next->holds_in_order = tsi_shuffle_draw() % 2;
    next->holds_main_work = tsi_shuffle_draw() % next->hold_odds == 0;
}

static bag *bag_for(tsi_job *job)
{
    if (job == shuffle.paused) {
        shuffle.paused = NULL;
        return shuffle.paused_from;
    }
    const tsi_fiber *resumed = tsi_fiber_resumed_by(job);
    for (kept_loop *loop = shuffle.loop; loop; loop = loop->outer) {
        if (resumed ? resumed == loop->caller : job->ownership == loop->of_runners) {
            return &loop->jobs;
        }
    }
    return &shuffle.jobs;
}

static void rank_job(tsi_job *job, tsi_job_list *held_in_order)
{
    bag *target = bag_for(job);
    count_set_aside(1);
    if (tsi_shuffle_draw() % shuffle.stretch.hold_odds != 0) {
        const size_t bits = tsi_shuffle_draw();
        put(target, job, BEST_RANK + bits / 2 % (HELD - BEST_RANK), bits % 2);
    } else if (shuffle.stretch.holds_in_order && target == &shuffle.jobs) {
        tsi_job_list_append(held_in_order, job);
    } else {
        put(target, job, HELD, true);
    }
}

/* Counts the steps, and moves the jobs that have become ready into the bags. */
static void advance(tsi_thread *thread, ptrdiff_t steps)
{
    shuffle.stretch.steps_left -= steps;
    if (shuffle.stretch.steps_left <= 0) {
        begin_stretch();
    }
    tsi_job_list held = {0};
    for (tsi_job *job; (job = tsi_deque_take_oldest(&thread->seat->deque, TSI_ANY_JOB));) {
        rank_job(job, &held);
    }
    for (size_t priority = 0; priority < TSI_PRIORITIES; priority++) {
        for (tsi_job *job; (job = tsi_queue_pop(&tsi_the_pool.queues[priority].jobs, TSI_ANY_JOB, true));) {
            rank_job(job, &held);
        }
    }
    if (held.first) {
        shuffle.jobs.lists[HELD] = joined(held, shuffle.jobs.lists[HELD]);
        shuffle.jobs.occupied |= bit_of(HELD);
    }
}

static bool holds_the_seat(const tsi_thread *thread) { return thread->role == &tsi_shuffle_role && thread->seat; }

/* ---- Blocking loops ---- */

static bool is_for_loop(const tsi_join *join) { return join && join->exclusive && tsi_load(&loops_are_kept); }

static void keep_loop(kept_loop *self, const tsi_join *join, const tsi_fiber *caller)
{
    *self = (kept_loop){.outer = shuffle.loop, .of_runners = join->owner + TSI_NESTED_LOOP, .caller = caller};
    shuffle.loop = self;
}

/* Runners that came too late to help may be left. */
static void end_loop(kept_loop *self)
{
    if (!self->has_lapsed) {
        self->has_lapsed = true;
        shuffle.loop = self->outer;
        make_overdue(&self->jobs);
    }
}

static tsi_job *next_job_of_loop(tsi_thread *thread)
{
    advance(thread, 1);
    while (shuffle.loop && !shuffle.loop->jobs.occupied) {
        end_loop(shuffle.loop);
    }
    return shuffle.loop ? tsi_start_on_seat(thread->seat, take_best(&shuffle.loop->jobs)) : NULL;
}

void tsi_shuffle_role_wait(tsi_waiter *waiter, const tsi_wait_terms *terms)
{
    if (!waiter->fiber || !is_for_loop(terms->join) || !holds_the_seat(tsi_thread_self())) {
        tsi_waiter_wait(waiter, terms);
        return;
    }
    kept_loop loop;
    keep_loop(&loop, terms->join, waiter->fiber);
    tsi_waiter_wait(waiter, terms);
    end_loop(&loop);
}

/* ---- Pausing ---- */

/* A thread takes its next job before it queues the fiber that it leaves. So a body must not pause for a held job. */
bool tsi_shuffle_role_pauses(tsi_thread *thread, bool is_willing)
{
    if (!holds_the_seat(thread)) {
        return false;
    }
    advance(thread, 1);
    const bool has_rival =
        has_unheld(present_bag()) || (!shuffle.loop && tsi_duty_has_work(thread) && !shuffle.stretch.holds_main_work);
    if (!is_willing || !has_rival) {
        return false;
    }
    if (shuffle.loop) {
        shuffle.paused = &thread->fiber->resume;
        shuffle.paused_from = present_bag();
    }
    return true;
}

bool tsi_shuffle_role_skips_yield(tsi_thread *thread)
{
    if (!holds_the_seat(thread)) {
        return false;
    }
    advance(thread, STEPS_A_YIELD);
    return !shuffle.loop && !has_unheld(&shuffle.jobs) && !tsi_has_mail(thread) && !tsi_duty_has_work(thread) &&
           !tsi_visitor_would_leave(thread) && !tsi_load(&thread->seat->wanted);
}

/* A thread pauses by submitting a job that wakes it, and serving until that is drawn. */
typedef struct alarm {
    tsi_job job;
    tsi_waiter waiter;
} alarm;

static void ring(tsi_job *job, tsi_thread *thread)
{
    tsi_pending_add(thread, -1);
    tsi_waiter_wake(&TSI_CONTAINER(job, alarm, job)->waiter, TS_PRIORITY_DEFAULT);
}

static const tsi_job_type alarm_type = {.run = ring};

/* The thread may be in a call that needs no scheduler, while another stops it. Under the pool's lock, either the stop
 * then waits for the alarm, or the thread sees the stop. */
static bool count_alarm_unless_stopping(tsi_thread *thread)
{
    tsi_pool_lock();
    const bool counts =
        tsi_load(&tsi_the_pool.visitor_role) == (uintptr_t)&tsi_shuffle_role && !tsi_load(&tsi_the_pool.draining);
    if (counts) {
        tsi_pending_add(thread, 1);
    }
    tsi_pool_unlock();
    return counts;
}

void tsi_shuffle_role_pause_thread(tsi_thread *thread)
{
    if (!count_alarm_unless_stopping(thread)) {
        return;
    }
    alarm self = {.job.type = &alarm_type};
    tsi_waiter_init(&self.waiter, thread);
    tsi_join join = {.first = &self.job, .first_priority = TS_PRIORITY_NORMAL};
    tsi_waiter_wait(&self.waiter, &(tsi_wait_terms){.priority = TS_PRIORITY_NORMAL, .join = &join});
}

/* ---- The role ---- */

static tsi_taken draw_job(tsi_thread *thread, bool greedy)
{
    (void)greedy;
    thread->seat->lookout.countdown = 1; /* another caller may have the seat after any job */
    advance(thread, thread->is_yielding ? STEPS_A_YIELD : 1);
    if (!shuffle.jobs.occupied || (tsi_has_mail(thread) && tsi_shuffle_draw() % 2 == 0)) {
        return tsi_take_mail(thread, &thread->remote->mailbox, TSI_ALL_PRIORITIES);
    }
    return take_best(&shuffle.jobs);
}

static bool puts_off_main_work(tsi_thread *thread)
{
    if (!thread->seat || !tsi_duty_has_work(thread)) {
        return false;
    }
    advance(thread, 0);
    return shuffle.stretch.holds_main_work ? shuffle.jobs.occupied != 0
                                           : has_unheld(&shuffle.jobs) && tsi_shuffle_draw() % 2 == 0;
}

static tsi_job *next_job(tsi_thread *thread)
{
    tsi_job *job = thread->seat && shuffle.loop ? next_job_of_loop(thread) : NULL;
    if (job) {
        return job;
    }
    tsi_duty *const duty = thread->duty;
    thread->duty = puts_off_main_work(thread) ? NULL : duty;
    job = tsi_serial_next_job(thread, draw_job);
    thread->duty = duty;
    return job;
}

static void visit(tsi_thread *thread, tsi_join *join)
{
    if (is_for_loop(join)) {
        kept_loop loop;
        tsi_serial_await_seat(thread);
        keep_loop(&loop, join, NULL);
        tsi_serial_visit(thread, join);
        end_loop(&loop);
        return;
    }
    if (join->first && join->first->type == &alarm_type) {
        thread->duty = NULL; /* The main thread is not really waiting. */
    }
    tsi_serial_visit(thread, join);
}

const tsi_role tsi_shuffle_role = {
    .next_job = next_job,
    .idle = tsi_serial_idle,
    .should_leave = tsi_serial_should_leave,
    .visit = visit,
    .is_visitor = true,
};

#endif
