/* Print: log documents, or save them as JSON Lines. */
#include <glib.h>

#include "millrace/json.h"
#include "millrace/stage.h"
#include "stages/flow/line_file.h"

/* Lines are written in blocks, unless they come slowly enough for somebody to follow them. */
enum {
    BLOCK_BYTES = 64 << 10,
    SLOW_MICROSECONDS = 10 * 1000,
};

typedef struct {
    bool should_log;
    mr_str output_file;
    bool overwrite;
    bool file_per_worker;
    mr_field_filter filter;
    const char *path;
    mr_line_files *files;
    size_t worker;
    mr_line_file *file; /* NULL until the first document. */
    mr_buf lines;       /* Not yet written. */
    int64_t written_at;
} print;

static const mr_option options[] = {
    {.name = "shouldLog",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Log each document at level INFO.",
     .offset = offsetof(print, should_log)},
    {.name = "outputFile",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "File that gets one line for each document. It is opened at the first document.",
     .offset = offsetof(print, output_file)},
    {.name = "overwriteFile",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Empty the file once in each run, rather than adding to it.",
     .offset = offsetof(print, overwrite)},
    {.name = "appendThreadName",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Give each worker a file of its own: out.jsonl becomes out-worker-1.jsonl.",
     .offset = offsetof(print, file_per_worker)},
    {.name = "whitelist",
     .type = MR_OPT_STRING_LIST,
     .help = "Show only these fields, and id.",
     .offset = offsetof(print, filter.whitelist)},
    {.name = "blacklist",
     .type = MR_OPT_STRING_LIST,
     .help = "Hide these fields, other than id.",
     .offset = offsetof(print, filter.blacklist)},
    {0},
};

static char *path_for_worker(const print *stage, size_t worker)
{
    if (!stage->file_per_worker)
        return g_strdup(stage->path);
    const char *slash = strrchr(stage->path, '/');
    const char *dot = strrchr(slash ? slash : stage->path, '.');
    int stem = (int)(dot ? (size_t)(dot - stage->path) : strlen(stage->path));
    return g_strdup_printf("%.*s-worker-%zu%s", stem, stage->path, worker + 1, stage->path + stem);
}

static void prepare(void *self, mr_setup *setup)
{
    enum {
        WORKERS_DECLARED = 256 /* The number of workers is not known yet. */
    };
    print *stage = self;
    if (stage->output_file.ptr)
        stage->path = mr_setup_local_path(setup, "outputFile", stage->output_file);
    else if (stage->file_per_worker && mr_setup_has(setup, "appendThreadName"))
        mr_setup_warn(setup, "appendThreadName",
                      "appendThreadName has no effect without outputFile");
    if (!stage->path)
        return;
    stage->files = mr_line_files_of(setup);
    for (size_t worker = 0; worker < (stage->file_per_worker ? WORKERS_DECLARED : 1); worker++) {
        g_autofree char *path = path_for_worker(stage, worker);
        mr_setup_writes(setup, "outputFile", path);
    }
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    print *stage = self;
    stage->worker = worker;
    if (mr_run_is_preview(run))
        stage->path = NULL;
    return MR_OK;
}

static mr_status write_lines(print *stage, mr_error *err)
{
    mr_str lines = mr_buf_str(&stage->lines);
    stage->lines.len = 0;
    stage->written_at = g_get_monotonic_time();
    return stage->file ? mr_line_file_write(stage->file, lines, err) : MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    print *stage = self;
    mr_status status = write_lines(stage, err);
    mr_buf_free(&stage->lines);
    return status;
}

static void write_shown_fields(mr_buf *out, mr_doc *doc, const mr_field_filter *filter)
{
    if (filter->whitelist.count == 0 && filter->blacklist.count == 0) {
        mr_json_write_doc(out, doc);
        return;
    }
    mr_builder shown = {mr_doc_arena(doc)};
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        if (mr_str_equal(name, MR_STR("id")) || mr_filter_keeps(filter, name))
            mr_builder_add_member(&shown, name, mr_doc_get(doc, name));
    }
    mr_json_write_value(out, mr_builder_object(&shown));
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    print *stage = self;
    mr_buf *lines = &stage->lines;
    size_t start = lines->len;
    write_shown_fields(lines, doc, &stage->filter);
    if (stage->should_log)
        mr_log(MR_LOG_INFO, "Print", "%.*s", (int)(lines->len - start), lines->data + start);
    if (stage->path && !stage->file) {
        g_autofree char *path = path_for_worker(stage, stage->worker);
        MR_TRY(mr_line_file_open(stage->files, path, stage->overwrite, &stage->file, err));
    }
    mr_buf_put(lines, '\n');
    bool is_due =
        lines->len >= BLOCK_BYTES || g_get_monotonic_time() - stage->written_at > SLOW_MICROSECONDS;
    return is_due ? write_lines(stage, err) : MR_OK;
}

const mr_stage_def mr_stage_print = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Print",
            .summary = "Log each document as JSON, or save it to a file. The pipeline then "
                       "defaults to one worker, which keeps the lines in order.",
            .example = "outputFile: seen.jsonl, shouldLog: false, blacklist: [file_content]",
            .options = options,
            .size = sizeof(print),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
    .prefers_one_worker = true,
};
