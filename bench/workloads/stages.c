/* The first task to start is the leader, so no order of starting can hang. It opens a stage, works on it, and waits
 * until all its blocks are done before it opens the next. The other tasks spin until a stage opens.
 *
 * A task claims a block by raising the block's number from the last stage to this one, which a late task fails to do.
 * It begins at its own share of the blocks and goes round until a claim fails. Whoever claims a block tries the next,
 * so none is missed. */
#include "workloads/stages.h"

#include "support/support.h"

#include <sched.h>
#include <stdatomic.h>

enum { BLOCKS_PER_WORKER = 4, LEAST_BLOCK_ITEMS = 16, MOST_BLOCKS = 256, SPINS_PER_YIELD = 64, ALL_DONE = -1 };

typedef struct BENCH_OWN_LINE counter {
    atomic_int value;
} counter;

static wl_stages plan;
static int block_count;
static counter tasks_started, open_stage, blocks_done, claimed_for[MOST_BLOCKS];

static int least(int a, int b) { return a < b ? a : b; }

void wl_stages_reset(wl_stages stages)
{
    plan = stages;
    int most = least(plan.workers * BLOCKS_PER_WORKER, MOST_BLOCKS);
    block_count = least((plan.item_count + LEAST_BLOCK_ITEMS - 1) / LEAST_BLOCK_ITEMS, most);
    for (int i = 0; i < block_count; i++) {
        atomic_store_explicit(&claimed_for[i].value, 0, memory_order_relaxed);
    }
    atomic_store_explicit(&tasks_started.value, 0, memory_order_relaxed);
    atomic_store_explicit(&open_stage.value, 0, memory_order_relaxed);
    atomic_store_explicit(&blocks_done.value, 0, memory_order_relaxed);
}

/* It yields now and then, since the awaited thread may need this CPU. */
static void spin(unsigned *spins)
{
    if (++*spins % SPINS_PER_YIELD == 0) {
        sched_yield();
    }
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

static bool claim(int block, int stage)
{
    int last = stage - 1;
    return atomic_compare_exchange_strong(&claimed_for[block].value, &last, stage);
}

static int first_item(int block) { return (int)((int64_t)plan.item_count * block / block_count); }

static void run_blocks(int stage, int task)
{
    int done = 0;
    for (int block = task * block_count / plan.workers; claim(block, stage); block = (block + 1) % block_count) {
        plan.run(stage, first_item(block), first_item(block + 1));
        done++;
    }
    if (done > 0) {
        /* Releases the blocks' data to the acquire in lead. */
        atomic_fetch_add_explicit(&blocks_done.value, done, memory_order_release);
    }
}

static void lead(void)
{
    for (int stage = 1; stage <= plan.stage_count; stage++) {
        /* Releases the earlier stages' data to the acquire in follow. */
        atomic_store_explicit(&open_stage.value, stage, memory_order_release);
        run_blocks(stage, 0);
        unsigned spins = 0;
        while (atomic_load_explicit(&blocks_done.value, memory_order_acquire) < stage * block_count) {
            spin(&spins);
        }
    }
    atomic_store_explicit(&open_stage.value, ALL_DONE, memory_order_release);
}

static void follow(int task)
{
    unsigned spins = 0;
    for (int seen = 0, stage; (stage = atomic_load_explicit(&open_stage.value, memory_order_acquire)) != ALL_DONE;) {
        if (stage == seen) {
            spin(&spins);
        } else {
            run_blocks(stage, task);
            seen = stage;
            spins = 0;
        }
    }
}

void wl_stages_work(void)
{
    int task = atomic_fetch_add_explicit(&tasks_started.value, 1, memory_order_relaxed);
    if (task == 0) {
        lead();
    } else {
        follow(task);
    }
}
