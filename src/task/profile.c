/* Calling the hooks of an outside profiler. An access is part of its caller, and is passed over. */
#include "task/body.h"

#if TS_SAFETY_CHECKS
/* Work that a hook waits for would call the hook again, without end. */
static TSI_NOINLINE void note_hook(bool is_entered, const tsi_body *body)
{
    static TSI_THREAD_LOCAL bool is_inside;
    if (is_entered && is_inside) {
        tsi_fatal("a profiler's hook waits in ts, and so is called again, for %s\n"
                  "  fix: only record in the hook, and process the records elsewhere",
                  tsi_body_label(body).text);
    }
    is_inside = is_entered;
}
#endif

static void tell(ts_profiler_body_fn hook, const tsi_body *body)
{
    if (!hook || body->kind == TSI_BODY_ACCESS) {
        return;
    }
    const ts_profiler_body profiled = {
        .kind = body->kind == TSI_BODY_NODE    ? TS_PROFILER_NODE
                : body->kind == TSI_BODY_CHUNK ? TS_PROFILER_LOOP
                                               : TS_PROFILER_TASK,
        .name = body->name && *body->name ? body->name : NULL,
        .site = body->site,
        .id = (uintptr_t)body,
    };
    tsi_ambient ambient;
    tsi_ambient_save(&ambient);
    TSI_HOOK(note_hook(true, body));
    hook(&profiled, tsi_scheduler_settings.config.profiler->user);
    TSI_HOOK(note_hook(false, body));
    tsi_ambient_restore(&ambient);
}

void tsi_profile_begin(const tsi_body *body) { tell(tsi_scheduler_settings.config.profiler->body_begin, body); }

void tsi_profile_end(const tsi_body *body) { tell(tsi_scheduler_settings.config.profiler->body_end, body); }

void tsi_profile_suspend(const tsi_body *body)
{
    for (; body; body = body->outer) {
        tell(tsi_scheduler_settings.config.profiler->body_suspend, body);
    }
}

/* Outermost first. Each level takes far less stack here than its body does. */
void tsi_profile_resume(const tsi_body *body)
{
    if (body) {
        tsi_profile_resume(body->outer);
        tell(tsi_scheduler_settings.config.profiler->body_resume, body);
    }
}
