#include "engine/kafka/link.h"

#include "base/clock.h"
#include "document/document.h"
#include "engine/delivery/encoder.h"
#include "engine/kafka/service.h"
#include "engine/kafka/supervisor.h"

mr_status mr_kafka_attach(mr_lane *lane, mr_error *err)
{
    const mr_job *job = lane->run->job;
    if (!job->kafka)
        return MR_OK;
    return job->is_service ? mr_service_attach(lane, err) : mr_supervisor_attach(lane, err);
}

static mr_status serialize(const mr_link *link, mr_doc *doc, mr_buf *out, mr_error *err)
{
    size_t start = out->len;
    mr_status status = mr_codec_encode(link->plan->serializer, doc, out, err);
    size_t bytes = out->len - start + doc->id.len + MR_LONGEST_STAMP;
    if (status == MR_OK && bytes > link->outlet.record_bytes)
        status =
            mr_fail(err, MR_ERR_DOCUMENT,
                    "the document is %zu bytes as a record, and the topic %s takes at most %zu "
                    "(its max.message.bytes, or kafka.maxRequestSize)",
                    bytes, link->outlet.name, link->outlet.record_bytes);
    if (status != MR_OK)
        out->len = start;
    return status;
}

static mr_status add_result(mr_messenger *messenger, const mr_encoder *encoder, mr_doc *doc,
                            const mr_item *origin, mr_packet *part, mr_failure *failure,
                            mr_error *err)
{
    const mr_link *link = messenger->link;
    mr_str id = doc->id;
    bool is_dropped = mr_doc_is_dropped(doc);
    bool is_sent = !is_dropped && link->outlet.name;
    size_t start = part->bytes.len;
    if (is_sent) {
        /* Past a worker's stages, a replay must not run them again. */
        *failure = (mr_failure){.phase = link->lane->run->job->is_service ? "indexer" : "source",
                                .id = id,
                                .cause = err->message,
                                .doc = doc};
        MR_TRY(serialize(link, doc, &part->bytes, err));
    } else if (!is_dropped) {
        MR_TRY(mr_encode(encoder, doc, origin, part, failure, err));
    }
    mr_item *item = mr_packet_add(part, is_dropped ? MR_ITEM_DROP : MR_ITEM_RESULT, origin);
    item->id = mr_arena_copy(part->arena, id);
    item->bytes.len = is_sent ? part->bytes.len - start : 0;
    return MR_OK;
}

/* The run that an event is for may have ended, and taken its topic with it. */
static bool take_refusal(void *data, const char *topic, bool is_missing, const mr_error *cause)
{
    mr_link *link = data;
    if (is_missing && g_strcmp0(topic, link->outlet.name) != 0 &&
        g_strcmp0(topic, link->fail.name) != 0 && g_strcmp0(topic, link->journal) != 0)
        return true;
    mr_run_abort(link->lane->run, "Kafka failed:", cause);
    return false;
}

/* A publisher at its limit goes on when its flush settles, so that must wait for some room. */
static bool defer_flush(mr_link *link, mr_receipts *flush)
{
    pthread_mutex_lock(&link->lock);
    mr_ticket *oldest = g_queue_peek_head(&link->tickets);
    if (oldest) {
        flush->next_settled = oldest->flushes;
        oldest->flushes = flush;
    }
    pthread_mutex_unlock(&link->lock);
    return oldest != NULL;
}

static void release_receipts(mr_messenger *messenger, mr_receipts *receipts)
{
    mr_link *link = messenger->link;
    if (receipts->ticket)
        mr_latch_release(&receipts->ticket->latch);
    else if (!receipts->flush || !defer_flush(link, receipts))
        link->inner.settle(messenger, receipts);
}

