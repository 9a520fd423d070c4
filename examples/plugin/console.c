/* Console: an indexer. The engine filters, batches and counts; a backend encodes and sends. */
#include <errno.h>
#include <millrace/indexer.h>
#include <stdio.h>

typedef struct {
    mr_str prefix;
} console;

static const mr_option options[] = {
    {.name = "prefix",
     .type = MR_OPT_STRING,
     .help = "Text to put before each line.",
     .offset = offsetof(console, prefix)},
    {0},
};

/* Runs on all workers at once. */
static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    mr_buf_append(out, ((const console *)self)->prefix);
    mr_operation_write_json(operation, doc, out);
    mr_buf_put(out, '\n');
    return MR_OK;
}

/* Returning MR_OK says that the documents are stored. */
static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    for (size_t i = 0; i < mr_request_count(request); i++) {
        mr_str line = mr_operation_bytes(mr_request_operation(request, i));
        (void)fwrite(line.ptr, 1, line.len, stdout);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return mr_fail(err, MR_ERR_FATAL, "cannot write: %s", strerror(errno));
    return MR_OK;
}

const mr_indexer_def console_indexer = {
    .component = {MR_INDEXER_ABI, .name = "Console", .summary = "Print each document.",
                  .example = "prefix: \"> \"", .options = options, .size = sizeof(console)},
    .block = "console",
    .encode = encode,
    .send = send_request,
};
