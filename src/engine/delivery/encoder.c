#include "engine/delivery/encoder.h"

#include <xxhash.h>

#include "base/charconv.h"
#include "document/document.h"
#include "millrace/json.h"
#include "millrace/text.h"

void mr_encoder_init(mr_encoder *encoder, const mr_run *run)
{
    const mr_indexer_plan *plan = &run->job->indexer;
    const mr_field_filter *filter = &plan->filter;
    *encoder = (mr_encoder){
        .run = run,
        .plan = plan,
        .sends = plan->send_enabled && !mr_run_is_preview(run),
        .routes = plan->index_override_field.ptr || plan->deletion_marker_field.ptr ||
                  plan->routing_field.ptr || plan->version_field.ptr,
        .reshapes = filter->whitelist.count || filter->blacklist.count ||
                    plan->id_override_field.ptr || (plan->def->amend && !plan->facts.skips_amend) ||
                    (plan->facts.hides_index_field && plan->index_override_field.ptr),
        .keeps_id = mr_filter_keeps(filter, MR_FIELD_ID),
        .keeps_run_id =
            plan->include_run_id && !mr_str_list_has(filter->blacklist, MR_FIELD_RUN_ID),
    };
}

/* Absent when the setting is, or when the document has no text there. */
static mr_str text_of(mr_doc *doc, mr_str configured_field)
{
    mr_str text = configured_field.ptr ? mr_doc_text(doc, configured_field) : MR_STR_NONE;
    return text.len ? text : MR_STR_NONE;
}

static mr_status find_version(const mr_indexer_plan *plan, mr_doc *doc, mr_route *route,
                              mr_error *err)
{
    mr_str text = mr_text_trim(text_of(doc, plan->version_field));
    if (!text.ptr || plan->version_type == MR_VERSION_INTERNAL)
        return MR_OK;
    if (!mr_chars_to_int(text.ptr, text.ptr + text.len, &route->version) || route->version < 0)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the version in field '%s' is '%s'; expected a whole number from 0",
                       plan->version_field.ptr, mr_text_excerpt(text).text);
    route->version_type = plan->version_type;
    return MR_OK;
}

static mr_status find_deletion(const mr_indexer_plan *plan, mr_doc *doc, mr_route *route,
                               mr_error *err)
{
    mr_str marker = plan->deletion_marker_field.ptr ? mr_doc_text(doc, plan->deletion_marker_field)
                                                    : MR_STR_NONE;
    if (!marker.ptr || !mr_str_equal(marker, plan->deletion_marker_value))
        return MR_OK;
    route->kind = MR_OP_DELETE;
    if (!plan->delete_by_field_field.ptr || !mr_doc_has(doc, plan->delete_by_field_field) ||
        !mr_doc_has(doc, plan->delete_by_value_field))
        return MR_OK;
    route->kind = MR_OP_DELETE_BY_FIELD;
    route->field = text_of(doc, plan->delete_by_field_field);
    const mr_value *value = mr_doc_first(doc, plan->delete_by_value_field);
    if (!route->field.ptr || !mr_value_is_scalar(value))
        return mr_fail(err, MR_ERR_DOCUMENT, "a deletion by field needs text in both '%s' and '%s'",
                       plan->delete_by_field_field.ptr, plan->delete_by_value_field.ptr);
    route->value = mr_value_text(value, doc->arena);
    return MR_OK;
}

static mr_status find_route(const mr_indexer_plan *plan, mr_doc *doc, mr_item *item, mr_error *err)
{
    mr_route *route = mr_arena_zero(doc->arena, sizeof *route);
    mr_str index = text_of(doc, plan->index_override_field);
    /* The default index has one name, or the order of its ids could not be kept. */
    if (!mr_str_equal(index, plan->facts.default_index))
        route->index = index;
    route->routing = text_of(doc, plan->routing_field);
    MR_TRY(find_version(plan, doc, route, err));
    MR_TRY(find_deletion(plan, doc, route, err));
    if (route->kind != MR_OP_WRITE || route->index.ptr || route->routing.ptr || route->version_type)
        item->route = route;
    return MR_OK;
}

