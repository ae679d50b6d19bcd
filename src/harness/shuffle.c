/* Shuffle's settings, and where it pauses a body that could go on. The role that draws the jobs is in
 * scheduler/roles/shuffle.c.
 *
 * All bodies share one thread, and ts cannot see a user's locks or thread-locals. So a pause is harmless only where no
 * code of the user's is under way, or where a real thread could have run other bodies. That leaves the start of a body,
 * and the moment before an access, which waits if another body has just taken the object.
 *
 * But many accesses never can wait, and nothing declares which. So shuffle pauses before one only if that would split
 * two steps of a body, and there is a sign that somebody could come between them. Each object remembers who took it for
 * that. These marks are hints and order nothing. They are serial numbers, since addresses would spoil a replay, and
 * those from an earlier scheduler count as none.
 *
 * How eager the pausing is depends on the seed, since some bugs need long undisturbed stretches. */
#include "scheduler/roles/shuffle.h"
#include "harness/lifetime.h"
#include "pipe/grants.h"
#include "scheduler/hooks.h"
#include "task/body.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { EAGERNESS_LEVELS = 3 };

/* Where a body may be paused once it has begun. */
typedef enum reach { AT_ACCESSES, AT_WAITS, AT_CALLS, REACHES } reach;

static struct {
    tsi_atomic generator;
    tsi_atomic pause_mask;
    tsi_atomic reach;
    tsi_atomic tries_other_orders;
    tsi_atomic last_serial;
    tsi_atomic last_stale_serial;
} settings;

/* SplitMix64. */
size_t tsi_shuffle_draw(void)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = tsi_add(&settings.generator, step) + step;
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* ---- The environment ---- */

/* False if the variable is neither empty nor a number. */
static bool read_number(const char *variable, uint64_t *number)
{
    const char *text = getenv(variable);
    const int saved = errno;
    char *end = NULL;
    errno = 0;
    *number = text ? strtoull(text, &end, 10) : 0;
    const bool fits = errno != ERANGE;
    errno = saved;
    for (const char *at = text; at && *at; at++) {
        if (!isspace((unsigned char)*at) && !(at < end && isdigit((unsigned char)*at))) {
            return false;
        }
    }
    return fits;
}

/* REACHES if the variable names none. */
static reach read_reach(void)
{
    static const char *const names[] = {[AT_ACCESSES] = "accesses", [AT_WAITS] = "waits", [AT_CALLS] = "calls"};
    const char *text = getenv("TS_SHUFFLE_AT");
    size_t found = AT_ACCESSES;
    while (text && *text && found < REACHES && strcmp(text, names[found]) != 0) {
        found++;
    }
    return (reach)found;
}

static ts_status refuse(const char *variable, const char *expected)
{
    return TSI_ERROR(TS_INVALID, "ts_scheduler_create: %s is \"%s\", which is not %s", variable, getenv(variable),
                     expected);
}

ts_status tsi_shuffle_configure(ts_scheduler_config *config)
{
    uint64_t order = 0;
    const reach chosen = read_reach();
    if (config->shuffle_seed == 0 && !read_number("TS_SHUFFLE", &config->shuffle_seed)) {
        return refuse("TS_SHUFFLE", "a whole number below 2^64");
    }
    if (!read_number("TS_SHUFFLE_ORDER", &order) || order > 1) {
        return refuse("TS_SHUFFLE_ORDER", "0 or 1");
    }
    if (chosen == REACHES) {
        return refuse("TS_SHUFFLE_AT", "waits, accesses or calls");
    }
    tsi_store(&settings.tries_other_orders, config->shuffle_seed != 0 && order);
    if (config->shuffle_seed != 0) {
        tsi_store(&settings.generator, config->shuffle_seed);
        tsi_store(&settings.pause_mask, ((size_t)2 << tsi_shuffle_draw() % EAGERNESS_LEVELS) - 1);
        tsi_store(&settings.reach, chosen);
        tsi_store(&settings.last_stale_serial, tsi_load(&settings.last_serial));
        tsi_shuffle_role_reset(chosen != AT_CALLS);
        tsi_store(&tsi_scheduler_settings.simulated_workers,
                  config->workers > 1 ? config->workers : TSI_SLOTS_FOR_ONE_WORKER);
        config->single_threaded = true;
        config->workers = 1;
    }
    return TS_OK;
}

bool tsi_shuffle_compiles(void)
{
    if (tsi_scheduler_is_running()) {
        return tsi_load(&settings.tries_other_orders);
    }
    uint64_t seed = 0;
    uint64_t order = 0;
    if (!read_number("TS_SHUFFLE", &seed) || seed == 0 || !read_number("TS_SHUFFLE_ORDER", &order) || order != 1) {
        return false;
    }
    tsi_cas(&settings.generator, 0, seed);
    return true;
}

/* ---- Who has taken what ---- */

/* An object's `users` has these, and above them the serial of the body that took it last. */
enum { LAST_WROTE = 1, ANY_WROTE = 2, SEVERAL_TOOK = 4, ONE_USER = 8 };

/* What the marks said of a turn's objects. */
typedef struct signs {
    bool is_repeat;    /* The body's last access took them all in the same way. */
    bool is_contested; /* Several bodies have taken one, and one of those wrote it. */
    bool is_upgrade;   /* The body comes back to write one that it has read. */
} signs;

static size_t new_serial(void) { return tsi_add(&settings.last_serial, 1) + 1; }

static bool is_stale(size_t serial) { return serial <= tsi_load(&settings.last_stale_serial); }

static tsi_trail *trail_of(tsi_body *body)
{
    if (is_stale(body->trail.serial)) {
        body->trail = (tsi_trail){.serial = new_serial()};
    }
    return &body->trail;
}

