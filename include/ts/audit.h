/* Audit checks every load and store of a target that links ts::audit, and needs nothing from this
 * header to do so. That target is compiled with TS_AUDIT defined. */
#ifndef TS_AUDIT_H
#define TS_AUDIT_H

#include <stdio.h>
#include <ts/graph.h>

TS_BEGIN_DECLS

/* Writes a line for each use that a node declared and has touched in none of its runs, and for each
 * write that it has only read. Stores their number in *count, unless that is NULL. Only audited code
 * counts as touching; nodes that have not run, and objects of size 0, are left out.
 *
 * Call it between runs; it never waits. TS_INVALID during a run and in a program that is not
 * audited, and TS_SYSTEM_ERROR if the write fails. */
TS_API ts_status ts_audit_write_unused(const ts_graph *graph, FILE *stream, size_t *count);

/* For a graph that is compiled with `learn_uses`: writes C that declares objects of size 0 for the memory that its
 * nodes have shared so far, and a macro with each node's uses. Comments say what each object stands for, and predict
 * the speed-up. An edit of the graph, or compiling it without the option, discards what has been learned.
 *
 * Call it between runs; it never waits. TS_INVALID during a run and for any other graph, and TS_SYSTEM_ERROR if the
 * write fails. */
TS_API ts_status ts_audit_write_learned(const ts_graph *graph, FILE *stream);

/* Audit passes over all that the calling body touches between these, also in what it calls, its accesses and its
 * blocking loops. Pairs nest, and one that is left open ends with the body. They are in every build. */
TS_API void ts_audit_exempt_begin(void);
TS_API void ts_audit_exempt_end(void);

TS_END_DECLS

/* Before a function: audit passes over its own loads and stores, but not those of what it calls. */
#if !defined(TS_AUDIT)
#define TS_NO_AUDIT
#elif defined(__clang__)
/* Without `used`, Clang moves a static function's loads into its callers. */
#define TS_NO_AUDIT __attribute__((disable_sanitizer_instrumentation, noinline, used))
#else
#define TS_NO_AUDIT __attribute__((no_sanitize("thread"), noipa))
#endif

#endif
