/* VideoFileHandler: a document for each frame of a video, or for every so many. */
#include "formats/video_handler.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>

#include "formats/id_rule.h"
#include "formats/video_frames.h"

enum {
    SOURCE,
    FILE_NAME,
    INDEX,
    TIME,
    TIMECODE,
    WIDTH,
    HEIGHT,
    IMAGE,
    FIELD_COUNT,
};

/* Which file each id stem was taken by. */
typedef struct {
    pthread_mutex_t lock;
    GHashTable *owners;
} claims;

typedef struct {
    mr_id_rule ids;
    mr_video_settings video;
    mr_str fields[FIELD_COUNT];
    claims *claims;
} video_handler;

#define FIELD_OPTION(key, which, default_name, what)                                               \
    {                                                                                              \
        .name = (key), .type = MR_OPT_FIELD, .default_value = (default_name),                      \
        .help = "Field for " what ".", .offset = offsetof(video_handler, fields[which])            \
    }

static const mr_option options[] = {
    {.name = "frameStride",
     .type = MR_OPT_INT,
     .default_value = "1",
     .max = "2147483647",
     .help = "Take the first frame, and then one in this many. Less than 1 means 1.",
     .offset = offsetof(video_handler, video.stride)},
    {.name = "docIdFormat",
     .type = MR_OPT_STRING,
     .help = "Java format for the start of each id, given the file's name less its extension.",
     .offset = offsetof(video_handler, ids.format)},
    FIELD_OPTION("sourceField", SOURCE, "source", "the file's path"),
    FIELD_OPTION("fileNameField", FILE_NAME, "file_name", "the file's name"),
    FIELD_OPTION("frameIndexField", INDEX, "frame_index", "the frame's number, from 0"),
    FIELD_OPTION("frameTimeMsField", TIME, "frame_time_ms", "its time, in milliseconds"),
    FIELD_OPTION("frameTimecodeField", TIMECODE, "frame_timecode", "its time, as HH:MM:SS.mmm"),
    FIELD_OPTION("imageWidthField", WIDTH, "image_width", "its width in pixels"),
    FIELD_OPTION("imageHeightField", HEIGHT, "image_height", "its height in pixels"),
    FIELD_OPTION("frameImageField", IMAGE, "frame_image", "the frame as PNG bytes"),
    {.name = "frameTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "10m",
     .min = "1",
     .tuning = true,
     .help = "A file fails if the next frame to take is this long in coming.",
     .offset = offsetof(video_handler, video.time_limit)},
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "4GiB",
     .min = "32MiB",
     .tuning = true,
     .help = "Most memory for each ffmpeg process.",
     .offset = offsetof(video_handler, video.memory_limit)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    video_handler *handler = self;
    handler->video.stride = MAX(handler->video.stride, 1);
    handler->video.limits = mr_setup_limits(setup);
    handler->ids.field = MR_STR("the file's name");
    mr_id_rule_prepare(&handler->ids, setup);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (mr_field_is_reserved(handler->fields[i]))
            mr_setup_error(setup, NULL, "the field '%s' is reserved", handler->fields[i].ptr);
    /* Each extension has a handler of its own, and clip.mp4 would overwrite clip.mov. */
    void **shared = mr_setup_shared(setup, "VideoFileHandler");
    if (!*shared) {
        claims *all = *shared = mr_arena_alloc(mr_setup_arena(setup), sizeof *all);
        *all = (claims){PTHREAD_MUTEX_INITIALIZER,
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        mr_setup_defer(setup, (GDestroyNotify)g_hash_table_unref, all->owners);
    }
    handler->claims = *shared;
}

static mr_status claim(claims *all, const char *stem, const char *file, mr_error *err)
{
    mr_status status = MR_OK;
    pthread_mutex_lock(&all->lock);
    const char *owner = g_hash_table_lookup(all->owners, stem);
    if (!owner)
        g_hash_table_insert(all->owners, g_strdup(stem), g_strdup(file));
    else if (!g_str_equal(owner, file))
        status = mr_fail(err, MR_ERR_DOCUMENT,
                         "its ids, '%s-f0' and on, would overwrite those of %s; rename one, or "
                         "read them with different values of docIdPrefix",
                         stem, owner);
    pthread_mutex_unlock(&all->lock);
    return status;
}

typedef struct {
    const video_handler *handler;
    const mr_input *input;
    mr_publisher *publisher;
    const char *stem;
} video;

static mr_status publish_frame(void *data, const mr_video_frame *frame, mr_error *err)
{
    const video *self = data;
    mr_arena *arena = mr_publisher_arena(self->publisher);
    int64_t time = frame->milliseconds;
    mr_str timecode =
        mr_arena_printf(arena, "%02" PRId64 ":%02d:%02d.%03d", time / 3600000,
                        (int)(time / 60000 % 60), (int)(time / 1000 % 60), (int)(time % 1000));
    const mr_value *values[FIELD_COUNT] = {
        [SOURCE] = mr_value_string(arena, mr_str_from(mr_input_name(self->input))),
        [FILE_NAME] = mr_value_string(arena, mr_str_from(mr_input_file_name(self->input))),
        [INDEX] = mr_value_int(arena, frame->index),
        [TIME] = mr_value_int(arena, time),
        [TIMECODE] = mr_value_string(arena, timecode),
        [WIDTH] = mr_value_int(arena, frame->width),
        [HEIGHT] = mr_value_int(arena, frame->height),
        [IMAGE] = mr_value_bytes(arena, frame->png),
    };
    mr_doc *doc =
        mr_doc_new(arena, mr_arena_printf(arena, "%s-f%" PRId64, self->stem, frame->index));
    for (size_t i = 0; i < FIELD_COUNT; i++)
        MR_TRY(mr_doc_set(doc, self->handler->fields[i], values[i], err));
    return mr_publish(self->publisher, doc, err);
}

static mr_status read_video(const void *self, mr_input *input, mr_publisher *publisher,
                            mr_error *err)
{
    const video_handler *handler = self;
    const char *name = mr_input_file_name(input);
    const char *dot = strrchr(name, '.');
    mr_str id = dot && dot > name ? mr_str_between(name, dot) : mr_str_from(name);
    MR_TRY(
        mr_id_rule_apply(&handler->ids, (mr_str[]){id}, mr_publisher_arena(publisher), &id, err));
    g_autofree char *stem = g_strndup(id.ptr, id.len);
    MR_TRY(claim(handler->claims, stem, mr_input_name(input), err));
    return mr_video_read(&handler->video, input, mr_run_cancel(mr_publisher_run(publisher)),
                         publish_frame, &(video){handler, input, publisher, stem}, err);
}

const mr_handler_def mr_handler_video = {
    .component =
        {
            MR_HANDLER_ABI,
            .name = "VideoFileHandler",
            .summary = "Make a document from each frame of a video, with its image. Needs ffmpeg.",
            .example = "frameStride: 250, docIdFormat: \"video-%s\"",
            .options = options,
            .size = sizeof(video_handler),
            .prepare = prepare,
        },
    .read = read_video,
};
