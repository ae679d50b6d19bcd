/* What C's streams lack for replacing a file safely. Both calls return 0, or an errno value. */
#ifndef TSI_FILE_H
#define TSI_FILE_H

#include <stdio.h>

/* Waits until what has been flushed is on the disk. */
int tsi_os_file_sync(FILE *file);

/* Renames a file in one step, over a regular file if there is one. Anything else at `to` is refused. */
int tsi_os_file_replace(const char *from, const char *to);

#endif
