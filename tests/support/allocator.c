#include "support/test.h"

/* Larger blocks are not worth the page faults. */
enum { MAX_SCRIBBLE = 64 * 1024 };

static tsi_atomic requests;
static tsi_atomic refusals;
static tsi_atomic live_blocks;
static tsi_atomic live_bytes;
static tsi_atomic request_limit = {ALLOCATOR_NEVER};
static tsi_atomic callers;

static void *allocate(size_t size, size_t alignment, void *user)
{
    EXPECT_EQ(tsi_add(&callers, 1), 0);
    EXPECT(user == &callers);
    EXPECT(alignment != 0 && (alignment & (alignment - 1)) == 0);
    void *memory = tsi_add(&requests, 1) < tsi_load(&request_limit) ? tsi_os_allocate(size, alignment) : NULL;
    if (memory) {
        memset(memory, 0xA5, size < MAX_SCRIBBLE ? size : MAX_SCRIBBLE);
        tsi_add(&live_blocks, 1);
        tsi_add(&live_bytes, size);
    } else {
        tsi_add(&refusals, 1);
    }
    tsi_subtract(&callers, 1);
    return memory;
}

static void deallocate(void *memory, size_t size, void *user)
{
    EXPECT_EQ(tsi_add(&callers, 1), 0);
    EXPECT(user == &callers);
    tsi_subtract(&live_blocks, 1);
    tsi_subtract(&live_bytes, size);
    tsi_os_deallocate(memory);
    tsi_subtract(&callers, 1);
}

const ts_allocator counting_allocator = {.allocate = allocate, .deallocate = deallocate, .user = &callers};

size_t allocator_requests(void) { return tsi_load(&requests); }
size_t allocator_refusals(void) { return tsi_load(&refusals); }
size_t allocator_live_blocks(void) { return tsi_load(&live_blocks); }
size_t allocator_live_bytes(void) { return tsi_load(&live_bytes); }

void allocator_refuse_after(size_t count)
{
    tsi_store(&request_limit, count == ALLOCATOR_NEVER ? count : allocator_requests() + count);
}

bool allocator_goes_quiet(void (*step)(void *arg), void *arg)
{
    enum { QUIET_STEPS = 500, MAX_STEPS = 20 * QUIET_STEPS };
    unsigned quiet = 0;
    for (unsigned i = 0; i < MAX_STEPS && quiet < QUIET_STEPS; i++) {
        size_t before = allocator_requests();
        step(arg);
        quiet = allocator_requests() == before ? quiet + 1 : 0;
    }
    return quiet == QUIET_STEPS;
}
