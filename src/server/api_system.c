/* The probes, and /v1/systemstats. */
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/kernel.h"
#include "document/json_put.h"
#include "server/api.h"

#define CPU_SAMPLE (100 * G_TIME_SPAN_MILLISECOND)

void mr_api_liveness(const mr_call *call)
{
}

void mr_api_readiness(const mr_call *call)
{
    mr_runs *runs = &call->server->runs;
    pthread_mutex_lock(&runs->lock);
    if (runs->is_closed)
        mr_web_refuse(call->reply, 503, "The server is stopping.");
    pthread_mutex_unlock(&runs->lock);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? round(1e4 * (double)part / (double)whole) / 100 : 0;
}

static double measure_cpu_percent(void)
{
    enum {
        IDLE = 3,
        WAITING = 4,
        STATES = 8
    };
    uint64_t before[STATES];
    uint64_t after[STATES];
    mr_kernel_numbers("/proc/stat", "cpu ", before, STATES);
    g_usleep(CPU_SAMPLE);
    mr_kernel_numbers("/proc/stat", "cpu ", after, STATES);
    uint64_t busy = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < STATES; i++) {
        uint64_t ticks = after[i] - MIN(before[i], after[i]); /* The waiting count can fall. */
        all += ticks;
        busy += i == IDLE || i == WAITING ? 0 : ticks;
    }
    return percent(busy, all);
}

static void put_cpu(mr_buf *out)
{
    double used = measure_cpu_percent();
    double load = 0;
    getloadavg(&load, 1);
    mr_json_put_open(out, "cpu", '{');
    mr_json_put_number(out, "percent", used);
    mr_json_put_number(out, "used", used);
    mr_json_put_number(out, "available", 100 - used);
    mr_json_put_count(out, "total", 100);
    mr_json_put_number(out, "loadAverage", load);
    mr_buf_put(out, '}');
}

/* A disk may hold back space that is neither used nor available. */
static void put_space(mr_buf *out, const char *key, uint64_t total, uint64_t used,
                      const char *available_key, uint64_t available)
{
    mr_json_put_open(out, key, '{');
    mr_json_put_count(out, "total", total);
    mr_json_put_count(out, available_key, available);
    mr_json_put_count(out, "used", used);
    mr_json_put_number(out, "percent", percent(used, used + available));
    mr_buf_put(out, '}');
}

void mr_api_system_statistics(const mr_call *call)
{
    uint64_t total_kib;
    uint64_t available_kib;
    mr_kernel_numbers("/proc/meminfo", "MemTotal:", &total_kib, 1);
    mr_kernel_numbers("/proc/meminfo", "MemAvailable:", &available_kib, 1);
    struct statvfs disk = {0};
    statvfs(".", &disk);
    struct mallinfo2 heap = mallinfo2();

    mr_buf *out = &call->reply->body;
    mr_buf_put(out, '{');
    put_cpu(out);
    put_space(out, "ram", total_kib << 10, (total_kib - available_kib) << 10, "available",
              available_kib << 10);
    put_space(out, "storage", disk.f_blocks * disk.f_frsize,
              (disk.f_blocks - disk.f_bfree) * disk.f_frsize, "available",
              disk.f_bavail * disk.f_frsize);
    /* The server's own heap, under the name that Lucille's clients look for. */
    put_space(out, "jvm", heap.arena + heap.hblkhd, heap.uordblks + heap.hblkhd, "free",
              heap.fordblks);
    mr_buf_put(out, '}');
}
