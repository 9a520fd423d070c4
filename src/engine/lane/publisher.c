/* The public side of both kinds of publisher. */
#include "engine/lane/publisher.h"

#include "engine/lane/packer.h"

mr_run *mr_publisher_run(const mr_publisher *publisher)
{
    return publisher->lane->run;
}

mr_arena *mr_publisher_arena(mr_publisher *publisher)
{
    return publisher->arena;
}

static mr_status finish_call(mr_publisher *publisher, mr_status status)
{
    mr_arena_reset(publisher->arena);
    return status;
}

mr_status mr_publish(mr_publisher *publisher, mr_doc *doc, mr_error *err)
{
    if (MR_LIKELY(mr_doc_id(doc).len > 0))
        return finish_call(publisher, publisher->document(publisher, doc, err));
    mr_failure failure = {.phase = "source", .cause = "the document's id is empty", .doc = doc};
    return finish_call(publisher, publisher->failure(publisher, &failure, err));
}

mr_source *mr_source_open(mr_publisher *publisher, const char *name, const mr_decoder *decoder,
                          void *state)
{
    return mr_source_new(name, decoder, state,
                         publisher->packer ? publisher->lane->worker_count : 1);
}

mr_status mr_publish_record(mr_publisher *publisher, mr_source *source, const mr_record *record,
                            mr_error *err)
{
    return finish_call(publisher, publisher->record(publisher, source, record, err));
}

mr_status mr_publish_failure(mr_publisher *publisher, const char *name, const mr_record *record,
                             const mr_error *cause, mr_error *err)
{
    mr_failure failure = {.phase = "source", .source = name, .cause = cause->message};
    if (record) {
        failure.line = record->line;
        failure.record = record->bytes;
    }
    return finish_call(publisher, publisher->failure(publisher, &failure, err));
}

void mr_publisher_advance(mr_publisher *publisher, uint64_t work)
{
    if (publisher->packer)
        publisher->lane->work_done += work;
}

bool mr_publisher_records_are_costly(const mr_publisher *publisher)
{
    return publisher->packer && mr_segment_packet_items(publisher->lane->segments) == 1;
}

void mr_publish_checkpoint(mr_publisher *publisher, mr_checkpoint_fn settled, void *data)
{
    if (publisher->packer && !mr_run_is_preview(publisher->lane->run))
        mr_packer_checkpoint(publisher->packer, settled, data);
    else
        settled(data, MR_SETTLED_ABANDONED, &(mr_error){0});
}

void mr_publish_position(mr_publisher *publisher, bool flush, mr_checkpoint_fn settled, void *data)
{
    if (publisher->packer && !mr_run_is_preview(publisher->lane->run))
        mr_packer_position(publisher->packer, flush, settled, data);
    else
        settled(data, MR_SETTLED_ABANDONED, &(mr_error){0});
}
