/* The digest that environment variables ask for. There is one for the life of the process. */
#ifndef TSI_DIGEST_ENVIRONMENT_H
#define TSI_DIGEST_ENVIRONMENT_H

#include <ts/status.h>

/* Before a scheduler starts. Records and returns the error if a file cannot be used. */
ts_status tsi_digest_environment_open(void);

/* After a scheduler has stopped: says how many runs have been checked. */
void tsi_digest_environment_report(void);

#endif
