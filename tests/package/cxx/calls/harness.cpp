// Blocks, relaxed scopes, the net, the dumps and TS_ENSURE.
#include "check.hpp"

#include <array>
#include <ts/ts.h>

static_assert((TS_ENABLED_RULES & ~TS_RULES_ALL) == 0, "only the known rules");

int main()
{
    std::array<int, 4> items{};
    ts_guarded *object = ts_guarded_create(sizeof(int), nullptr);
    CHECK_OK(ts_guarded_register_block(object, items.data(), sizeof items));
    ts_guarded_unregister_block(object, items.data());
    ts_guarded_destroy(object);

    CHECK_OK(ts_relaxed_begin(TS_RULE_IN_TASK_SYNC | TS_RULE_ACCESS_RANK));
    ts_relaxed_end();
    CHECK_OK(ts_set_relaxed_rules(TS_RULE_CIRCULAR_WAIT));
    CHECK(ts_set_relaxed_rules(TS_RULE_AWAIT_UNDER_GUARD | TS_RULE_DEADLOCK_NET) == TS_INVALID);

    ts_set_deadlock_window(TS_SECONDS(10));
    ts_external_wait_begin();
    ts_external_wait_end();
    CHECK(ts_dump_tasks(stderr) == 0);
    CHECK(ts_dump_handles(stderr) == 0);

    int reports = 0;
    const ts_report_fn count = [](const char *, void *user) { ++*static_cast<int *>(user); };
    ts_set_fatal_handler(nullptr, nullptr);
    ts_set_ensure_handler(count, &reports);
    CHECK(TS_ENSURE(reports == 0, "holds"));
    CHECK(!TS_ENSURE(items.empty(), "fails"));
    CHECK(reports == TS_SAFETY_CHECKS && ts_ensure_failure_count() == TS_SAFETY_CHECKS);
}
