/* Date and time functions. */
#include "formats/jsonata/library/pictures.h"

#define ISO_PICTURE "[Y0001]-[M01]-[D01]T[H01]:[m01]:[s01].[f001][Z01:01t]"
#define LATEST_MILLIS 8.64e15 /* JavaScript's. */

int64_t jn_now(jn_run *run)
{
    if (!run->now)
        run->now = g_get_real_time() / 1000;
    return run->now;
}

static jn_value format(jn_run *run, int64_t millis, jn_value picture, jn_value zone)
{
    int64_t offset = 0;
    if (zone && !jn_parse_offset(jn_text(run, zone), &offset))
        jn_fail(run, "D3134", "a time zone must be like \"-0500\", not %s", jn_describe(run, zone));
    mr_str text = picture ? jn_text(run, picture) : MR_STR(ISO_PICTURE);
    return jn_format_date(run, millis, offset, jn_read_date_picture(run, text));
}

static jn_value fn_now(jn_run *run, const jn_call *call)
{
    return format(run, jn_now(run), call->args[0], call->args[1]);
}

static jn_value fn_millis(jn_run *run, const jn_call *call)
{
    return mr_value_int(run->arena, jn_now(run));
}

static jn_value fn_from_millis(jn_run *run, const jn_call *call)
{
    if (fabs(jn_finite(run, call->args[0])) > LATEST_MILLIS)
        jn_fail(run, "D1001", "%s is out of the range of dates", jn_describe(run, call->args[0]));
    return format(run, jn_whole(call->args[0]), call->args[1], call->args[2]);
}

static jn_value fn_to_millis(jn_run *run, const jn_call *call)
{
    mr_str text = jn_text(run, call->args[0]);
    int64_t millis;
    if (call->args[1]) {
        jn_date_picture picture = jn_read_date_picture(run, jn_text(run, call->args[1]));
        return jn_parse_date(run, text, picture, &millis) ? mr_value_int(run->arena, millis) : NULL;
    }
    if (!jn_parse_iso_date(text, &millis))
        jn_fail(run, "D3110", "%s is not an ISO 8601 timestamp", jn_describe(run, call->args[0]));
    return mr_value_int(run->arena, millis);
}

const jn_builtin jn_date_functions[] = {
    {"now", "<s?s?>", fn_now, .takes_nothing = true},
    {"millis", "<>", fn_millis, .takes_nothing = true},
    {"fromMillis", "<n-s?s?>", fn_from_millis},
    {"toMillis", "<s-s?>", fn_to_millis},
    {0},
};
