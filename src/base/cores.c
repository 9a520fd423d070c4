/* How many cores there are to work with. */
#include <glib.h>
#include <math.h>
#include <sched.h>

#include "millrace/base.h"

/* The file holds "QUOTA PERIOD", or "max PERIOD" for no limit. */
static double container_quota(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/sys/fs/cgroup/cpu.max", &text, NULL, NULL))
        return INFINITY;
    char *rest;
    double quota = g_ascii_strtod(text, &rest);
    double period = g_ascii_strtod(rest, NULL);
    return quota > 0 && period > 0 ? ceil(quota / period) : INFINITY;
}

int mr_usable_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : (int)g_get_num_processors();
    return (int)fmin(cores, container_quota());
}
