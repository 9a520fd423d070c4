/* What backends can ask of operations and requests, and filling shipments. */
#include "engine/delivery/operation.h"

#include "millrace/json.h"

static const mr_route *route_of(const mr_operation *operation)
{
    static const mr_route plain_write = {MR_OP_WRITE};
    return operation->item.route ? operation->item.route : &plain_write;
}

mr_operation_kind mr_operation_type(const mr_operation *operation)
{
    return route_of(operation)->kind;
}

mr_str mr_operation_id(const mr_operation *operation)
{
    return operation->item.id;
}

mr_str mr_operation_index(const mr_operation *operation)
{
    return route_of(operation)->index;
}

mr_str mr_operation_routing(const mr_operation *operation)
{
    return route_of(operation)->routing;
}

mr_version_type mr_operation_version(const mr_operation *operation, int64_t *version)
{
    *version = route_of(operation)->version;
    return route_of(operation)->version_type;
}

mr_str mr_operation_field(const mr_operation *operation)
{
    return route_of(operation)->field;
}

mr_str mr_operation_value(const mr_operation *operation)
{
    return route_of(operation)->value;
}

mr_str mr_operation_bytes(const mr_operation *operation)
{
    return (mr_str){operation->item.bytes.ptr, operation->item.body_len};
}

void mr_operation_write_json(mr_operation *operation, const mr_doc *doc, mr_buf *out)
{
    size_t start = out->len;
    mr_json_write_doc(out, doc);
    if (operation->is_unchanged) {
        operation->item.json_start = (uint32_t)(start - operation->start);
        operation->item.json_len = (uint32_t)(out->len - start);
    }
}

void mr_operation_refuse(mr_operation *operation, const char *reason, bool may_retry)
{
    g_free(operation->refusal);
    operation->refusal = g_strdup(reason);
    operation->may_retry = may_retry;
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
    *copy = *route;
    copy->index = copy_if_present(arena, route->index);
    copy->routing = copy_if_present(arena, route->routing);
    copy->field = copy_if_present(arena, route->field);
    copy->value = copy_if_present(arena, route->value);
    return copy;
}

size_t mr_request_count(const mr_request *request)
{
    return request->count;
}

const mr_operation *mr_request_operation(const mr_request *request, size_t index)
{
    return &request->operations[index];
}

mr_buf *mr_request_buffer(mr_request *request)
{
    request->buffer.len = 0;
    return &request->buffer;
}

mr_arena *mr_request_arena(mr_request *request)
{
    return request->arena;
}

bool mr_request_is_repeat(const mr_request *request)
{
    return request->is_repeat;
}

void mr_request_went_unanswered(mr_request *request, int64_t nanoseconds)
{
    request->unanswered_for = MAX(request->unanswered_for, nanoseconds);
}

void mr_request_fail(mr_request *request, size_t index, const mr_error *cause)
{
    bool may_retry = request->plan->def->is_remote && cause->status == MR_ERR_SERVICE &&
                     mr_indexer_retries(request->plan, cause->http_status);
    mr_operation_refuse(&request->operations[index], cause->message, may_retry);
    if (may_retry && (request->retry_cause.status == MR_OK ||
                      cause->retry_after > request->retry_cause.retry_after))
        request->retry_cause = *cause;
}

mr_shipment *mr_shipment_new(void)
{
    mr_shipment *shipment = mr_alloc_apart(sizeof *shipment);
    shipment->arena = mr_arena_new();
    shipment->link.data = shipment;
    return shipment;
}

void mr_shipment_reset(mr_shipment *shipment)
{
    for (size_t i = 0; i < shipment->count; i++) {
        if (shipment->operations[i].refusal)
            g_free(shipment->operations[i].refusal);
    }
    mr_arena_reset(shipment->arena);
    *shipment = (mr_shipment){.operations = shipment->operations,
                              .capacity = shipment->capacity,
                              .arena = shipment->arena,
                              .link.data = shipment};
}

void mr_shipment_free(void *argument)
{
    mr_shipment *shipment = argument;
    mr_shipment_reset(shipment);
    mr_arena_free(shipment->arena);
    g_free(shipment->operations);
    free(shipment);
}

void mr_shipment_add(mr_shipment *shipment, const mr_item *item)
{
    if (shipment->count == shipment->capacity) {
        shipment->capacity = MAX(4, 2 * shipment->capacity);
        shipment->operations = g_renew(mr_operation, shipment->operations, shipment->capacity);
    }
    mr_operation *added = &shipment->operations[shipment->count];
    *added = (mr_operation){.item = *item,
                            .holds_receipts =
                                shipment->count == 0 || added[-1].item.receipts != item->receipts};
    if (added->holds_receipts)
        item->receipts->holds++;
    shipment->count++;
    shipment->bytes += item->body_len;
    shipment->memory += item->bytes.len + sizeof *added;
}

void mr_shipment_stop_borrowing(mr_shipment *shipment)
{
    for (; shipment->owned < shipment->count; shipment->owned++) {
        mr_item *item = &shipment->operations[shipment->owned].item;
        item->bytes = mr_arena_copy(shipment->arena, item->bytes);
        item->id = mr_arena_copy(shipment->arena, item->id);
        item->route = mr_route_copy(shipment->arena, item->route);
    }
}
