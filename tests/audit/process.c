/* Signals, forks and mappings in an audited program. */
#include "pairs.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Signals ---- */

static volatile sig_atomic_t latest;

static void take(int number) { latest = number; }

static void take_informed(int number, siginfo_t *information, void *context)
{
    (void)number, (void)context;
    latest = -information->si_signo;
}

static void raise_it(void *arg)
{
    (void)arg;
    EXPECT(raise(SIGUSR1) == 0);
}

TEST(a_handler_is_no_part_of_the_work_that_it_interrupts_and_the_program_sees_its_own)
{
    EXPECT(signal(SIGUSR1, take) == SIG_DFL);
    run_pair(raise_it, raise_it, NULL);
    EXPECT_EQ(latest, SIGUSR1);
    struct sigaction old;
    EXPECT(sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = take_informed, .sa_flags = SA_SIGINFO}, &old) == 0);
    EXPECT(old.sa_handler == take);
    run_pair(raise_it, raise_it, NULL);
    EXPECT_EQ(latest, -SIGUSR1);
    EXPECT(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0);
    EXPECT(old.sa_sigaction == take_informed);
}

/* ---- Forks ---- */

static atomic_bool should_stop;

static void *allocate_and_free(void *arg)
{
    do {
        void *volatile block = malloc(1);
        free(block);
    } while (!atomic_load(&should_stop));
    return arg;
}

TEST_IN(NO_SCHEDULER, a_child_may_allocate_whatever_another_thread_was_doing)
{
    ts_guarded *object = int_create(NULL, 0);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, allocate_and_free, NULL), 0);
    for (int i = 0; i < 100; i++) {
        const pid_t child = fork();
        if (child == 0) {
            atomic_store(&should_stop, true);
            allocate_and_free(NULL);
            _exit(0);
        }
        int status = -1;
        ck_assert(waitpid(child, &status, 0) == child && status == 0);
    }
    atomic_store(&should_stop, true);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ts_guarded_destroy(object);
}

/* ---- Mappings ---- */

enum { MAPPED = 1 << 16 };

/* The first maps, writes and moves away. The second maps the same addresses. */
static void map_and_move(void *arg)
{
    long **pages = arg;
    long *own = mmap(pages[0], MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    EXPECT(own == pages[0]);
    bump_task(own);
    EXPECT(mremap(own, MAPPED, MAPPED, MREMAP_MAYMOVE | MREMAP_FIXED, pages[1]) == pages[1]);
}

TEST_IN(ONE_WORKER, addresses_that_a_mapping_has_left_have_no_history)
{
    long *both = mmap(NULL, (size_t)2 * MAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long *pages[] = {both, both + MAPPED / sizeof *both};
    run_pair(map_and_move, map_and_move, (void *)pages);
    EXPECT_EQ(*pages[1], 1);
    EXPECT(munmap(pages[1], MAPPED) == 0);
}
