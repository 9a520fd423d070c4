/* ffmpeg writes PNG images to its standard output, and their times, among any errors, to its
   standard error. */
#include "formats/video_frames.h"

#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "millrace/process.h"
#include "millrace/text.h"

/* No playlists, which could name other files and URLs. */
#define CONTAINERS "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,gif,dv,ivf,h264,hevc,m4v,mpegvideo"
/* `scale` keeps the first size if a stream changes it. Only a frame with metadata is printed. The
   encoder needs times that rise, which a file's may not. */
#define FILTERS                                                                                    \
    "select='not(mod(n,%" PRId64 "))',scale,settb=1/1000000,metadata=add:key=" MARK                \
    ":value=1,metadata=print:key=" MARK ":file='pipe\\:2':direct=1,setpts=N/TB"
#define MARK "millrace"

enum {
    PNG_SIGNATURE = 8,
    CHUNK_FRAME = 12, /* A chunk's length, type and checksum. */
    WIDTH_AT = 16,
    HEIGHT_AT = 20,
};

typedef struct {
    const mr_video_settings *settings;
    mr_frame_taker *take;
    void *data;
    mr_process *child;
    mr_buf images;
    size_t next_chunk; /* In the first of them. */
    mr_buf log;
    GArray *times; /* Of the frames that are not yet taken. */
    int64_t index;
    char *complaint;      /* ffmpeg's first. */
    mr_status own_status; /* An error that was not ffmpeg's. */
} reader;

static uint32_t number_at(const mr_buf *bytes, size_t offset)
{
    uint32_t number;
    memcpy(&number, bytes->data + offset, sizeof number);
    return GUINT32_FROM_BE(number);
}

static void drop_front(mr_buf *buffer, size_t count)
{
    buffer->len -= count;
    memmove(buffer->data, buffer->data + count, buffer->len);
}

/* The length of the first image; 0 until all of it has come. */
static size_t find_image(reader *self)
{
    while (self->next_chunk + CHUNK_FRAME <= self->images.len) {
        if (memcmp(self->images.data + self->next_chunk + 4, "IEND", 4) == 0)
            return self->next_chunk + CHUNK_FRAME;
        self->next_chunk += CHUNK_FRAME + (size_t)number_at(&self->images, self->next_chunk);
    }
    return 0;
}

static mr_status take_frames(reader *self, mr_error *err)
{
    for (size_t length; (length = find_image(self)) > HEIGHT_AT && self->times->len;) {
        mr_video_frame frame = {self->index,
                                g_array_index(self->times, int64_t, 0) / 1000,
                                number_at(&self->images, WIDTH_AT),
                                number_at(&self->images, HEIGHT_AT),
                                {self->images.data, length}};
        if (length > (size_t)self->settings->limits->max_record_bytes)
            break;
        MR_TRY(self->take(self->data, &frame, err));
        g_array_remove_index(self->times, 0);
        drop_front(&self->images, length);
        self->next_chunk = PNG_SIGNATURE;
        self->index += self->settings->stride;
        mr_process_restart_clock(self->child, self->settings->time_limit);
    }
    if (self->next_chunk + CHUNK_FRAME <= (size_t)self->settings->limits->max_record_bytes)
        return MR_OK;
    mr_fail_too_long(self->settings->limits, err);
    return mr_error_prefix(err, "frame %" PRId64, self->index);
}

static mr_status on_output(void *context, mr_str bytes, mr_error *err)
{
    reader *self = context;
    mr_buf_append(&self->images, bytes);
    return self->own_status = take_frames(self, err);
}

static void read_line(reader *self, const char *line)
{
    const char *time = g_str_has_prefix(line, "frame:") ? strstr(line, " pts:") : NULL;
    if (time) {
        int64_t microseconds = g_ascii_strtoll(time + strlen(" pts:"), NULL, 10);
        microseconds = MAX(microseconds, 0);
        g_array_append_val(self->times, microseconds);
    } else if (!self->complaint && *line && !g_str_has_prefix(line, MARK "=")) {
        /* Less the "[h264 @ 0x55d0] " or the path that it starts with. */
        const char *after = *line == '['   ? strstr(line, "] ")
                            : *line == '/' ? strstr(line, ": ")
                                           : NULL;
        self->complaint = g_strdup(mr_text_excerpt(mr_str_from(after ? after + 2 : line)).text);
    }
}

static mr_status on_log(void *context, mr_str bytes, mr_error *err)
{
    reader *self = context;
    mr_buf_append(&self->log, bytes);
    for (char *end; (end = memchr(self->log.data, '\n', self->log.len));) {
        *end = '\0';
        read_line(self, self->log.data);
        drop_front(&self->log, (size_t)(end + 1 - self->log.data));
    }
    return self->own_status = take_frames(self, err);
}

static mr_status run(reader *self, const char *path, mr_cancel *cancel, mr_error *err)
{
    g_autofree char *filters = g_strdup_printf(FILTERS, self->settings->stride);
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error",
        "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-reinit_filter", "0",
        "-i", path,
        "-map", "0:V:0", "-vf", filters, "-fps_mode", "passthrough",
        "-c:v", "png", "-pix_fmt", "rgb24", "-f", "image2pipe", "pipe:1", NULL,
    };
    /* clang-format on */
    mr_process_spec spec = {arguments,
                            .output = {on_output, self},
                            .errors = {on_log, self},
                            .time_limit = self->settings->time_limit,
                            .memory_limit = self->settings->memory_limit,
                            .cancel = cancel};
    MR_TRY(mr_process_start(&spec, &self->child, err));
    mr_status status = mr_process_wait(self->child, err);
    if (self->own_status != MR_OK || status == MR_ERR_STOPPED)
        return status;
    if (mr_process_timed_out(self->child))
        return mr_error_prefix(err, "no frame came within frameTimeout");
    if (self->complaint)
        return mr_fail(err, MR_ERR_DOCUMENT, "ffmpeg cannot decode %s: %s",
                       self->index ? "all of it" : "it", self->complaint);
    if (status == MR_OK && (self->images.len || self->times->len || !self->index))
        return mr_fail(err, MR_ERR_DOCUMENT, "ffmpeg did not give frame %" PRId64, self->index);
    return status;
}

mr_status mr_video_read(const mr_video_settings *settings, mr_input *input, mr_cancel *cancel,
                        mr_frame_taker *take, void *data, mr_error *err)
{
    int descriptor;
    MR_TRY(mr_input_spool(input, &descriptor, err));
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(int64_t));
    reader self = {settings, take, data, .next_chunk = PNG_SIGNATURE, .times = times};
    mr_status status = run(&self, path, cancel, err);
    mr_process_free(self.child);
    close(descriptor);
    mr_buf_free(&self.images);
    mr_buf_free(&self.log);
    g_free(self.complaint);
    return status;
}
