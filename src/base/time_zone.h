/* Time zones: naming one, and turning its local times into instants. */
#ifndef MR_BASE_TIME_ZONE_H
#define MR_BASE_TIME_ZONE_H

#include "millrace/base.h"

enum {
    MR_SECONDS_PER_DAY = 86400,
    MR_MAX_ZONE_OFFSET = 18 * 3600,
};

/* The system's database of regions, which threads may share. It is read as far as it is used. */
typedef struct mr_zones mr_zones;
typedef struct mr_region mr_region;

typedef struct {
    mr_region *region; /* NULL for a fixed offset. */
    int32_t offset;    /* Seconds east of Greenwich. */
    bool is_standard;  /* Named as standard time: a local time that occurs twice is the later. */
} mr_zone;

mr_zones *mr_zones_new(void);
/* Takes `void *` to suit mr_setup_defer. */
void mr_zones_free(void *zones);
/* Reads the list of regions, before threads share `zones`. Fails with MR_ERR_CONFIG. */
mr_status mr_zones_load(mr_zones *zones, mr_error *err);
/* NULL unless the list is loaded and has exactly this id, and the region's file can be read. */
mr_region *mr_zones_find(mr_zones *zones, mr_str id);
mr_region *mr_zones_system(mr_zones *zones);

/* `local` counts seconds as if the zone were UTC. A time in a gap moves forward by the gap's
   length, and one that occurs twice is the earlier. */
int64_t mr_zone_to_instant(mr_zone zone, int64_t local);

#endif
