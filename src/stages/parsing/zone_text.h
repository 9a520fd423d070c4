/* Reading offsets, zone ids and zone names. */
#ifndef MR_STAGES_ZONE_TEXT_H
#define MR_STAGES_ZONE_TEXT_H

#include "base/time_zone.h"

/* Each reader takes what it recognises off the front of `*text`, or returns false. */

static inline bool mr_read_literal(mr_str *text, mr_str literal)
{
    if (!mr_str_starts_with(*text, literal))
        return false;
    *text = (mr_str){text->ptr + literal.len, text->len - literal.len};
    return true;
}

/* A sign and hours, then minutes and seconds of two digits each. */
typedef struct {
    uint8_t min_parts, max_parts;
    bool colons;
    bool short_hours; /* One digit will do. */
} mr_offset_form;

bool mr_read_offset(mr_str *text, mr_offset_form form, int32_t *seconds);
/* `Europe/Paris`, `Z`, `+02:00`, `UTC` or `GMT+02:00`. */
bool mr_read_zone_id(mr_zones *zones, mr_str *text, mr_zone *zone);
/* An id, or a name: `PST` or, in `full`, `Pacific Standard Time`. */
bool mr_read_zone_name(mr_zones *zones, mr_str *text, bool full, mr_zone *zone);

/* A whole id, whose offset may also be as loose as `GMT+2` or `-0330`. Fails with MR_ERR_CONFIG. */
mr_status mr_zone_parse(mr_zones *zones, mr_str id, mr_zone *zone, mr_error *err);

#endif
