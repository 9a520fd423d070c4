#include "engine/observe/gauges.h"

#include "base/clock.h"

/* Twenty of the watcher's samples. */
#define LEAST_TO_JUDGE (100 * MR_MILLISECOND)

mr_gauges *mr_gauges_new(const mr_pipeline_plan *pipeline, size_t workers, size_t segment_count)
{
    mr_gauges *gauges = g_new(mr_gauges, 1);
    *gauges = (mr_gauges){pipeline, workers, g_new0(mr_stage_stats, pipeline->stage_count),
                          g_new0(mr_segment_gauge, segment_count), segment_count};
    return gauges;
}

void mr_gauges_free(void *gauges)
{
    g_free(((mr_gauges *)gauges)->stages);
    g_free(((mr_gauges *)gauges)->segments);
    g_free(gauges);
}

/* Whatever takes most of the workers' time. Outside stages, those of the first segment parse the
   source's records, and the others only write documents for the backend. */
static mr_bottleneck blame_within(const mr_gauges *gauges, const mr_segment_gauge *segment)
{
    int64_t in_stages = 0;
    int64_t most = 0;
    const mr_stage_plan *slowest = NULL;
    for (size_t i = segment->first_stage; i < segment->end_stage; i++) {
        int64_t spent = gauges->stages[i].nanoseconds;
        in_stages += spent;
        if (!slowest || spent > most)
            slowest = &gauges->pipeline->stages[i];
        most = MAX(most, spent);
    }
    int64_t spent = segment->nanoseconds;
    if (!spent) /* They are still on their first documents. */
        return (mr_bottleneck){MR_BOTTLENECK_UNKNOWN};
    if (slowest && most >= spent - in_stages)
        return (mr_bottleneck){MR_BOTTLENECK_STAGE, slowest};
    return (mr_bottleneck){segment == gauges->segments ? MR_BOTTLENECK_PARSING
                                                       : MR_BOTTLENECK_BACKEND};
}

static mr_bottleneck blame_after(const mr_gauges *gauges, const mr_segment_gauge *segment)
{
    if (segment->collapses)
        return (mr_bottleneck){MR_BOTTLENECK_PARSING};
    if (segment == &gauges->segments[gauges->segment_count - 1])
        return (mr_bottleneck){MR_BOTTLENECK_BACKEND};
    return (mr_bottleneck){MR_BOTTLENECK_STAGE, &gauges->pipeline->stages[segment->end_stage]};
}

mr_bottleneck mr_gauges_bottleneck(const mr_gauges *gauges)
{
    if (!gauges)
        return (mr_bottleneck){MR_BOTTLENECK_UNKNOWN};
    mr_bottleneck worst = {MR_BOTTLENECK_SOURCE};
    int64_t longest = gauges->held_up_by_source;
    int64_t total = longest;
    for (size_t i = 0; i < gauges->segment_count; i++) {
        const mr_segment_gauge *segment = &gauges->segments[i];
        int64_t within = segment->in.held_up;
        int64_t after = segment->out.held_up;
        total += within + after;
        if (MAX(within, after) > longest)
            worst = within > after ? blame_within(gauges, segment) : blame_after(gauges, segment);
        longest = MAX(longest, MAX(within, after));
    }
    if (total < LEAST_TO_JUDGE)
        return (mr_bottleneck){MR_BOTTLENECK_UNKNOWN};
    worst.share = (double)longest / (double)total;
    return worst;
}