mr_status mr_link_open(mr_link *link, mr_lane *lane, const char *role, mr_error *err)
{
    mr_messenger *messenger = lane->messenger;
    link->lane = lane;
    link->plan = lane->run->job->kafka;
    link->inner = *messenger;
    link->arena = mr_arena_new();
    link->client_id = mr_arena_printf(link->arena, "millrace-%s-%s-%08x", role,
                                      lane->pipeline->name.ptr, g_random_int())
                          .ptr;
    link->fail.name = mr_link_keep(link, mr_fail_topic(lane->pipeline->name));
    link->journal = mr_link_keep(link, mr_journal_topic(lane->pipeline->name));
    pthread_mutex_init(&link->lock, NULL);
    mr_cond_init(&link->emptied);
    messenger->link = link;
    messenger->wants_documents = true;
    messenger->add_result = add_result;
    messenger->settle = release_receipts;

    const mr_kafka_settings *settings = &link->plan->block->client;
    link->admin = (mr_kafka_client){settings, MR_KAFKA_ADMIN};
    MR_TRY(mr_kafka_client_open(&link->admin, link->client_id, err));
    return mr_producer_open(settings, link->client_id,
                            (mr_producer_owner){link, mr_run_cancel(lane->run), take_refusal},
                            &link->producer, err);
}

void mr_link_close(mr_link *link)
{
    mr_producer_free(link->producer);
    mr_kafka_client_close(&link->admin);
    for (GList *node; (node = g_queue_pop_head_link(&link->tickets));) {
        link->clear_ticket(node->data, false);
        g_free(node->data);
    }
    mr_arena_free(link->arena);
}

const char *mr_link_keep(mr_link *link, char *name)
{
    const char *kept = mr_arena_copy(link->arena, mr_str_from(name)).ptr;
    g_free(name);
    return kept;
}

mr_status mr_link_ensure(mr_link *link, mr_kafka_topic *topic, int64_t partitions, mr_error *err)
{
    int64_t replicas = link->plan->block->replicas;
    return mr_kafka_ensure_topic(&link->admin, topic, (int)partitions,
                                 replicas ? (int)replicas : -1, err);
}

mr_status mr_link_set_outlet(mr_link *link, char *name, mr_error *err)
{
    link->outlet.name = mr_link_keep(link, name);
    MR_TRY(mr_link_ensure(link, &link->outlet, link->plan->block->partitions, err));
    mr_kafka_measure_topic(&link->admin, &link->outlet);
    return MR_OK;
}

static void redeem(mr_latch *latch)
{
    mr_ticket *ticket = (mr_ticket *)latch;
    mr_link *link = ticket->link;
    link->clear_ticket(ticket, true);
    link->inner.settle(link->lane->messenger, ticket->receipts);
    pthread_mutex_lock(&link->lock);
    for (mr_receipts *flush = ticket->flushes, *next; flush; flush = next) {
        next = flush->next_settled;
        link->inner.settle(link->lane->messenger, flush);
    }
    g_queue_unlink(&link->tickets, &ticket->node);
    if (!link->tickets.length)
        pthread_cond_signal(&link->emptied);
    pthread_mutex_unlock(&link->lock);
    g_free(ticket);
}

void *mr_link_issue(mr_link *link, mr_receipts *receipts, size_t size)
{
    mr_ticket *ticket = g_malloc0(size);
    *ticket = (mr_ticket){{1, redeem}, link, receipts, .node.data = ticket};
    pthread_mutex_lock(&link->lock);
    g_queue_push_tail_link(&link->tickets, &ticket->node);
    pthread_mutex_unlock(&link->lock);
    return receipts->ticket = ticket;
}

bool mr_link_wait(mr_link *link, int64_t milliseconds)
{
    pthread_mutex_lock(&link->lock);
    if (link->tickets.length)
        mr_cond_wait_until(&link->emptied, &link->lock, mr_after_milliseconds(milliseconds));
    bool is_empty = !link->tickets.length;
    pthread_mutex_unlock(&link->lock);
    return is_empty;
}
