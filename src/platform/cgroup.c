/* /proc/self/cgroup names our group in each hierarchy, and /proc/self/mountinfo says where a part of
 * that hierarchy can be seen. A quota on any ancestor binds us too, so we walk up to the mount. */
#include "platform/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum cgroup_version { CGROUP_V1, CGROUP_V2 } cgroup_version;

/* Points into a line of mountinfo. */
typedef struct cgroup_mount {
    cgroup_version version;
    const char *top; /* the group that is seen at `point` */
    const char *point;
} cgroup_mount;

static unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length > 0 && length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The first two numbers in a file. What is missing, or is a word such as "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static unsigned whole_cpus(long long quota, long long period)
{
    if (quota <= 0 || period <= 0 || quota / period >= UINT_MAX) {
        return UINT_MAX;
    }
    return (unsigned)((quota - 1) / period + 1);
}

static unsigned group_limit(const char *folder, cgroup_version version)
{
    long long quota[2];
    if (version == CGROUP_V2) {
        read_numbers(folder, "cpu.max", quota);
        return whole_cpus(quota[0], quota[1]);
    }
    long long period[2];
    read_numbers(folder, "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", period);
    return whole_cpus(quota[0], period[0]);
}

static bool lists_cpu(char *controllers)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ",\n"), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* Lines are "id:controllers:path", with no controllers for v2. The caller frees the result. */
static char *find_group(const char *root, cgroup_version version)
{
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) {
        return NULL;
    }
    char *group = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (!group && getline(&line, &capacity, file) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (version == CGROUP_V2 ? controllers[0] == '\0' : lists_cpu(controllers))) {
            group = strndup(rest, strcspn(rest, "\n"));
        }
    }
    free(line);
    fclose(file);
    return group;
}

/* mountinfo writes a space, tab, newline or backslash as a backslash and three octal digits. */
static const char *unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in != '\0'; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

/* Lines are "id parent device top point options... - type source controllers". False unless this
 * one can hold a CPU quota. */
static bool parse_mount(char *line, cgroup_mount *mount)
{
    char *tail = strstr(line, " - ");
    if (!tail) {
        return false;
    }
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (strcmp(type, "cgroup2") == 0) {
        mount->version = CGROUP_V2;
    } else if (strcmp(type, "cgroup") == 0 && lists_cpu(tail)) {
        mount->version = CGROUP_V1;
    } else {
        return false;
    }
    for (int skipped = 0; skipped < 3; skipped++) {
        strsep(&line, " ");
    }
    char *top = strsep(&line, " ");
    char *point = strsep(&line, " ");
    if (!top || !point) {
        return false;
    }
    mount->top = unescape(top);
    mount->point = unescape(point);
    return true;
}

/* What `group` adds to `top`; NULL if it lies elsewhere, as "/../x" does in a cgroup namespace. */
static char *path_below(char *group, const char *top)
{
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(group, top, length) != 0) {
        return NULL;
    }
    char *below = group + length;
    return below[0] == '\0' || (below[0] == '/' && strncmp(below, "/../", 4) != 0) ? below : NULL;
}

static unsigned mount_limit(const char *root, const cgroup_mount *mount)
{
    unsigned limit = UINT_MAX;
    char *group = find_group(root, mount->version);
    char *below = group ? path_below(group, mount->top) : NULL;
    while (below) {
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s%s%s", root, mount->point, below) < PATH_MAX) {
            limit = smaller(limit, group_limit(folder, mount->version));
        }
        char *last_step = strrchr(below, '/');
        if (!last_step) {
            break;
        }
        *last_step = '\0';
    }
    free(group);
    return limit;
}

unsigned tsi_cgroup_cpu_limit(const char *root)
{
    FILE *file = open_in(root, "proc/self/mountinfo");
    if (!file) {
        return UINT_MAX;
    }
    unsigned limit = UINT_MAX;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        cgroup_mount mount;
        if (parse_mount(line, &mount)) {
            limit = smaller(limit, mount_limit(root, &mount));
        }
    }
    free(line);
    fclose(file);
    return limit;
}