static void filter_fields(const mr_encoder *encoder, mr_doc *doc)
{
    mr_doc_filter(doc, &encoder->plan->filter);
    if (!encoder->keeps_run_id)
        mr_doc_erase(doc, MR_FIELD_RUN_ID);
    if (!encoder->keeps_id)
        mr_doc_erase(doc, MR_FIELD_ID);
    if (MR_UNLIKELY(doc->marks)) {
        mr_doc_erase(doc, MR_FIELD_CHILDREN);
        mr_doc_erase(doc, MR_FIELD_DROPPED);
        mr_doc_erase(doc, MR_FIELD_SKIPPED);
    }
}

static mr_status filter_children(const mr_encoder *encoder, mr_doc *doc, const mr_value **filtered,
                                 mr_error *err)
{
    const mr_indexer_plan *plan = encoder->plan;
    if (!(plan->def->abilities & MR_CAN_NEST))
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "the %s indexer cannot hold attached children; add an EmitNestedChildren stage",
            plan->def->component.name);
    if (mr_doc_has(doc, plan->children_field) &&
        mr_filter_keeps(&plan->filter, plan->children_field))
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "attached children would replace the field '%.*s'; choose another childDocumentsField",
            MR_STR_ARG(plan->children_field));

    const mr_value *children = mr_doc_children(doc);
    mr_builder objects = {doc->arena};
    for (size_t i = 0; i < mr_value_count(children); i++) {
        mr_doc *child;
        if (mr_doc_from_object(doc->arena, mr_value_at(children, i), &child, err) != MR_OK) {
            mr_log(MR_LOG_WARN, "Indexer", "Attached child %zu is left out: %s.", i + 1,
                   err->message);
            continue;
        }
        if (mr_doc_children(child))
            mr_log(MR_LOG_WARN, "Indexer",
                   "The children of attached child '%.*s' are left out: only one level is sent. "
                   "EmitNestedChildren keeps them.",
                   MR_STR_ARG(child->id));
        filter_fields(encoder, child);
        mr_builder_add(&objects, mr_doc_to_object(child));
    }
    *filtered = mr_builder_array(&objects);
    return MR_OK;
}

/* Leaves `doc` as the backend is to get it. */
static mr_status shape_document(const mr_encoder *encoder, const mr_operation *operation,
                                mr_doc *doc, mr_error *err)
{
    const mr_indexer_plan *plan = encoder->plan;
    const mr_value *children = NULL;
    bool is_write = mr_operation_type(operation) == MR_OP_WRITE;
    if (is_write && plan->def->amend && !plan->facts.skips_amend)
        MR_TRY(plan->def->amend(plan->self, doc, err));
    if (is_write && mr_doc_children(doc))
        MR_TRY(filter_children(encoder, doc, &children, err));

    if (operation->item.id.ptr != doc->id.ptr)
        mr_doc_set_id(doc, operation->item.id);
    if (plan->facts.hides_index_field && plan->index_override_field.ptr)
        mr_doc_erase(doc, plan->index_override_field);
    filter_fields(encoder, doc);
    if (children)
        mr_doc_put(doc, plan->children_field, children);
    return MR_OK;
}

static mr_status check_limits(const mr_indexer_plan *plan, const mr_operation *operation,
                              size_t bytes, mr_error *err)
{
    const char *name = plan->def->component.name;
    size_t id_bytes =
        mr_operation_type(operation) == MR_OP_DELETE_BY_FIELD ? 0 : operation->item.id.len;
    size_t most_bytes = plan->facts.max_request_bytes ? plan->facts.max_request_bytes : INT32_MAX;
    if (plan->facts.max_id_bytes && id_bytes > plan->facts.max_id_bytes)
        return mr_fail(err, MR_ERR_DOCUMENT, "the id is %zu bytes long, and %s takes at most %zu",
                       id_bytes, name, plan->facts.max_id_bytes);
    if (bytes > most_bytes)
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "the document is %zu bytes as it is sent, and %s takes at most %zu in a request", bytes,
            name, most_bytes);
    return MR_OK;
}

