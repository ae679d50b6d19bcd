/* The machines are those of cgroup_fixtures.cmake. */
#include "platform/cgroup.h"
#include "support/test.h"

#include <limits.h>

#define LIMIT_ON(machine) tsi_cgroup_cpu_limit(CGROUP_FIXTURES "/" machine)

TEST_IN(NO_SCHEDULER, the_tightest_ancestor_counts_rounded_up) { ck_assert_uint_eq(LIMIT_ON("nested"), 3); }

TEST_IN(NO_SCHEDULER, a_v1_quota_is_found_below_a_containers_mount) { ck_assert_uint_eq(LIMIT_ON("container"), 1); }

TEST_IN(NO_SCHEDULER, a_group_outside_the_mount_has_no_quota) { ck_assert_uint_eq(LIMIT_ON("outside"), UINT_MAX); }

TEST_IN(NO_SCHEDULER, garbled_or_missing_files_give_no_quota)
{
    ck_assert_uint_eq(LIMIT_ON("garbled"), UINT_MAX);
    ck_assert_uint_eq(LIMIT_ON("missing"), UINT_MAX);
}
