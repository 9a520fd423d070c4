/* The regions of the system's time zone database, through GLib. */
#include "base/time_zone.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_ID_LENGTH = 63,
    SPAN_BITS = 19, /* A span is about six days. */
    CACHED_SPANS = 8192,
};

/* GLib searches a zone's transitions one by one, so spans of time that hold none are cached. */
typedef struct {
    GTimeZone *rules;
    _Atomic uint64_t spans[CACHED_SPANS]; /* A span's number, 1, and its offset. */
} loaded_region;

struct mr_region {
    const char *id; /* NULL for the system's zone. */
    loaded_region *_Atomic loaded;
};

struct mr_zones {
    char *index;
    GHashTable *regions;
    mr_region system;
};

static void unload(mr_region *region)
{
    if (region->loaded)
        g_time_zone_unref(region->loaded->rules);
    g_free(region->loaded);
}

static void free_region(void *region)
{
    unload(region);
    g_free(region);
}

mr_zones *mr_zones_new(void)
{
    mr_zones *zones = g_new0(mr_zones, 1);
    zones->regions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_region);
    return zones;
}

void mr_zones_free(void *object)
{
    mr_zones *zones = object;
    g_hash_table_destroy(zones->regions);
    unload(&zones->system);
    g_free(zones->index);
    g_free(zones);
}

/* GLib would take any path or POSIX rule as an id, so ids are checked against the database's own
   list, whose lines of interest are "Z <id> ..." and "L <target> <id>". */
mr_status mr_zones_load(mr_zones *zones, mr_error *err)
{
    if (zones->index)
        return MR_OK;
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path =
        g_build_filename(folder ? folder : "/usr/share/zoneinfo", "tzdata.zi", NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &zones->index, NULL, &error))
        return mr_fail(err, MR_ERR_CONFIG, "time zones need the tzdata package: %s",
                       error->message);

    char *rest = zones->index;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!g_str_has_prefix(line, "Z ") && !g_str_has_prefix(line, "L "))
            continue;
        char *words = line[0] == 'Z' ? line + 2 : strrchr(line, ' ') + 1;
        mr_region *region = g_new0(mr_region, 1);
        region->id = strsep(&words, " ");
        g_hash_table_insert(zones->regions, (void *)region->id, region);
    }
    return MR_OK;
}

/* It stays unloaded if its file cannot be read. */
static MR_NOINLINE void load(mr_region *region)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    GTimeZone *rules = region->loaded ? NULL
                       : region->id   ? g_time_zone_new_identifier(region->id)
                                      : g_time_zone_new_local();
    if (rules) {
        loaded_region *loaded = g_new0(loaded_region, 1);
        loaded->rules = rules;
        region->loaded = loaded;
    }
    pthread_mutex_unlock(&lock);
}

mr_region *mr_zones_find(mr_zones *zones, mr_str id)
{
    char key[MAX_ID_LENGTH + 1];
    if (id.len > MAX_ID_LENGTH)
        return NULL;
    *(char *)mempcpy(key, id.ptr, id.len) = '\0';
    mr_region *region = g_hash_table_lookup(zones->regions, key);
    if (region && !region->loaded)
        load(region);
    return region && region->loaded ? region : NULL;
}

/* Read now, since GLib would give UTC if the run later had no file descriptor to spare. */
mr_region *mr_zones_system(mr_zones *zones)
{
    load(&zones->system);
    return &zones->system;
}

static int interval_at(GTimeZone *rules, int64_t instant)
{
    return g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, instant);
}

/* GLib misreads Ireland's rule for the years after 2037, whose "summer time" is GMT in winter. */
static int32_t offset_in(GTimeZone *rules, int interval)
{
    bool is_gmt = strcmp(g_time_zone_get_abbreviation(rules, interval), "GMT") == 0;
    return is_gmt && g_time_zone_is_dst(rules, interval) ? 0
                                                         : g_time_zone_get_offset(rules, interval);
}

static int32_t offset_at(GTimeZone *rules, int64_t instant)
{
    return offset_in(rules, interval_at(rules, instant));
}

static int32_t offset_near_transition(GTimeZone *rules, int64_t local, bool prefer_later)
{
    int32_t before = offset_at(rules, local - MR_SECONDS_PER_DAY);
    int32_t after = offset_at(rules, local + MR_SECONDS_PER_DAY);
    bool fits_before = offset_at(rules, local - before) == before;
    bool fits_after = offset_at(rules, local - after) == after;
    return fits_after && (prefer_later || !fits_before) ? after : before;
}

/* GLib applies a zone's rules up to the year 2999. The calendar repeats every 400 years, and no
   zone has a transition before 1800. */
static int64_t equivalent_time(int64_t local)
{
    const int64_t cycle = 146097LL * MR_SECONDS_PER_DAY;
    if (local >= 2 * cycle)
        return cycle + local % cycle;
    return MAX(local, -cycle);
}

static int32_t offset_of(mr_zone zone, int64_t local)
{
    loaded_region *region = zone.region->loaded;
    int64_t span = local >> SPAN_BITS;
    uint64_t tag = (uint64_t)span << 1 | 1;
    _Atomic uint64_t *entry = &region->spans[(uint64_t)span % CACHED_SPANS];
    uint64_t cached = atomic_load_explicit(entry, memory_order_relaxed);
    if (cached >> 32 == (uint32_t)tag)
        return (int32_t)(uint32_t)cached;

    int64_t start = span * (1 << SPAN_BITS);
    int interval = interval_at(region->rules, start - MR_SECONDS_PER_DAY);
    if (interval != interval_at(region->rules, start + (1 << SPAN_BITS) + MR_SECONDS_PER_DAY))
        return offset_near_transition(region->rules, local, zone.is_standard);
    int32_t offset = offset_in(region->rules, interval);
    atomic_store_explicit(entry, tag << 32 | (uint32_t)offset, memory_order_relaxed);
    return offset;
}

int64_t mr_zone_to_instant(mr_zone zone, int64_t local)
{
    return local - (zone.region ? offset_of(zone, equivalent_time(local)) : zone.offset);
}
