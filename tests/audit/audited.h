/* What the audit tests share. None of them calls a TS_CHECK macro. */
#ifndef TESTS_AUDITED_H
#define TESTS_AUDITED_H

#include "support/test.h"

#include <ts/audit.h>

/* The report must name this line. */
#if REPORTS_HAVE_LINES
#define HERE(statement) (test_expect_in_report(strrchr(TS_SITE, '/')), (void)(statement))
#else
#define HERE(statement) ((void)(statement))
#endif

static inline ts_guarded *named_object(const char *name, size_t size)
{
    return ts_guarded_create(size, &(ts_guarded_options){.name = name});
}

/* The object's value, as a pointer that has outlived its grant. */
static inline void *escaped(ts_guarded *object)
{
    void *value = ts_guard_write(object);
    ts_guard_end();
    return value;
}

#endif
