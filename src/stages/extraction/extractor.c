#include "stages/extraction/extractor.h"

#include <glib.h>

#include "millrace/json.h"
#include "millrace/text.h"
#include "stages/extraction/protocol.h"

static mr_status start(mr_extractor *self, mr_error *err)
{
    mr_process_spec spec = {self->arguments, .reply_limit = self->reply_limit,
                            .cancel = self->cancel, .has_channel = true};
#ifndef MR_SANITIZED /* Sanitizers reserve terabytes. */
    spec.memory_limit = self->memory_limit;
#endif
    return mr_process_start(&spec, &self->process, err);
}

/* The time that the input takes to arrive is not the parser's. */
static mr_status send_timed(mr_extractor *self, mr_str message, mr_error *err)
{
    mr_process_restart_clock(self->process, self->time_limit);
    return mr_process_send(self->process, message, err);
}

static mr_status send_file(mr_extractor *self, mr_input *input, mr_error *err)
{
    for (;;) {
        mr_str piece = mr_input_window(input);
        if (piece.len)
            MR_TRY(send_timed(self, piece, err));
        mr_input_consume(input, piece.len);
        if (mr_input_ended(input))
            return send_timed(self, MR_STR(""), err);
        MR_TRY(mr_input_fill(input, err));
    }
}

static mr_status exchange(mr_extractor *self, mr_input *input, const mr_str hints[2],
                          mr_arena *arena, const mr_value **reply, mr_str *text, mr_error *err)
{
    if (!self->process)
        MR_TRY(start(self, err));
    MR_TRY(send_timed(self, hints[0], err));
    MR_TRY(send_timed(self, hints[1], err));
    MR_TRY(send_file(self, input, err));
    mr_str json;
    MR_TRY(mr_process_receive(self->process, &json, err));
    MR_TRY(mr_json_parse(arena, mr_arena_copy(arena, json), &(mr_json_scan){.max_depth = 4}, reply,
                         err));
    return mr_process_receive(self->process, text, err);
}

static mr_status explain(const mr_extractor *self, mr_error *err)
{
    if (self->process && mr_process_timed_out(self->process))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "parsing took more than %" G_GINT64_FORMAT " ms (parseTimeout)",
                       self->time_limit);
    if (strstr(err->message, "failed to allocate") || strcasestr(err->message, "out of memory"))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "parsing needed more than %" G_GINT64_FORMAT " bytes (memoryLimit)",
                       self->memory_limit);
    /* Some libraries crash when an allocation fails. */
    if (strstr(err->message, "by signal"))
        return mr_error_prefix(err, "the parser crashed, or needed more than memoryLimit");
    return err->status;
}

mr_status mr_extractor_read(mr_extractor *self, mr_input *input, uint64_t size, mr_str name,
                            mr_str type, mr_arena *arena, mr_extracted *result, mr_error *err)
{
    if (size > (uint64_t)self->memory_limit / MR_EXTRACT_MEMORY_PER_BYTE)
        return mr_fail(err, MR_ERR_DOCUMENT, MR_EXTRACT_TOO_LARGE);
    const mr_value *reply = NULL;
    mr_str text = MR_STR("");
    if (exchange(self, input, (mr_str[]){name, type}, arena, &reply, &text, err) != MR_OK) {
        explain(self, err);
        mr_extractor_stop(self);
        return err->status;
    }
    mr_str error = mr_value_text(mr_value_member(reply, MR_STR("error")), arena);
    const mr_value *fatal = mr_value_member(reply, MR_STR("fatal"));
    if (error.ptr)
        return mr_fail(err, fatal && mr_value_as_bool(fatal) ? MR_ERR_FATAL : MR_ERR_DOCUMENT,
                       "%.*s", MR_STR_ARG(error));
    if (mr_utf8_valid_prefix(text) < text.len) {
        g_autofree char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
        text = mr_arena_copy(arena, mr_str_from(valid));
    }
    *result = (mr_extracted){text, mr_value_member(reply, MR_STR("metadata")),
                             mr_value_member(reply, MR_STR("warnings"))};
    return MR_OK;
}

void mr_extractor_stop(mr_extractor *extractor)
{
    mr_process_free(extractor->process);
    extractor->process = NULL;
}
