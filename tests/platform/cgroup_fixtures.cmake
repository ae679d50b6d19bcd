# The /proc and /sys of some imagined machines, under the folder `fixtures`.
function(write_lines path)
    list(JOIN ARGN "\n" text)
    file(WRITE "${fixtures}/${path}" "${text}\n")
endfunction()

set(disk "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw")
set(unified "30 22 0:26 / /sys rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate")

# v2. The group has no quota, its parent has a loose one, and its grandparent 2.5 CPUs.
write_lines(nested/proc/self/mountinfo "${disk}" "${unified}")
write_lines(nested/proc/self/cgroup "1:name=systemd:/other" "0::/pods/game/x:y")
write_lines(nested/sys/pods/game/x:y/cpu.max "max 100000")
write_lines(nested/sys/pods/game/cpu.max "800000 100000")
write_lines(nested/sys/pods/cpu.max "125000 50000")
write_lines(nested/sys/other/cpu.max "100000 100000")

# v1. The mount shows only the container's part of the hierarchy, at a path with a space in it.
write_lines(container/proc/self/mountinfo "${disk}"
    "31 22 0:27 /box/a1 /sys/cpuset ro - cgroup cgroup rw,cpuset"
    "32 22 0:28 /box/a1 /sys/my\\040cpu ro - cgroup cgroup rw,cpuacct,cpu")
write_lines(container/proc/self/cgroup "5:cpuset:/box/a1" "4:cpuacct,cpu:/box/a1/job" "0::/")
write_lines("container/sys/my cpu/cpu.cfs_quota_us" -1)
write_lines("container/sys/my cpu/cpu.cfs_period_us" 100000)
write_lines("container/sys/my cpu/job/cpu.cfs_quota_us" 20000)
write_lines("container/sys/my cpu/job/cpu.cfs_period_us" 100000)

# Both quotas belong to other groups: the root of a namespace that we have left, and a sibling.
write_lines(outside/proc/self/mountinfo "${unified}" "33 22 0:26 /box/a /sibling rw - cgroup cgroup rw,cpu")
write_lines(outside/proc/self/cgroup "2:cpu:/box/a1" "0::/../elsewhere")
write_lines(outside/sys/cpu.max "100000 100000")
write_lines(outside/sibling/cpu.cfs_quota_us 100000)
write_lines(outside/sibling/cpu.cfs_period_us 100000)

write_lines(garbled/proc/self/mountinfo "nonsense" " - " "1 - cgroup" "1 - cgroup2" "${unified}")
write_lines(garbled/proc/self/cgroup "nonsense" "0:" "0::/a/b")
write_lines(garbled/sys/a/b/cpu.max "100000 0")
write_lines(garbled/sys/a/cpu.max "99999999999999999999999 1")
write_lines(garbled/sys/cpu.max "100000")
