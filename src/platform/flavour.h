/* Whether this build of ts suits the program that it is in. */
#ifndef TSI_FLAVOUR_H
#define TSI_FLAVOUR_H

/* "thread" or "memory" if the process runs that sanitizer and ts was built without it; otherwise NULL.
 * export.h has the linker refuse most such programs, but not one whose sanitized files include nothing of ts. */
const char *tsi_missing_sanitizer(void);

#endif
