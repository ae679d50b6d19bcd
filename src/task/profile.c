/* Calling the hooks of an outside profiler. An access is part of its caller, and is passed over. */
#include "task/body.h"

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
    hook(&profiled, tsi_scheduler_settings.config.profiler->user);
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
