/* The ways a time zone is written. */
#include "stages/parsing/zone_text.h"

#include <glib.h>

#include "millrace/text.h"

enum {
    MAX_ID_LENGTH = 40
};

/* A name stands for a region, whose rules decide the offset. */
static const struct {
    const char *region;
    const char *standard, *summer, *generic;
    const char *full; /* Followed by "Standard Time", "Daylight Time", "Summer Time" or "Time". */
} names[] = {
    {"UTC", NULL, NULL, NULL, "Coordinated Universal"},
    {"UTC", NULL, NULL, NULL, "Greenwich Mean"},
    {"America/New_York", "EST", "EDT", "ET", "Eastern"},
    {"America/Chicago", "CST", "CDT", "CT", "Central"},
    {"America/Denver", "MST", "MDT", "MT", "Mountain"},
    {"America/Los_Angeles", "PST", "PDT", "PT", "Pacific"},
    {"America/Juneau", "AKST", "AKDT", "AKT", "Alaska"},
    {"Pacific/Honolulu", "HST", "HDT", "HAST", "Hawaii-Aleutian"},
    {"America/Halifax", "AST", "ADT", "AT", "Atlantic"},
    {"America/St_Johns", "NST", "NDT", "NT", "Newfoundland"},
    {"America/Argentina/Buenos_Aires", "ART", "ARST", NULL, "Argentina"},
    {"America/Bogota", "COT", "COST", NULL, "Colombia"},
    {"America/Caracas", "VET", NULL, NULL, "Venezuela"},
    {"America/Lima", "PET", "PEST", NULL, "Peru"},
    {"America/Montevideo", "UYT", "UYST", NULL, "Uruguay"},
    {"America/Santiago", "CLT", "CLST", NULL, "Chile"},
    {"America/Sao_Paulo", "BRT", "BRST", NULL, "Brasilia"},
    {"Europe/London", NULL, "BST", NULL, "British"},
    {"Europe/Dublin", NULL, NULL, NULL, "Irish"},
    {"Atlantic/Canary", "WET", "WEST", NULL, "Western European"},
    {"Europe/Paris", "CET", "CEST", NULL, "Central European"},
    {"Europe/Paris", "MET", "MEST", NULL, "Middle Europe"},
    {"Europe/Bucharest", "EET", "EEST", NULL, "Eastern European"},
    {"Europe/Istanbul", "TRT", NULL, NULL, "Turkey"},
    {"Europe/Moscow", "MSK", "MSD", NULL, "Moscow"},
    {"Africa/Lagos", "WAT", NULL, NULL, "West Africa"},
    {"Africa/Maputo", "CAT", NULL, NULL, "Central Africa"},
    {"Africa/Nairobi", "EAT", NULL, NULL, "East Africa"},
    {"Africa/Johannesburg", "SAST", NULL, NULL, "South Africa"},
    {"Asia/Jerusalem", NULL, "IDT", NULL, "Israel"},
    {"Asia/Riyadh", NULL, NULL, NULL, "Arabian"},
    {"Asia/Tehran", "IRST", "IRDT", NULL, "Iran"},
    {"Asia/Dubai", "GST", NULL, NULL, "Gulf"},
    {"Asia/Karachi", "PKT", "PKST", NULL, "Pakistan"},
    {"Asia/Kolkata", "IST", NULL, NULL, "India"},
    {"Asia/Kathmandu", "NPT", NULL, NULL, "Nepal"},
    {"Asia/Dhaka", "BDT", NULL, NULL, "Bangladesh"},
    {"Asia/Bangkok", "ICT", NULL, NULL, "Indochina"},
    {"Asia/Jakarta", "WIB", NULL, NULL, "Western Indonesia"},
    {"Asia/Makassar", "WITA", NULL, NULL, "Central Indonesia"},
    {"Asia/Jayapura", "WIT", NULL, NULL, "Eastern Indonesia"},
    {"Asia/Kuching", "MYT", NULL, NULL, "Malaysia"},
    {"Asia/Singapore", "SGT", NULL, NULL, "Singapore"},
    {"Asia/Manila", "PHT", NULL, NULL, "Philippine"},
    {"Asia/Hong_Kong", "HKT", "HKST", NULL, "Hong Kong"},
    {"Asia/Shanghai", NULL, NULL, NULL, "China"},
    {"Asia/Taipei", NULL, NULL, NULL, "Taipei"},
    {"Asia/Seoul", "KST", "KDT", "KT", "Korean"},
    {"Asia/Tokyo", "JST", "JDT", "JT", "Japan"},
    {"Australia/Perth", "AWST", "AWDT", "AWT", "Australian Western"},
    {"Australia/Adelaide", "ACST", "ACDT", NULL, "Australian Central"},
    {"Australia/Sydney", "AEST", "AEDT", "AET", "Australian Eastern"},
    {"Pacific/Guam", "ChST", NULL, NULL, "Chamorro"},
    {"Pacific/Auckland", "NZST", "NZDT", "NZT", "New Zealand"},
    {"Pacific/Pago_Pago", "SST", NULL, NULL, "Samoa"},
};

