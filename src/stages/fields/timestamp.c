/* Timestamp: record the current time. */
#include <time.h>

#include "millrace/stage.h"
#include "millrace/text.h"

typedef struct {
    mr_str dest;
} timestamp;

static const mr_option options[] = {
    {.name = "destField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to write, replacing any value it has.",
     .offset = offsetof(timestamp, dest)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const timestamp *stage = self;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char *text = mr_arena_alloc(mr_doc_arena(doc), MR_FORMAT_MAX);
    size_t length = mr_format_instant(text, now.tv_sec, (uint32_t)now.tv_nsec);
    return mr_doc_set_text(doc, stage->dest, (mr_str){text, length}, err);
}

const mr_stage_def mr_stage_timestamp = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Timestamp",
            .summary =
                "Record the time at which the document passes, as an ISO 8601 instant in UTC.",
            .example = "destField: indexed_at",
            .options = options,
            .size = sizeof(timestamp),
        },
    .process = process,
};
