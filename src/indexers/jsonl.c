/* JSONL: one JSON object a line. */
#include "indexers/indexers.h"
#include "indexers/output_file.h"

static mr_status open_file(void *self, mr_run *run, mr_error *err)
{
    return mr_output_file_open(self, run, MR_STR(""), err);
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    mr_operation_write_json(operation, doc, out);
    mr_buf_put(out, '\n');
    return MR_OK;
}

const mr_indexer_def mr_indexer_jsonl = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "JSONL",
            .summary = "Write each document as one line of JSON.",
            .example = "path: out/documents.jsonl",
            .options = mr_output_file_options,
            .size = sizeof(mr_output_file),
            .prepare = mr_output_file_prepare,
        },
    .block = "jsonl",
    .abilities = MR_CAN_NEST,
    .open = open_file,
    .close = mr_output_file_close,
    .encode = encode,
    .send = mr_output_file_send,
};
