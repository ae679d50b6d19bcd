/* The CPU quota that Linux control groups put on this process. */
#ifndef TSI_CGROUP_H
#define TSI_CGROUP_H

/* The tightest quota on the process's group and its ancestors, v1 or v2, rounded up to whole CPUs.
 * UINT_MAX if there is none or it cannot be read. `root` is put before every path: "" for the real
 * files. */
unsigned tsi_cgroup_cpu_limit(const char *root);

#endif
