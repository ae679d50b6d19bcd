/* TS_ENSURE. C gives an expression no static of its own, so the sites that have failed are kept here,
 * as hashes of their text: a site's string may be unloaded with its library, or have many copies. */
#include "base/hash.h"
#include "base/report.h"
#include "task/body.h"

enum { BUCKETS = 256 };

typedef struct known_site {
    struct known_site *next;
    uint64_t hash;
} known_site;

static tsi_atomic failures;
static tsi_outlet outlet;
static tsi_lock lock;
static known_site *buckets[BUCKETS];
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(buckets);

static bool is_first_failure(ts_site site, const char *expression)
{
    const uint64_t hash = tsi_hash_text(tsi_hash_text(TSI_HASH_OF_NO_TEXT, site), expression);
    tsi_lock_acquire(&lock);
    known_site **link = &buckets[hash % BUCKETS];
    while (*link && (*link)->hash != hash) {
        link = &(*link)->next;
    }
    const bool first = !*link;
    if (first) {
        *link = tsi_os_allocate(sizeof **link, _Alignof(known_site));
        if (*link) {
            **link = (known_site){.hash = hash};
        }
    }
    tsi_lock_release(&lock);
    return first;
}

bool ts_ensure_failed_at(ts_site site, const char *expression, const char *message)
{
    site = site ? site : "an unknown site";
    expression = expression ? expression : "";
    tsi_add(&failures, 1);
    if (is_first_failure(site, expression)) {
        tsi_ambient ambient;
        tsi_ambient_save(&ambient);
        char buffer[TSI_MESSAGE_SIZE];
        tsi_report report = tsi_report_in(buffer, sizeof buffer);
        tsi_report_add(&report, "ts: ensure failed: %s\n  %s at %s, in %s\n", message ? message : "", expression, site,
                       tsi_body_label(tsi_body_current(tsi_thread_self())).text);
        tsi_os_stack stack;
        tsi_os_capture_stack(&stack);
        tsi_report_deliver(&report, &stack, &outlet);
        tsi_ambient_restore(&ambient);
    }
    return false;
}

void tsi_on_false_identity(ts_site site)
{
    ts_ensure_failed_at(site, "combine(value, value) == value",
                        "the value given to ts_parallel_reduce is no identity, so every block counts it again. Start "
                        "from the identity, and add the starting total afterwards");
}

void tsi_on_pointer_in_copy(ts_site site)
{
    ts_ensure_failed_at(site, "the replicas are equal",
                        "a Versioned with keep_previous seems to point to memory of its own, which its replicas would "
                        "share. Give it `copy`; or, if its bytes are all of it, TS_RESYNC_COPY");
}

size_t ts_ensure_failure_count(void) { return tsi_load(&failures); }

void ts_set_ensure_handler(ts_report_fn handler, void *user) { tsi_outlet_set(&outlet, handler, user); }