static bool read_offset_part(mr_str *text, size_t min_digits, int *value)
{
    size_t digits = 0;
    for (*value = 0; digits < MIN(text->len, 2) && g_ascii_isdigit(text->ptr[digits]); digits++)
        *value = *value * 10 + text->ptr[digits] - '0';
    *text = (mr_str){text->ptr + digits, text->len - digits};
    return digits >= min_digits && *value < 60;
}

bool mr_read_offset(mr_str *text, mr_offset_form form, int32_t *seconds)
{
    mr_str rest = *text;
    bool negative = mr_read_literal(&rest, MR_STR("-"));
    if (!negative && !mr_read_literal(&rest, MR_STR("+")))
        return false;
    int32_t total = 0;
    int parts = 0;
    for (int32_t unit = 3600; parts < form.max_parts; parts++, unit /= 60) {
        mr_str ahead = rest;
        int value;
        if ((parts > 0 && form.colons && !mr_read_literal(&ahead, MR_STR(":"))) ||
            !read_offset_part(&ahead, parts == 0 && form.short_hours ? 1 : 2, &value))
            break;
        total += value * unit;
        rest = ahead;
    }
    if (parts < form.min_parts)
        return false;
    *seconds = negative ? -total : total;
    *text = rest;
    return true;
}

static bool read_greenwich(mr_str *text)
{
    return mr_read_literal(text, MR_STR("UTC")) || mr_read_literal(text, MR_STR("UT")) ||
           mr_read_literal(text, MR_STR("GMT0")) || mr_read_literal(text, MR_STR("GMT"));
}

static bool read_any_offset(mr_str *text, int32_t *seconds)
{
    static const mr_offset_form forms[] = {{2, 3, true, true}, {1, 3, false, true}};
    return mr_read_offset(text, forms[0], seconds) || mr_read_offset(text, forms[1], seconds);
}

/* Whether a word that runs up to `text` ends there. */
static bool ends_word(mr_str text)
{
    return text.len == 0 || !g_ascii_isalpha(text.ptr[0]);
}

/* Takes the longest id that fits. */
static bool read_region(mr_zones *zones, mr_str *text, mr_zone *zone)
{
    for (size_t length = MIN(text->len, MAX_ID_LENGTH); length > 0; length--) {
        mr_str rest = {text->ptr + length, text->len - length};
        zone->region = ends_word(rest) ? mr_zones_find(zones, (mr_str){text->ptr, length}) : NULL;
        if (zone->region) {
            *text = rest;
            return true;
        }
    }
    return false;
}

bool mr_read_zone_id(mr_zones *zones, mr_str *text, mr_zone *zone)
{
    *zone = (mr_zone){0};
    if (read_greenwich(text)) {
        read_any_offset(text, &zone->offset);
        return true;
    }
    return mr_read_offset(text, (mr_offset_form){2, 3, true}, &zone->offset) ||
           read_region(zones, text, zone) || mr_read_literal(text, MR_STR("Z"));
}

static bool read_word(mr_str *text, const char *word)
{
    mr_str rest = *text;
    if (!word || !mr_read_literal(&rest, mr_str_from(word)) || !ends_word(rest))
        return false;
    *text = rest;
    return true;
}

static bool read_short_name(mr_str *text, size_t row, bool *is_standard)
{
    *is_standard = read_word(text, names[row].standard) || read_word(text, names[row].generic);
    return *is_standard || read_word(text, names[row].summer);
}

static bool read_full_name(mr_str *text, size_t row, bool *is_standard)
{
    if (!read_word(text, names[row].full))
        return false;
    *is_standard = read_word(text, " Standard Time") || read_word(text, " Time");
    return *is_standard || read_word(text, " Daylight Time") || read_word(text, " Summer Time");
}

bool mr_read_zone_name(mr_zones *zones, mr_str *text, bool full, mr_zone *zone)
{
    for (size_t row = 0; row < MR_COUNT(names); row++) {
        mr_str rest = *text;
        if ((full ? read_full_name : read_short_name)(&rest, row, &zone->is_standard)) {
            zone->region = mr_zones_find(zones, mr_str_from(names[row].region));
            *text = rest;
            return zone->region != NULL;
        }
    }
    return mr_read_zone_id(zones, text, zone);
}

mr_status mr_zone_parse(mr_zones *zones, mr_str id, mr_zone *zone, mr_error *err)
{
    *zone = (mr_zone){0};
    mr_str rest = id;
    if (!mr_read_literal(&rest, MR_STR("Z"))) {
        read_greenwich(&rest);
        read_any_offset(&rest, &zone->offset);
    }
    if (id.len > 0 && rest.len == 0 && abs(zone->offset) <= MR_MAX_ZONE_OFFSET)
        return MR_OK;
    MR_TRY(mr_zones_load(zones, err));
    zone->region = mr_zones_find(zones, id);
    if (!zone->region)
        return mr_fail(err, MR_ERR_CONFIG,
                       "unknown time zone '%s'; give one such as Europe/Paris, UTC or +02:00",
                       mr_text_excerpt(id).text);
    return MR_OK;
}
