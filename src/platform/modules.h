/* The modules of a POSIX process, and how the copies of ts in them reach each other with no exported symbol. */
#ifndef TSI_MODULES_H
#define TSI_MODULES_H

#include "platform/atomic.h"

enum { TSI_FAULT_SIGNALS = 2 };

/* The handler that a copy passes a signal on to, and its sa_flags: see overflow_posix.c. */
typedef struct tsi_chain_link {
    tsi_atomic function;
    tsi_atomic flags;
    bool is_in_chain; /* the copy's own handler is */
} tsi_chain_link;

/* Other versions and flavours of ts use this too. If it changes, so must its mark in modules_posix.c. */
typedef struct tsi_copy {
    tsi_atomic scheduled_process; /* the id of the one in which its scheduler runs, which a forked child is not; or 0 */
    tsi_chain_link links[TSI_FAULT_SIGNALS];
} tsi_copy;

extern tsi_copy tsi_this_copy;

typedef struct tsi_module {
    const char *library; /* its path; NULL for the program */
    tsi_copy *copy;      /* NULL if it has none */
} tsi_module;

/* Embed it to give `visit` its data. That must not call the loader. */
typedef struct tsi_module_visitor {
    void (*visit)(struct tsi_module_visitor *visitor, const tsi_module *module);
} tsi_module_visitor;

/* Where the loader can unmap a copy of ts, it holds a lock throughout this. No module goes meanwhile, and the visits
 * of two threads do not overlap. (musl unloads nothing, and Apple's loader nothing that has thread-locals.) */
void tsi_each_module(tsi_module_visitor *visitor);

/* The path of the library that holds this copy; NULL if it is the program. */
const char *tsi_own_library_path(void);

#endif
