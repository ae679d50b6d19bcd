/* Work that nothing orders, on the heap, on globals and on stacks. One worker is enough. */
#include "pairs.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define RACE_TEST(name, ...) DEATH_TEST_IN(ONE_WORKER, name, __VA_ARGS__)

static void bump_here(void *arg) { HERE(++*(volatile long *)arg); }
static void peek_here(void *arg) { HERE(*(volatile long *)arg); }

DEATH_TEST_IN(SERIAL, a_heap_block_is_reported_with_both_nodes_both_lines_and_its_origin, "unordered accesses",
              "node \"first\"", "node \"second\"", "a heap block of 40 bytes, at offset 16", "writes it at",
              "reads it at")
{
    long *block = NULL;
    HERE(block = calloc(5, sizeof(long)));
    run_pair(bump_here, peek_here, block + 2);
}

static long shared_total;

RACE_TEST(a_global_is_named, "unordered accesses", REPORTS_HAVE_LINES ? "the global shared_total" : "0x")
{
    run_pair(peek_task, bump_task, &shared_total);
}

static void launch_and_go_on(void *arg)
{
    long local = 0;
    ts_task *task = ts_launch(bump_task, &local, &(ts_task_options){.name = "child"});
    bump_task(&local);
    *(ts_status *)arg = ts_join(task);
}

RACE_TEST(a_local_that_a_task_has_borrowed_is_reported, "task \"parent\"", "task \"child\"", "a local variable")
{
    ts_join(ts_launch(launch_and_go_on, &(ts_status){TS_OK}, &(ts_task_options){.name = "parent"}));
}

static void bump_index(size_t index, void *arg)
{
    (void)index;
    bump_task(arg);
}

RACE_TEST(members_of_a_bulk_launch_are_unordered, "unordered accesses")
{
    ts_group *group = ts_group_create(NULL);
    ts_group_launch_bulk(group, 2, bump_index, &shared_total, NULL);
    ts_group_wait(group);
}

static void bump_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    *(volatile long *)arg += ts_worker_index();
}

RACE_TEST(chunks_that_ask_for_their_worker_are_still_compared, "overlapping chunks", "slot 0", "slot 1")
{
    ts_join(ts_parallel_for_async(100, bump_range, &shared_total, NULL));
}

static void read_and_bump(void *object)
{
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), bump_body, &shared_total, NULL));
}

RACE_TEST(two_readers_of_an_object_are_unordered, "unordered accesses")
{
    run_pair(read_and_bump, read_and_bump, int_create(NULL, 0));
}

static void peek_body(void *const objects[], void *arg)
{
    (void)objects;
    peek_task(arg);
}

RACE_TEST(runs_that_may_overlap_are_unordered_even_if_they_do_not, "node \"simulate\"", "node \"draw\"")
{
    ts_guarded *world = int_create(NULL, 0), *view = int_create(NULL, 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(world)), bump_body, &shared_total,
                 &(ts_graph_node_options){.name = "simulate"});
    ts_graph_add(graph, TS_USES(TS_READ(world), TS_WRITE(view)), idle_body, NULL, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(view)), peek_body, &shared_total, &(ts_graph_node_options){.name = "draw"});
    ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = 2});
    ts_detach(ts_graph_run_async(graph, NULL));
    workers_flush();
    ts_join(ts_graph_run_async(graph, NULL));
}

static void launch_many(void *arg)
{
    ts_group *group = ts_group_create(NULL);
    static long own[2000];
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        ts_group_launch(group, bump_task, &own[i], NULL);
    }
    ts_group_destroy(group);
    bump_task(arg);
}

RACE_TEST(thousands_of_tasks_in_between_hide_nothing, "node \"first\"", "node \"second\"")
{
    run_pair(bump_task, launch_many, &shared_total);
}

/* ---- Freeing ---- */

RACE_TEST(a_free_is_a_write, "unordered accesses", "reads it at", "writes it at")
{
    run_pair(peek_task, free, calloc(1, 8));
}

static void grow(void *block) { EXPECT(realloc(block, 100) != NULL); } /* NOLINT(clang-analyzer-unix.Malloc): it dies */

RACE_TEST(so_is_a_realloc, "unordered accesses") { run_pair(peek_task, grow, calloc(1, 8)); }

DEATH_TEST_IN(NO_SCHEDULER, a_use_after_free_is_reported_whatever_the_order, "use after free", "frees it at",
              "reads it at")
{
    void *volatile block = calloc(1, 8);
    free(block);
    free(calloc(1, 8));
    peek_task(block); /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
}

