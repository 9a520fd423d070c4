#include "stages/ai/rate_limit.h"

#include <glib.h>
#include <math.h>

#define LONGEST_WAIT (24 * 3600e3)

/* Negative when it is absent. Azure sends -1 for a limit that it does not know. */
static double number_in(const mr_http_reply *reply, const char *name)
{
    const char *text = mr_http_header(reply, name).ptr;
    return text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : -1;
}

/* Go's form, such as "12ms" or "6m0.5s". A bare number is seconds. */
static double milliseconds_of(const char *text)
{
    double total = 0;
    while (text && g_ascii_isdigit(*text)) {
        char *unit;
        double amount = g_ascii_strtod(text, &unit);
        total += amount * (g_str_has_prefix(unit, "ms") ? 1
                           : *unit == 'h'               ? 3600e3
                           : *unit == 'm'               ? 60e3
                                                        : 1e3);
        text = unit + strspn(unit, "hms");
    }
    return total;
}

/* An allowance refills evenly, and `reset` is the time until it is full. */
static double wait_for(const mr_http_reply *reply, const char *kind, double needed)
{
    char name[48];
    g_snprintf(name, sizeof name, "x-ratelimit-limit-%s", kind);
    double limit = number_in(reply, name);
    g_snprintf(name, sizeof name, "x-ratelimit-remaining-%s", kind);
    double remaining = number_in(reply, name);
    g_snprintf(name, sizeof name, "x-ratelimit-reset-%s", kind);
    double reset = milliseconds_of(mr_http_header(reply, name).ptr);
    if (remaining < 0 || remaining >= needed)
        return 0;
    return limit > needed ? reset * (needed - remaining) / (limit - remaining) : reset;
}

static int64_t bounded(double milliseconds)
{
    return (int64_t)ceil(fmin(fmax(milliseconds, 0), LONGEST_WAIT));
}

int64_t mr_rate_limit_wait(const mr_http_reply *reply, size_t tokens)
{
    return bounded(fmax(wait_for(reply, "requests", 1), wait_for(reply, "tokens", (double)tokens)));
}

int64_t mr_rate_limit_retry_after(const mr_http_reply *reply)
{
    return bounded(number_in(reply, "retry-after-ms"));
}
