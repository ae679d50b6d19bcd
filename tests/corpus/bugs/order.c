/* Every access is declared, and the result still depends on an order that nothing promises. */
#include "corpus.h"
#include "platform/atomic.h"

static int value_of(ts_guarded *object)
{
    const int value = *(const int *)ts_guard_read(object);
    ts_guard_end();
    return value;
}

static void add_to(ts_guarded *object, int amount)
{
    *(int *)ts_guard_write(object) += amount;
    ts_guard_end();
}

/* ---- Edges ---- */

static void accelerate(void *const objects[], void *arg)
{
    (void)arg;
    *(int *)objects[0] += 10;
}

static void damp(void *const objects[], void *arg)
{
    (void)arg;
    *(int *)objects[0] /= 2;
}

BUG(intent_edge, SHUFFLE, "two writers must run in order, and only their declaration says so")
{
    ts_guarded *speed = object_of("speed", sizeof(int), 0);
    run_nodes((node){TS_USES(TS_WRITE(speed)), accelerate, NULL}, (node){TS_USES(TS_WRITE(speed)), damp, NULL}, fixed);
    return value_of(speed) == 5;
}

static void submit_draws(void *const objects[], void *arg)
{
    (void)objects;
    work();
    tsi_cas(arg, 0, 1);
}

static void present(void *const objects[], void *arg)
{
    (void)objects;
    tsi_cas(arg, 1, 2);
}

BUG(edge_without_conflict, SHUFFLE, "two nodes call a thread-safe device, with no edge between them")
{
    tsi_atomic stage = {0};
    run_nodes((node){TS_NO_USES, submit_draws, &stage}, (node){TS_NO_USES, present, &stage}, fixed);
    return tsi_load(&stage) == 2;
}

/* ---- Tasks ---- */

typedef struct bank {
    ts_guarded *from;
    ts_guarded *to;
    bool fixed;
    bool balanced;
} bank;

static bank open_bank(int funds, bool fixed)
{
    const bank opened = {object_of("from", sizeof(int), 0), object_of("to", sizeof(int), 0), fixed, true};
    add_to(opened.from, funds);
    return opened;
}

static void deposit(void *arg)
{
    work();
    add_to(((bank *)arg)->from, 100);
}

static void double_funds(void *arg)
{
    *(int *)ts_guard_write(((bank *)arg)->from) *= 2;
    ts_guard_end();
}

BUG(launch_order, SHUFFLE, "two tasks are expected to run in the order of their launch")
{
    bank accounts = open_bank(0, fixed);
    if (fixed) {
        must(ts_join(ts_launch(deposit, &accounts, NULL)));
        must(ts_join(ts_launch(double_funds, &accounts, NULL)));
    } else {
        run_tasks(deposit, double_funds, &accounts);
    }
    return value_of(accounts.from) == 200;
}

static void load_level(void *arg)
{
    (void)arg;
    work();
}

BUG(wrong_await, SHUFFLE, "a result is read after awaiting another task than its producer")
{
    bank accounts = open_bank(0, fixed);
    ts_task *tasks[] = {ts_launch(deposit, &accounts, NULL), ts_launch(load_level, NULL, NULL)};
    must(ts_await(tasks[!fixed]));
    const int funds = value_of(accounts.from);
    must(ts_join(tasks[0]));
    must(ts_join(tasks[1]));
    return funds == 100;
}

static void withdraw(void *arg)
{
    const bank *self = arg;
    if (self->fixed) {
        int *funds = ts_guard_write(self->from);
        *funds -= *funds >= 70 ? 70 : 0;
        ts_guard_end();
    } else if (value_of(self->from) >= 70) {
        work();
        add_to(self->from, -70);
    }
}

BUG(check_then_act, SHUFFLE, "funds are checked in one access and withdrawn in the next")
{
    bank accounts = open_bank(100, fixed);
    run_tasks(withdraw, withdraw, &accounts);
    return value_of(accounts.from) == 30;
}

static void add_interest(void *arg)
{
    const bank *self = arg;
    const int before = value_of(self->from);
    work();
    int *funds = ts_guard_write(self->from);
    *funds = (self->fixed ? *funds : before) + 1;
    ts_guard_end();
}

BUG(lost_update, SHUFFLE, "a value is read in one access and written back in the next")
{
    bank accounts = open_bank(0, fixed);
    run_tasks(add_interest, add_interest, &accounts);
    return value_of(accounts.from) == 2;
}

static void transfer(void *arg)
{
    const bank *self = arg;
    must(self->fixed ? ts_guard_begin(TS_USES(TS_WRITE(self->from), TS_WRITE(self->to)), NULL) : TS_OK);
    add_to(self->from, -40);
    work();
    add_to(self->to, 40);
    if (self->fixed) {
        ts_guard_end();
    }
}

static void count_funds(void *arg)
{
    bank *self = arg;
    must(ts_guard_begin(TS_USES(TS_READ(self->from), TS_READ(self->to)), NULL));
    self->balanced = value_of(self->from) + value_of(self->to) == 100;
    ts_guard_end();
}

BUG(torn_transfer, SHUFFLE, "a transfer takes two accesses, and a reader comes between")
{
    bank accounts = open_bank(100, fixed);
    run_tasks(transfer, count_funds, &accounts);
    return accounts.balanced;
}
