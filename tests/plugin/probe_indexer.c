/* Probe: reports each request as "send INDEX: OPERATION ...". */
#include <unistd.h>

#include "probes.h"

typedef struct {
    mr_str_list reject;
    mr_str_list abort_on;
    bool fail_open;
    bool quiet;
    int64_t delay; /* For each request, in microseconds. */
} indexer;

static const mr_option options[] = {
    PROBE_OPTION("reject", STRING_LIST, indexer, reject),
    PROBE_OPTION("abortOn", STRING_LIST, indexer, abort_on),
    PROBE_OPTION("failOpen", BOOL, indexer, fail_open),
    PROBE_OPTION("quiet", BOOL, indexer, quiet),
    PROBE_OPTION("delay", INT, indexer, delay),
    {0},
};

static mr_status open_indexer(void *self, mr_run *run, mr_error *err)
{
    return ((indexer *)self)->fail_open ? mr_fail(err, MR_ERR_FATAL, "told to fail") : MR_OK;
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    if (mr_operation_type(operation) == MR_OP_DELETE_BY_FIELD)
        mr_buf_printf(out, "-%.*s=%.*s", MR_STR_ARG(mr_operation_field(operation)),
                      MR_STR_ARG(mr_operation_value(operation)));
    else
        mr_buf_printf(out, "%s%.*s", mr_operation_type(operation) == MR_OP_DELETE ? "-" : "",
                      MR_STR_ARG(mr_operation_id(operation)));
    return MR_OK;
}

static mr_status send_request(void *argument, mr_request *request, mr_error *err)
{
    indexer *self = argument;
    mr_buf line = {0};
    mr_status status = MR_OK;
    usleep((useconds_t)self->delay);
    for (size_t i = 0; i < mr_request_count(request) && status == MR_OK; i++) {
        const mr_operation *operation = mr_request_operation(request, i);
        mr_buf_put(&line, ' ');
        mr_buf_append(&line, mr_operation_bytes(operation));
        if (mr_str_list_has(self->reject, mr_operation_id(operation)) &&
            mr_fail(err, MR_ERR_DOCUMENT, "told to reject"))
            mr_request_fail(request, i, err);
        if (mr_str_list_has(self->abort_on, mr_operation_id(operation)))
            status = mr_fail(err, MR_ERR_FATAL, "told to abort");
    }
    if (!self->quiet && status == MR_OK)
        PROBE_EVENT("send %.*s:%.*s",
                    MR_STR_ARG(mr_operation_index(mr_request_operation(request, 0))),
                    MR_STR_ARG(mr_buf_str(&line)));
    mr_buf_free(&line);
    return status;
}

const mr_indexer_def probe_indexer = {
    .component = {MR_INDEXER_ABI, .name = "Probe", .options = options, .size = sizeof(indexer)},
    .block = "probe",
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_REJECT,
    .open = open_indexer,
    .encode = encode,
    .send = send_request,
};
