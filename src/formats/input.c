/* The sliding window over a stream, and the names that go with it. */
#include <glib.h>
#include <inttypes.h>

#include "clients/stores/local.h"
#include "formats/encoding.h"
#include "millrace/input.h"

/* Small enough that the bytes are still in the processor's cache when they are framed. */
static const size_t read_size = (size_t)128 * 1024;

struct mr_input {
    mr_origin origin;
    mr_stream stream;
    mr_str window;
    char *buffer;
    size_t capacity;
    bool ended;
    mr_publisher *progress;
};

mr_input *mr_input_from_stream(const mr_origin *origin, const mr_stream *stream)
{
    mr_input *input = mr_alloc_apart(sizeof *input);
    *input = (mr_input){.origin = *origin, .stream = *stream, .window = MR_STR("")};
    return input;
}

mr_input *mr_input_from_bytes(const mr_origin *origin, mr_str bytes)
{
    mr_input *input = mr_alloc_apart(sizeof *input);
    *input = (mr_input){.origin = *origin, .window = bytes.ptr ? bytes : MR_STR(""), .ended = true};
    return input;
}

void mr_input_report_to(mr_input *input, mr_publisher *publisher)
{
    input->progress = publisher;
}

mr_status mr_input_open(const mr_origin *origin, const char *path, mr_publisher *publisher,
                        mr_input **input, mr_file_info *info, mr_error *err)
{
    mr_cancel *cancel = publisher ? mr_run_stop_signal(mr_publisher_run(publisher)) : NULL;
    mr_stream stream;
    MR_TRY(mr_local_open(path, cancel, &stream, info ? info : &(mr_file_info){0}, err));
    *input = mr_input_from_stream(origin, &stream);
    mr_input_report_to(*input, publisher);
    return MR_OK;
}

void mr_input_close(mr_input *input)
{
    if (input->stream.close)
        input->stream.close(input->stream.state);
    g_free(input->buffer);
    free(input);
}

mr_str mr_input_window(const mr_input *input)
{
    return input->window;
}

void mr_input_consume(mr_input *input, size_t count)
{
    input->window.ptr += count;
    input->window.len -= count;
}

bool mr_input_ended(const mr_input *input)
{
    return input->ended;
}

/* Returns the place after the window, with room for `wanted` bytes. */
static char *make_room(mr_input *input, size_t wanted)
{
    size_t len = input->window.len;
    size_t start = input->buffer ? (size_t)(input->window.ptr - input->buffer) : 0;
    /* Moving no more than was consumed keeps the total cost linear. */
    if (start && start >= len) {
        memcpy(input->buffer, input->window.ptr, len);
        start = 0;
    }
    if (input->capacity - start - len < wanted) {
        input->capacity = MAX(2 * input->capacity, start + len + wanted);
        input->buffer = g_realloc(input->buffer, input->capacity);
    }
    input->window.ptr = input->buffer + start;
    return input->buffer + start + len;
}

mr_status mr_input_fill(mr_input *input, mr_error *err)
{
    if (input->ended)
        return MR_OK;
    /* A byte more than a small file holds lets one read find its end too. */
    size_t hint = input->stream.size_hint;
    size_t wanted = !input->buffer && hint && hint < read_size ? hint + 1 : read_size;
    char *room = make_room(input, wanted);
    size_t count = 0;
    MR_TRY(input->stream.read(input->stream.state, room, wanted, &count, &input->ended, err));
    input->window.len += count;
    if (input->progress)
        mr_publisher_advance(input->progress, count);
    return MR_OK;
}

mr_status mr_input_want(mr_input *input, size_t count, mr_error *err)
{
    while (input->window.len < count && !input->ended)
        MR_TRY(mr_input_fill(input, err));
    return MR_OK;
}

mr_status mr_fail_too_long(const mr_limits *limits, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the record is longer than limits.maxRecordBytes (%" PRId64 " bytes)",
                   limits->max_record_bytes);
}

mr_status mr_input_start_text(mr_input *input, const char *encoding, mr_error *err)
{
    if (mr_encoding_is_utf8(encoding)) {
        MR_TRY(mr_input_want(input, 4, err));
        MR_TRY(mr_encoding_check_start(input->window, err));
    } else {
        mr_input *raw = g_memdup2(input, sizeof *input);
        *input = (mr_input){.origin = raw->origin, .window = MR_STR("")};
        MR_TRY(mr_encoding_convert(raw, encoding, &input->stream, err));
    }
    /* A tool that adds a mark may be given a file that has one. */
    for (;; mr_input_consume(input, MR_BYTE_ORDER_MARK.len)) {
        MR_TRY(mr_input_want(input, MR_BYTE_ORDER_MARK.len, err));
        if (!mr_str_starts_with(input->window, MR_BYTE_ORDER_MARK))
            return MR_OK;
    }
}

const char *mr_input_name(const mr_input *input)
{
    return input->origin.name;
}

const char *mr_input_file_name(const mr_input *input)
{
    const char *name = input->origin.name;
    const char *start = name + strlen(name);
    while (start > name && start[-1] != '/' && start[-1] != '!')
        start--;
    return start;
}

mr_status mr_input_id_stem(const mr_input *input, const char *id_setting, const char **stem,
                           mr_error *err)
{
    const mr_origin *origin = &input->origin;
    *stem = origin->stem ? origin->stem : mr_input_file_name(input);
    mr_buf other = {0};
    if (!origin->find_namesake || !origin->find_namesake(origin->context, &other))
        return MR_OK;
    mr_fail(err, MR_ERR_DOCUMENT,
            "ids made from '%s' and a position would overwrite those of %.*s; set %s, or give "
            "a folder that holds both files in paths",
            *stem, MR_STR_ARG(mr_buf_str(&other)), id_setting);
    mr_buf_free(&other);
    return err->status;
}

mr_status mr_input_read_all(mr_input *input, uint64_t size, const mr_limits *limits,
                            mr_str *content, mr_error *err)
{
    size_t most = (size_t)limits->max_record_bytes;
    if (size <= most)
        MR_TRY(mr_input_want(input, most + 1, err));
    *content = mr_input_window(input);
    return size > most || content->len > most ? mr_fail_too_long(limits, err) : MR_OK;
}
