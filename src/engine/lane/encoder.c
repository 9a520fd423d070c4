/* Encoding operations, on the workers. */
#include "engine/lane/encoder.h"

#include "document/document.h"
#include "millrace/json.h"

void mr_encoder_init(mr_encoder *encoder, const mr_run *run)
{
    const mr_indexer_plan *plan = &run->job->indexer;
    *encoder = (mr_encoder){
        .run = run,
        .plan = plan,
        .sends = plan->send_enabled && !mr_run_is_preview(run),
        .keeps_id = mr_filter_keeps(&plan->filter, MR_FIELD_ID),
        .keeps_run_id =
            plan->include_run_id && !mr_str_list_has(plan->filter.blacklist, MR_FIELD_RUN_ID),
    };
}

static mr_str copy_if_present(mr_arena *arena, mr_str text)
{
    return text.ptr ? mr_arena_copy(arena, text) : text;
}

const mr_route *mr_route_copy(mr_arena *arena, const mr_route *route)
{
    if (!route)
        return NULL;
    mr_route *copy = mr_arena_alloc(arena, sizeof *copy);
    *copy = (mr_route){route->kind, copy_if_present(arena, route->index),
                       copy_if_present(arena, route->field), copy_if_present(arena, route->value)};
    return copy;
}

/* Absent when the setting is, or the document has no such text. */
static mr_str text_of(mr_doc *doc, mr_str configured_field)
{
    return configured_field.ptr ? mr_doc_text(doc, configured_field) : MR_STR_NONE;
}

/* NULL for a write to the default index. */
static const mr_route *find_route(const mr_indexer_plan *plan, mr_doc *doc)
{
    mr_str index = text_of(doc, plan->index_override_field);
    mr_str marker = text_of(doc, plan->deletion_marker_field);
    bool is_deletion = marker.ptr && mr_str_equal(marker, plan->deletion_marker_value);
    if (MR_LIKELY(!index.len && !is_deletion))
        return NULL;

    mr_route *route = mr_arena_alloc(doc->arena, sizeof *route);
    *route = (mr_route){is_deletion ? MR_OP_DELETE : MR_OP_WRITE, index.len ? index : MR_STR_NONE};
    if (is_deletion && plan->delete_by_field_field.ptr &&
        mr_doc_has(doc, plan->delete_by_field_field) &&
        mr_doc_has(doc, plan->delete_by_value_field)) {
        route->kind = MR_OP_DELETE_BY_FIELD;
        route->field = mr_doc_text(doc, plan->delete_by_field_field);
        route->value = mr_doc_text(doc, plan->delete_by_value_field);
    }
    return route;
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
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "attached children would replace the field '%s'; choose another "
                       "indexer.childDocumentsField",
                       plan->children_field.ptr);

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

/* Leaves `doc` as the backend is to get it, or as it was if that fails. */
static mr_status shape_document(const mr_encoder *encoder, const mr_operation *operation,
                                mr_doc *doc, mr_error *err)
{
    mr_operation_kind kind = mr_operation_type(operation);
    const mr_route *route = operation->item.route;
    if (kind == MR_OP_DELETE_BY_FIELD && (!route->field.len || !route->value.ptr))
        return mr_fail(err, MR_ERR_DOCUMENT, "a deletion by field needs text in both '%s' and '%s'",
                       encoder->plan->delete_by_field_field.ptr,
                       encoder->plan->delete_by_value_field.ptr);
    const mr_value *children = NULL;
    if (kind == MR_OP_WRITE && mr_doc_children(doc))
        MR_TRY(filter_children(encoder, doc, &children, err));

    if (operation->item.id.ptr != doc->id.ptr)
        mr_doc_set_id(doc, operation->item.id);
    filter_fields(encoder, doc);
    if (children)
        mr_doc_put(doc, encoder->plan->children_field, children);
    return MR_OK;
}

static mr_status write_bytes(const mr_encoder *encoder, mr_operation *operation, mr_doc *doc,
                             mr_buf *out, mr_error *err)
{
    const mr_indexer_def *def = encoder->plan->def;
    mr_item *item = &operation->item;
    operation->start = out->len;
    MR_TRY(def->encode(encoder->plan->self, operation, doc, out, err));
    item->body_len = (uint32_t)(out->len - operation->start);
    if ((def->abilities & MR_CAN_REJECT) && !item->json_len)
        mr_operation_write_json(operation, doc, out);
    item->bytes.len = out->len - operation->start;
    return item->bytes.len <= UINT32_MAX
               ? MR_OK
               : mr_fail(err, MR_ERR_DOCUMENT, "the encoded document is over 4 GiB");
}

static void observe(const mr_encoder *encoder, const mr_operation *operation, mr_doc *doc)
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

mr_status mr_encode(const mr_encoder *encoder, mr_doc *doc, const mr_item *origin, mr_packet *part,
                    mr_failure *failure, mr_error *err)
{
    mr_str id = text_of(doc, encoder->plan->id_override_field);
    mr_operation operation = {.item = {.kind = MR_ITEM_OPERATION,
                                       .record = origin->record,
                                       .receipts = origin->receipts,
                                       .id = id.len ? id : doc->id,
                                       .route = find_route(encoder->plan, doc)}};
    size_t start = part->bytes.len;
    mr_status status = shape_document(encoder, &operation, doc, err);
    if (status == MR_OK && encoder->sends)
        status = write_bytes(encoder, &operation, doc, &part->bytes, err);
    if (MR_UNLIKELY(status != MR_OK)) {
        part->bytes.len = start;
        *failure = (mr_failure){.phase = "indexer",
                                .id = operation.item.id,
                                .route = operation.item.route,
                                .cause = err->message,
                                .doc = doc};
        return status;
    }
    if (MR_UNLIKELY(mr_run_is_preview(encoder->run)))
        observe(encoder, &operation, doc);

    mr_item *item = mr_packet_add(part, MR_ITEM_OPERATION, origin);
    *item = operation.item;
    item->id = mr_arena_copy(part->arena, item->id);
    item->route = mr_route_copy(part->arena, item->route);
    return MR_OK;
}

void mr_operation_write_json(mr_operation *operation, const mr_doc *doc, mr_buf *out)
{
    size_t start = out->len;
    mr_json_write_doc(out, doc);
    operation->item.json_start = (uint32_t)(start - operation->start);
    operation->item.json_len = (uint32_t)(out->len - start);
}

mr_operation_kind mr_operation_type(const mr_operation *operation)
{
    return operation->item.route ? operation->item.route->kind : MR_OP_WRITE;
}

mr_str mr_operation_id(const mr_operation *operation)
{
    return operation->item.id;
}

mr_str mr_operation_index(const mr_operation *operation)
{
    return operation->item.route ? operation->item.route->index : MR_STR_NONE;
}

mr_str mr_operation_field(const mr_operation *operation)
{
    return operation->item.route ? operation->item.route->field : MR_STR_NONE;
}

mr_str mr_operation_value(const mr_operation *operation)
{
    return operation->item.route ? operation->item.route->value : MR_STR_NONE;
}

mr_str mr_operation_bytes(const mr_operation *operation)
{
    return (mr_str){operation->item.bytes.ptr, operation->item.body_len};
}