static mr_status write_bytes(const mr_indexer_plan *plan, mr_operation *operation, mr_doc *doc,
                             const mr_doc *original, mr_buf *out, mr_error *err)
{
    mr_item *item = &operation->item;
    MR_TRY(plan->def->encode(plan->self, operation, doc, out, err));
    MR_TRY(check_limits(plan, operation, out->len - operation->start, err));
    item->body_len = (uint32_t)(out->len - operation->start);
    if ((plan->def->abilities & MR_CAN_REJECT) && !item->json_len) {
        operation->is_unchanged = true;
        mr_operation_write_json(operation, original, out);
    }
    item->bytes.len = out->len - operation->start;
    return item->bytes.len <= UINT32_MAX
               ? MR_OK
               : mr_fail(err, MR_ERR_DOCUMENT, "the document is over 4 GiB");
}

static MR_NOINLINE void observe(const mr_encoder *encoder, const mr_operation *operation,
                                mr_doc *doc)
{
    mr_str text = MR_STR("indexed");
    if (mr_operation_type(operation) == MR_OP_DELETE)
        text = MR_STR("deleted");
    if (mr_operation_type(operation) == MR_OP_DELETE_BY_FIELD)
        text = mr_arena_printf(doc->arena, "deleted where %.*s is %.*s",
                               MR_STR_ARG(mr_operation_field(operation)),
                               MR_STR_ARG(mr_operation_value(operation)));
    if (mr_operation_index(operation).ptr)
        text = mr_arena_printf(doc->arena, "%.*s in %.*s", MR_STR_ARG(text),
                               MR_STR_ARG(mr_operation_index(operation)));
    mr_run_observe(encoder->run, (mr_step){MR_STEP_INDEXED, .doc = doc, .text = text});
}

static void *key_of(const mr_operation *operation)
{
    mr_str index = mr_operation_index(operation);
    mr_str id = mr_operation_id(operation);
    uint64_t hash =
        XXH3_64bits_withSeed(id.ptr, id.len, index.len ? XXH3_64bits(index.ptr, index.len) : 0);
    return GSIZE_TO_POINTER(hash); // NOLINT(performance-no-int-to-ptr)
}

static mr_status make_operation(const mr_encoder *encoder, mr_operation *operation, mr_doc *doc,
                                const mr_doc *original, mr_buf *out, mr_error *err)
{
    if (encoder->routes)
        MR_TRY(find_route(encoder->plan, doc, &operation->item, err));
    MR_TRY(shape_document(encoder, operation, doc, err));
    if (MR_UNLIKELY(mr_run_is_observed(encoder->run)))
        observe(encoder, operation, doc);
    return encoder->sends ? write_bytes(encoder->plan, operation, doc, original, out, err) : MR_OK;
}

mr_status mr_encode(const mr_encoder *encoder, mr_doc *doc, const mr_item *origin, mr_packet *part,
                    mr_failure *failure, mr_error *err)
{
    mr_str id = text_of(doc, encoder->plan->id_override_field);
    mr_operation operation = {.item = {.kind = MR_ITEM_OPERATION,
                                       .record = origin->record,
                                       .receipts = origin->receipts,
                                       .id = id.ptr ? id : doc->id},
                              .start = part->bytes.len,
                              .is_unchanged =
                                  !encoder->reshapes && !(doc->marks & MR_DOC_CHILDREN)};
    if (encoder->sends && (encoder->plan->def->abilities & MR_CAN_REJECT))
        mr_doc_format_vectors(doc);
    /* A dead letter has the document as the pipeline left it, so a replay shapes it afresh. */
    const mr_doc *original = doc;
    if (!operation.is_unchanged || (encoder->plan->def->abilities & MR_CAN_REJECT))
        original = mr_doc_snapshot(doc);

    mr_status status = make_operation(encoder, &operation, doc, original, &part->bytes, err);
    if (MR_UNLIKELY(status != MR_OK)) {
        part->bytes.len = operation.start;
        *failure = (mr_failure){.phase = "indexer",
                                .id = operation.item.id,
                                .route = operation.item.route,
                                .cause = err->message,
                                .doc = original};
        return status;
    }
    mr_item *item = mr_packet_add(part, MR_ITEM_OPERATION, origin);
    *item = operation.item;
    item->key = encoder->plan->def->is_remote ? key_of(&operation) : NULL;
    item->id = mr_arena_copy(part->arena, item->id);
    item->route = mr_route_copy(part->arena, item->route);
    return MR_OK;
}
