#include "connectors/search/pager.h"

#include <glib.h>
#include <inttypes.h>

#include "formats/json_framer.h"
#include "millrace/http.h"
#include "millrace/json.h"

enum {
    FIRST_PATIENCE_MS = 2000, /* A server that has never answered is most often a wrong address. */
    ENVELOPE_DEPTH = 4,
};

mr_status mr_pager_parse(const mr_pager *pager, mr_str json, mr_arena *arena, mr_doc **object,
                         mr_error *err)
{
    mr_json_scan scan = {.max_depth = (size_t)pager->limits->max_depth + ENVELOPE_DEPTH};
    MR_TRY(mr_json_parse_doc(arena, json, &scan, object, err));
    return scan.offset == json.len ? MR_OK : mr_fail(err, MR_ERR_DOCUMENT, "text follows the JSON");
}

mr_str mr_pager_member(const mr_doc *object, const char *name)
{
    mr_buf json = {0};
    mr_json_write_field(&json, object, mr_str_from(name));
    mr_str copy = mr_arena_copy(mr_doc_arena(object), mr_buf_str(&json));
    mr_buf_free(&json);
    return copy;
}

static mr_status publish_hits(mr_pager *pager, mr_input *hits, mr_publisher *publisher,
                              mr_source *source, mr_error *err)
{
    mr_json_framer framer = {hits, (size_t)pager->limits->max_record_bytes, 1};
    for (;;) {
        mr_json_frame frame;
        mr_record record;
        MR_TRY(mr_json_next_record(&framer, &frame, &record, err));
        if (frame == MR_JSON_END)
            return MR_OK;
        record.line = record.number = ++pager->count;
        if (frame == MR_JSON_RECORD) {
            MR_TRY(mr_publish_record(publisher, source, &record, err));
        } else {
            mr_fail_too_long(pager->limits, err);
            MR_TRY(mr_publish_failure(publisher, pager->name, &record, err, err));
        }
    }
}

static mr_status try_fetch(void *data, mr_error *err)
{
    mr_pager *pager = data;
    mr_arena_reset(pager->arena);
    return pager->fetch(pager, err);
}

/* Only the publisher's errors are returned; the server's is left in `*outcome` and `err`. */
static mr_status read_pages(mr_pager *pager, mr_publisher *publisher, mr_source *source,
                            mr_status *outcome, mr_error *err)
{
    mr_cancel *stop = mr_run_stop_signal(mr_publisher_run(publisher));
    for (int64_t patience = MIN(pager->patience, FIRST_PATIENCE_MS); !pager->is_last;
         patience = pager->patience) {
        if ((*outcome = mr_retry(try_fetch, pager, patience, stop, err)) != MR_OK)
            return MR_OK;
        mr_input *hits = mr_input_from_bytes(&(mr_origin){pager->name}, pager->hits);
        mr_status status = publish_hits(pager, hits, publisher, source, err);
        mr_input_close(hits);
        MR_TRY(status);
    }
    *outcome = pager->check_end ? pager->check_end(pager, err) : MR_OK;
    return MR_OK;
}

mr_status mr_pager_run(mr_pager *pager, mr_publisher *publisher, mr_error *err)
{
    pager->arena = mr_arena_new();
    pager->count = 0;
    pager->is_last = pager->was_cut_short = false;
    mr_source *source = mr_source_open(publisher, pager->name, pager->decoder, pager->connector);
    mr_status outcome = MR_OK;
    mr_status status = read_pages(pager, publisher, source, &outcome, err);
    mr_source_close(source);
    g_clear_pointer(&pager->arena, mr_arena_free);
    MR_TRY(status);
    if (outcome == MR_OK || outcome == MR_ERR_STOPPED)
        return outcome;
    if (!pager->count) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "%s", pager->name);
    }
    /* The hits that came are good, so they go on to be indexed. */
    pager->was_cut_short = true;
    mr_error_prefix(err, "the results are incomplete after %" PRIu64 " hits", pager->count);
    return mr_publish_failure(publisher, pager->name, NULL, err, err);
}
