/* Relacy, for C. Everything but model_search is for the threads of an execution. */
#ifndef MODEL_CHECKER_H
#define MODEL_CHECKER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MODEL_THREADS = 8 };

typedef enum model_ordering { MODEL_RELAXED, MODEL_ACQUIRE, MODEL_RELEASE, MODEL_UPDATE, MODEL_FENCE } model_ordering;

typedef struct model_site {
    const char *file;
    int line;
    model_ordering ordering;
} model_site;

/* ---- Searching ---- */

typedef struct model_search_plan {
    void (*execute)(void);                /* the first thread of each execution */
    bool (*is_weakened)(model_site site); /* such an operation is relaxed, and such a fence left out */
    unsigned long executions;             /* random ones; 0: all of them, up to `preemptions` in each */
    unsigned preemptions;
    bool print_history; /* of an execution that fails */
} model_search_plan;

typedef struct model_verdict {
    const char *failure; /* NULL if every execution passed; good until the next search */
    unsigned long executions;
} model_verdict;

model_verdict model_search(const model_search_plan *given);

/* Ends the execution, and the search. */
__attribute__((noreturn)) void model_fail(const char *cause);

/* A number below `count`. The search tries them all. */
unsigned model_choose(unsigned count);

/* ---- Threads ---- */

typedef struct model_thread model_thread;

model_thread *model_start(void *(*main)(void *arg), void *arg);
void model_join(model_thread *thread);
unsigned model_thread_index(void);
void model_yield(void);

/* A futex that orders no memory. True if it timed out. */
bool model_park(const unsigned *word, unsigned expected, bool timed);
void model_unpark(const unsigned *word, unsigned count);

/* ---- Atomic words, of 4 or 8 bytes. A plain write initialises one afresh ---- */

size_t model_load(const void *word, size_t size, model_site site);
void model_store(void *word, size_t size, size_t value, model_site site);
size_t model_add(void *word, size_t size, size_t amount, model_site site);
bool model_cas(void *word, size_t size, size_t expected, size_t desired, model_site site);
void model_fence(model_site site);

/* ---- Plain memory. `code` is the address that a report names ---- */

void model_access(const void *memory, size_t size, bool write, const void *code);

/* Freeing counts as a write, and any use of freed memory fails. */
void model_set_freed(const void *memory, size_t size, bool freed, const void *code);

#ifdef __cplusplus
}
#endif

#endif
