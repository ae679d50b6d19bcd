/* Sites that outlive the call that they came with. A plug-in's string literals go when it is unloaded. */
#ifndef TSI_SITE_H
#define TSI_SITE_H

#include "platform/compiler.h"
#include "platform/image.h"

#include <stdbool.h>
#include <ts/status.h>

enum { TSI_SITE_ROOM = 4 << 20 };
extern char tsi_site_room[TSI_SITE_ROOM];

static inline bool tsi_site_is_copy(ts_site site) { return (uintptr_t)site - (uintptr_t)tsi_site_room < TSI_SITE_ROOM; }

static inline bool tsi_site_lasts(ts_site site)
{
    return TSI_LIKELY((uintptr_t)site - tsi_lasting_image.begin < tsi_lasting_image.size) || tsi_site_is_copy(site);
}

/* Whether ts_site_of_ made it. */
bool tsi_site_is_from_cxx(ts_site site);

/* The one copy of that text. NULL gives NULL. */
ts_site tsi_site_copy(ts_site site);

/* The same text, good for as long as ts is loaded. Whatever stores a site takes it through here. */
static inline ts_site tsi_site_keep(ts_site site)
{
    return TSI_LIKELY(tsi_site_lasts(site)) ? site : tsi_site_copy(site);
}

#endif
