/* Audit's own memory, in a game whose frames each make and free blocks, locks, objects, tasks and a graph. */
#include "pairs.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

typedef struct locked_total {
    pthread_mutex_t mutex;
    long total;
} locked_total;

static void bump_range(size_t begin, size_t end, unsigned slot, void *totals)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        bump_task((long *)totals + i);
    }
}

static void churn(void *arg)
{
    (void)arg;
    locked_total *block = malloc(sizeof *block);
    *block = (locked_total){.mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&block->mutex);
    block->total++;
    pthread_mutex_unlock(&block->mutex);
    ts_guarded *object = named_object("total", sizeof(long));
    EXPECT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), bump_body, &block->total, NULL)));
    ts_guarded_destroy(object);
    free(block);
    long totals[4] = {0};
    EXPECT_OK(ts_parallel_for(COUNT_OF(totals), bump_range, totals, NULL));
}

static void run_frames(size_t count)
{
    for (size_t frame = 0; frame < count; frame++) {
        run_pair(churn, churn, NULL);
    }
}

/* Audit's clocks and its records of blocks are on the heap. */
static size_t heap_bytes(void)
{
#ifdef __GLIBC__
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

/* Its histories are mapped. */
static size_t resident_bytes(void)
{
    char line[128] = "", *second = NULL;
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    ck_assert(strtoul(line, &second, 10) > 0);
    return strtoul(second, NULL, 10) * (size_t)getpagesize();
}

/* In the first frames, the quarantine of freed blocks fills and the heap finds its size. */
TEST_IN(SINGLE_THREADED, memory_does_not_grow_with_the_number_of_frames)
{
    enum { FIRST_FRAMES = 6000, FRAMES = 4000, HEAP_SLACK = 16 * FRAMES, RESIDENT_SLACK = 1 << 20 };
    run_frames(FIRST_FRAMES);
    const size_t heap = heap_bytes(), resident = resident_bytes();
    run_frames(FRAMES);
    ck_assert_uint_le(heap_bytes(), heap + HEAP_SLACK);
    ck_assert_uint_le(resident_bytes(), resident + RESIDENT_SLACK);
}
