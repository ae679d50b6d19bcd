/* The harness's public calls as a Shipping library has them: present, and empty. */
#include <ts/harness.h>

#if !TS_SAFETY_CHECKS

void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    (void)site;
    (void)pointer;
    (void)mode;
}

#endif