static signs mark_objects(const tsi_turn *turn, tsi_trail *trail)
{
    const size_t access = new_serial();
    signs found = {.is_repeat = true};
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        tsi_object_record *record = &link->object->record;
        const size_t users = tsi_load(&record->users);
        const size_t before = is_stale(users / ONE_USER) ? 0 : users;
        const bool was_own = before / ONE_USER == trail->serial;
        const bool writes = link->mode != TS_MODE_READ && link->mode != TS_MODE_READ_EACH;
        const size_t marks = (before & (ANY_WROTE | SEVERAL_TOOK)) | (writes ? LAST_WROTE | ANY_WROTE : 0) |
                             (before && !was_own ? SEVERAL_TOOK : 0);
        found.is_repeat &=
            was_own && tsi_load(&record->last_access) == trail->last_access && !((before ^ marks) & LAST_WROTE);
        found.is_contested |= (marks & ANY_WROTE) && (marks & SEVERAL_TOOK);
        found.is_upgrade |= was_own && writes && !(before & LAST_WROTE);
        tsi_store(&record->users, trail->serial * ONE_USER + marks);
        tsi_store(&record->last_access, access);
    }
    trail->last_access = access;
    return found;
}

void tsi_shuffle_note_turn(const tsi_turn *turn) { (void)mark_objects(turn, &(tsi_trail){.serial = new_serial()}); }

/* ---- Pausing ---- */

static bool reaches(reach place) { return (reach)tsi_load(&settings.reach) == place; }

static void pause_by_chance(tsi_thread *thread, const tsi_body *body)
{
    const bool is_willing = !(tsi_shuffle_draw() & tsi_load(&settings.pause_mask)) && tsi_scheduler_is_running();
    if (!thread->fiber) {
        if (is_willing) {
            tsi_shuffle_role_pause_thread(thread);
        }
    } else if (thread->role->mailbox ? is_willing && reaches(AT_CALLS) : tsi_shuffle_role_pauses(thread, is_willing)) {
        tsi_body_requeue(body, thread, NULL);
    }
}

void tsi_shuffle_at_call(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (reaches(AT_CALLS)) {
        pause_by_chance(thread, tsi_body_current(thread));
    }
}

void tsi_shuffle_at_launch(void)
{
    trail_of(tsi_body_current(tsi_thread_self()))->has_stepped = true;
    tsi_shuffle_at_call();
}

void tsi_shuffle_at_start(void)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    body->trail.serial = 0; /* a runner's chunks have one body */
    pause_by_chance(thread, body);
}

void tsi_shuffle_wait(tsi_body *body, tsi_waiter *waiter, const tsi_wait_terms *terms, bool is_for_turn)
{
    if (!is_for_turn && !(terms->join && terms->join->exclusive)) {
        tsi_trail *trail = trail_of(body);
        *trail = (tsi_trail){.serial = trail->serial};
    }
    tsi_shuffle_role_wait(waiter, terms);
}

/* ---- Spinning ---- */

/* With workers, what a body polls for goes on elsewhere. Here the body has to make way, but it may hold a lock, and so
 * does that only once it is plainly spinning: when its calls in vain add up to SPINNING. */
enum { SPINNING = 1 << 16, REPEATED_ACCESS = 1, POLL = SPINNING / 1024, REPEATED_POLL = SPINNING / 16 };

static void count_in_vain(tsi_thread *thread, const tsi_body *body, tsi_trail *trail, size_t weight)
{
    trail->in_vain += trail->in_vain < SPINNING ? weight : 0;
    if (trail->in_vain < SPINNING) {
        return;
    }
    if (!thread->fiber) {
        tsi_pump_briefly(thread, 0);
        return;
    }
    tsi_poll_timers();
    tsi_count_yield(thread);
    (void)tsi_shuffle_role_skips_yield(thread); /* or two spinners would keep a third job held for long */
    if (tsi_others_are_ready(thread)) {
        tsi_body_requeue(body, thread, NULL);
    }
}

void tsi_shuffle_note_yield(void) { trail_of(tsi_body_current(tsi_thread_self()))->in_vain = 0; }

void tsi_shuffle_at_poll(const void *subject)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_trail *trail = trail_of(body);
    const size_t weight = subject == trail->polled ? REPEATED_POLL : POLL;
    trail->polled = subject;
    count_in_vain(thread, body, trail, weight);
}

/* ---- Accesses ---- */

static bool takes_any(const tsi_turn *turn, const tsi_body *body)
{
    size_t held = 0;
    while (held < turn->link_count && tsi_grants_include(body->grants, turn->links[held].object)) {
        held++;
    }
    return held < turn->link_count;
}

/* Whether ts promises the body more than a pause would leave it: its thread, or its worker's index. */
static bool keeps_thread(const tsi_thread *thread, const tsi_body *body)
{
    return tsi_body_is_guarded(body) || tsi_locals_of(thread)->blocking > 0 || body->mobility == TSI_PINNED ||
           thread->indexed;
}

void tsi_shuffle_at_access(const tsi_turn *turn, bool may_wait)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    if (!takes_any(turn, body)) {
        tsi_shuffle_at_call();
        return;
    }
    tsi_trail *trail = trail_of(body);
    const signs found = mark_objects(turn, trail);
    const bool splits_steps = trail->has_stepped && (found.is_contested || found.is_upgrade || trail->was_contested);
    trail->has_stepped = true;
    trail->was_contested = found.is_contested;
    if (reaches(AT_CALLS)) {
        pause_by_chance(thread, body);
    }
    if (found.is_repeat) {
        count_in_vain(tsi_thread_self(), body, trail, REPEATED_ACCESS);
    } else if (reaches(AT_ACCESSES) && may_wait && splits_steps && !keeps_thread(thread, body)) {
        pause_by_chance(thread, body);
    }
}
