/* The other copies of ts in the process: each program or plug-in that links the archive has one. */
#ifndef TSI_COPIES_H
#define TSI_COPIES_H

#include <stdbool.h>

/* Tells the others whether this copy has a scheduler. The calls alternate, starting with true. */
void tsi_os_announce_scheduler(bool is_running);

/* For a copy that has none itself. */
bool tsi_os_other_copy_has_scheduler(void);

typedef struct tsi_module_name {
    char text[256];
} tsi_module_name;

/* The file name of the library that holds this copy, without its folder. Empty if it is the program. */
tsi_module_name tsi_os_own_library(void);

#endif
