/* Nop: does all the work of indexing but the sending. */
#include "indexers/indexers.h"

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    mr_operation_write_json(operation, doc, out);
    return MR_OK;
}

static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    return MR_OK;
}

const mr_indexer_def mr_indexer_nop = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "Nop",
            .alias = "NopIndexer",
            .summary = "Serialise each document and discard it: for trying and timing pipelines.",
            .example = "",
        },
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST |
                 MR_CAN_ROUTE_SHARD | MR_CAN_VERSION | MR_CAN_CREATE_INDEX,
    .encode = encode,
    .send = send_request,
};
