/* What ts/ts.hpp adds. Each row times the same work through the C calls and through the header, by turns, in a task. */
#include "support/support.h"

#include <cstdio>
#include <memory>
#include <ts/ts.hpp>

namespace
{

enum { ROUNDS = 201, CALLS = 5000 };

uint64_t work_done;

/* Each call adds 1 to work_done. */
template <class Call> __attribute__((noinline)) double time_ns(const Call &call)
{
    const uint64_t before = work_done;
    const double start = bench_now_ns();
    for (int i = 0; i < CALLS; i++) {
        call();
    }
    const double elapsed = bench_now_ns() - start;
    bench_check(work_done - before == CALLS, "a call did not do its work");
    return elapsed / CALLS;
}

template <class InC, class InCxx> void compare(const char *name, const InC &in_c, const InCxx &in_cxx)
{
    double c[ROUNDS], cxx[ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        c[round] = round % 2 ? time_ns(in_c) : 0;
        cxx[round] = time_ns(in_cxx);
        c[round] = round % 2 ? c[round] : time_ns(in_c);
        ratios[round] = cxx[round] / c[round];
    }
    std::printf("%-58s %8.1f %8.1f %8.2f\n", name, bench_median(c, ROUNDS), bench_median(cxx, ROUNDS),
                bench_median(ratios, ROUNDS));
}

void check(ts_status status) { bench_check(status == TS_OK, "a call failed"); }

struct Three {
    uint64_t *sum;
    uint64_t add, subtract;
};

void add_one(void *sum) { ++*static_cast<uint64_t *>(sum); }

void add_difference(void *arg)
{
    const Three *three = static_cast<const Three *>(arg);
    *three->sum += three->add - three->subtract;
}

void return_difference(void *arg)
{
    const Three *three = static_cast<const Three *>(arg);
    *static_cast<uint64_t *>(ts_result(sizeof(uint64_t))) = three->add - three->subtract;
}

void compare_launches()
{
    uint64_t *sum = &work_done;
    const Three three{sum, 3, 2};
    ts_task_options copied{}, with_result{}, owning{};
    copied.arg_size = with_result.arg_size = sizeof three;
    with_result.result_size = sizeof(uint64_t);
    owning.arg_destroy = [](void *arg) { delete static_cast<uint64_t *>(arg); };

    compare(
        "launch and join, one capture", [&] { check(ts_join(ts_launch(add_one, sum, nullptr))); },
        [&] { ts::launch([sum] { ++*sum; }).join(); });

    const auto launch_three = [&] { ts::launch([three] { *three.sum += three.add - three.subtract; }).join(); };
    compare(
        "launch and join, three captures",
        [&] {
            Three arg = three;
            check(ts_join(ts_launch(add_difference, &arg, &copied)));
        },
        launch_three);
    compare(
        "  the same, where C passes a pointer and copies nothing",
        [&] {
            Three arg = three;
            check(ts_join(ts_launch(add_difference, &arg, nullptr)));
        },
        launch_three);

    compare(
        "launch and join, three captures and a result",
        [&] {
            Three arg = three;
            uint64_t result = 0;
            check(ts_join_result(ts_launch(return_difference, &arg, &with_result), &result, sizeof result));
            *sum += result;
        },
        [&] { *sum += ts::launch([three] { return three.add - three.subtract; }).join(); });

    compare(
        "launch and join, a capture that owns memory",
        [&] {
            check(ts_join(
                ts_launch([](void *arg) { work_done += *static_cast<uint64_t *>(arg); }, new uint64_t(1), &owning)));
        },
        [&] { ts::launch([own = std::make_unique<uint64_t>(1)] { work_done += *own; }).join(); });

    const ts::group group;
    compare(
        "launch into a group, and wait",
        [&] {
            check(ts_group_launch(group.get(), add_one, sum, nullptr));
            check(ts_group_wait(group.get()));
        },
        [&] {
            group.launch([sum] { ++*sum; });
            group.wait();
        });
}

void compare_accesses()
{
    ts::guarded<uint64_t> one(1U), other(0U);
    const ts_body_fn count = [](void *const objects[], void *) { work_done += *static_cast<uint64_t *>(objects[0]); };
    const auto count_one = [](uint64_t &value) { work_done += value; };
    compare(
        "access", [&] { check(ts_access(TS_USES(TS_WRITE(one.get())), count, nullptr, nullptr)); },
        [&] { ts::access(count_one, one); });
    compare(
        "access to two objects, with a result",
        [&] {
            uint64_t result = 0;
            const ts_body_fn add = [](void *const objects[], void *to) {
                *static_cast<uint64_t *>(to) =
                    *static_cast<uint64_t *>(objects[0]) + *static_cast<uint64_t *>(objects[1]);
            };
            check(ts_access(TS_USES(TS_READ(one.get()), TS_WRITE(other.get())), add, &result, nullptr));
            work_done += result;
        },
        [&] { work_done += ts::access([](const uint64_t &a, uint64_t &b) { return a + b; }, one, other); });
    compare(
        "asynchronous access, and join",
        [&] { check(ts_join(ts_access_async(TS_USES(TS_WRITE(one.get())), count, nullptr, nullptr))); },
        [&] { ts::access_async(count_one, one).join(); });
    compare(
        "guard",
        [&] {
            work_done += *static_cast<uint64_t *>(ts_guard_write(one.get()));
            ts_guard_end();
        },
        [&] { work_done += *one.write(); });
}

} // namespace

int main()
{
    try {
        ts_scheduler_config config{};
        config.workers = 1; /* so that no thief blurs the times */
        const ts::scheduler pool(config);
        std::printf("%-58s %8s %8s %8s\n", "Median ns a call; the target is a ratio of 1.10", "C", "C++", "ratio");
        ts::launch([] {
            compare_launches();
            compare_accesses();
        }).join();
    } catch (const std::exception &problem) {
        bench_fail("%s", problem.what());
    }
}
