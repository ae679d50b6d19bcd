/* Which cache lines and locks the cores have waited for. */
#include "machine/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLOTS = 1 << 18, LISTED = 10 };

typedef struct spot {
    uintptr_t key;
    heat heat;
} spot;

typedef struct table {
    size_t count;
    spot slots[SLOTS];
} table;

static table lines, writers, locks;
static bool is_measuring;
static picoseconds began, measured, spent[PASTIMES];

void hot_note(pastime what, picoseconds time) { spent[what] += is_measuring ? time : 0; }

void hot_begin(void)
{
    is_measuring = settings.hot;
    began = running->now;
}

void hot_end(void)
{
    is_measuring = false;
    measured += running->now - began;
}

static heat *find(table *self, uintptr_t key)
{
    if (!is_measuring || !key) {
        return NULL;
    }
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    while (self->slots[slot % SLOTS].key && self->slots[slot % SLOTS].key != key) {
        slot++;
    }
    spot *found = &self->slots[slot % SLOTS];
    if (!found->key && ++self->count > SLOTS / 2) {
        fail("too many lines change hands to list them");
    }
    found->key = key;
    return &found->heat;
}

heat *hot_line(uintptr_t address) { return find(&lines, address); }
heat *hot_writer(uintptr_t code) { return find(&writers, code); }
heat *hot_lock(uintptr_t address) { return find(&locks, address); }

/* Prints the innermost two of the calls that are inlined at a return address. */
static void print_code(uintptr_t code)
{
    char command[128], function[256], place[1024];
    snprintf(command, sizeof command, "addr2line -fise /proc/%d/exe %#zx", (int)getpid(), (size_t)code - 1);
    FILE *frames = popen(command, "r");
    for (int depth = 0; frames && depth < 2 && fscanf(frames, "%255s %1023[^ \n]%*[^\n]", function, place) == 2;
         depth++) {
        printf("%s%s (%s)", depth ? " in " : "", function, place);
    }
    if (!frames || pclose(frames) != 0) {
        printf(" at %#zx", (size_t)code);
    }
    putchar('\n');
}

static int compare(picoseconds a, picoseconds b) { return (a < b) - (a > b); }
static int by_waits(const void *a, const void *b)
{
    return compare(((const spot *)a)->heat.waited, ((const spot *)b)->heat.waited);
}

static int by_queue(const void *a, const void *b)
{
    return compare(((const spot *)a)->heat.busy, ((const spot *)b)->heat.busy);
}

static void list(table *self, const char *title, int (*order)(const void *a, const void *b))
{
    qsort(self->slots, SLOTS, sizeof *self->slots, order);
    if (self->count == 0) {
        printf("\n%s: none\n", title);
        return;
    }
    printf("\n%s\n%10s %7s %7s\n", title, "count", "waited", order == by_queue ? "busy" : "");
    for (const spot *at = self->slots; at < self->slots + LISTED && at->heat.count > 0; at++) {
        printf("%10llu %6.1f%% ", (unsigned long long)at->heat.count,
               100.0 * (double)at->heat.waited / (double)measured / settings.cores);
        if (order == by_queue) {
            printf("%6.1f%%  ", 100.0 * (double)at->heat.busy / (double)measured);
        } else {
            printf("%9s", "");
        }
        print_code(at->heat.code);
    }
}

void hot_report(void)
{
    static const char *const names[PASTIMES] = {"in bodies", "pausing in spins", "waking others", "being woken"};
    printf("\nOf the cores' time");
    double rest = 100;
    for (size_t i = 0; i < PASTIMES; i++) {
        rest -= 100.0 * (double)spent[i] / (double)measured / settings.cores;
        printf("%s %.1f%% %s", i ? "," : ":", 100.0 * (double)spent[i] / (double)measured / settings.cores, names[i]);
    }
    printf(", and %.1f%% in ts's own code or asleep\n", rest);
    list(&lines, "The busiest cache lines, and what last wrote each", by_queue);
    list(&writers, "The writes whose lines were waited for longest, over all lines", by_waits);
    list(&locks, "The locks that were waited for longest, and who last waited", by_waits);
}