static void free_body(void *const objects[], void *block)
{
    (void)objects;
    free(block);
}

static void *register_new_block(ts_guarded *object)
{
    void *block = calloc(1, 64);
    EXPECT_OK(ts_guarded_register_block(object, block, 64));
    return block;
}

RACE_TEST(freeing_a_registered_block_needs_a_write_grant, "write under a read grant", "object \"list\"")
{
    ts_guarded *list = named_object("list", 8);
    ts_access(TS_USES(TS_READ(list)), free_body, register_new_block(list), NULL);
}

TEST_IN(NO_SCHEDULER, a_free_ends_a_registration)
{
    ts_guarded *list = named_object("list", 8), *other = named_object("other", 8);
    for (int i = 0; i < 2000; i++) { /* until the addresses come round again */
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(list)), free_body, register_new_block(list), NULL));
        free(register_new_block(other));
        long *plain = calloc(1, 64);
        bump_task(plain);
        free(plain);
    }
    ts_guarded_destroy(list);
    ts_guarded_destroy(other);
}

static void use_own_memory(void *arg)
{
    (void)arg;
    for (size_t i = 0; i < 1500; i++) {
        long local = 0, *block = calloc(1, i == 0 ? 3 << 20 : 200), *scratch = ts_scratch(sizeof(long));
        *scratch = 0;
        bump_task(&local), bump_task(block), bump_task(scratch);
        free(block);
    }
    errno = 0;
}

TEST(blocks_stacks_and_scratch_memory_that_are_used_again_have_no_past)
{
    run_pair(use_own_memory, use_own_memory, NULL);
}

static void keep_scratch(void *kept) { *(long **)kept = ts_scratch(sizeof(long)); }

DEATH_TEST_IN(ONE_WORKER, scratch_memory_ends_with_its_body, "use of scratch memory after its end", "ts_run_scratch")
{
    long *kept = NULL;
    EXPECT_OK(ts_join(ts_launch(keep_scratch, (void *)&kept, NULL)));
    bump_task(kept);
}

static void bump_byte(void *byte) { ++*(volatile char *)byte; }

TEST(neighbouring_bytes_are_apart)
{
    char bytes[2] = {0};
    ts_task *tasks[] = {ts_launch(bump_byte, &bytes[0], NULL), ts_launch(bump_byte, &bytes[1], NULL)};
    EXPECT_OK(ts_join(tasks[0]));
    EXPECT_OK(ts_join(tasks[1]));
    EXPECT(bytes[0] == 1 && bytes[1] == 1);
}

/* ---- What does not order ---- */

static void count_and_bump(void *arg)
{
    static atomic_int calls;
    static _Thread_local int own_calls;
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    EXPECT(++own_calls > 0);
    errno = 0;
    bump_task(arg);
}

RACE_TEST(a_relaxed_atomic_a_thread_local_counter_and_errno_hide_nothing, "unordered accesses")
{
    run_pair(count_and_bump, count_and_bump, &shared_total);
}

static void bump_under_read_lock(void *arg)
{
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_rwlock_rdlock(&lock);
    bump_task(arg);
    pthread_rwlock_unlock(&lock);
}

RACE_TEST(read_locks_do_not_order_one_another, "unordered accesses")
{
    run_pair(bump_under_read_lock, bump_under_read_lock, &shared_total);
}

/* ---- Exemptions ---- */

static void bump_exempt(void *arg)
{
    ts_audit_exempt_begin();
    ts_audit_exempt_begin();
    ts_audit_exempt_end();
    EXPECT_OK(ts_access(TS_NO_USES, bump_body, arg, NULL));
    ts_audit_exempt_end();
}

TEST_IN(SERIAL, an_exemption_nests_and_covers_what_it_calls) { run_pair(bump_exempt, bump_exempt, &shared_total); }

static void bump_after_exemption(void *arg)
{
    for (int i = 0; i < 2; i++) {
        i == 0 ? ts_audit_exempt_begin() : ts_audit_exempt_end();
        bump_task(arg);
    }
}

RACE_TEST(it_covers_nothing_after_its_end, "unordered accesses")
{
    run_pair(bump_after_exemption, bump_after_exemption, &shared_total);
}

DEATH_TEST_IN(NO_SCHEDULER, an_end_needs_a_begin, "no exemption is open") { ts_audit_exempt_end(); }
