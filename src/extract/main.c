/* millrace-extract: the child of TextExtractor and XLSXFileHandler, in which a parser's crash or
 * hang costs one document. */
#include <locale.h>
#include <malloc.h>
#include <stdio.h>

#include "extract/extract.h"
#include "formats/xlsx_handler.h"
#include "millrace/json.h"
#include "millrace/process.h"
#include "stages/extraction/protocol.h"

enum {
    /* A file may unpack to this much, and this many times its size. Deflate can reach 1,032. */
    UNPACK_BYTES = 32 << 20,
    UNPACK_FACTOR = 200,
    LARGE_BLOCK = 1 << 20,
};

mr_status mr_extract_unpack(mr_extraction *job, uint64_t bytes, mr_error *err)
{
    if (bytes <= job->unpack_budget) {
        job->unpack_budget -= bytes;
        return mr_extract_check_room(job, err);
    }
    job->met_limit = true;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "it unpacks to more than %d MiB plus %d times its size, as a zip bomb does",
                   UNPACK_BYTES >> 20, UNPACK_FACTOR);
}

static uint64_t unpack_budget(const mr_file *file)
{
    return UNPACK_BYTES + (uint64_t)UNPACK_FACTOR * file->bytes.len;
}

/* Appends a message and a NUL, which does not count. False at the end of the channel. */
static bool receive(FILE *channel, mr_buf *into)
{
    uint32_t length;
    if (fread(&length, sizeof length, 1, channel) != 1)
        return false;
    length = GUINT32_FROM_LE(length);
    if (fread(mr_buf_reserve(into, length), 1, length, channel) != length)
        return false;
    into->len += length;
    into->data[into->len] = '\0';
    return true;
}

static bool receive_pieces(FILE *channel, mr_buf *into)
{
    for (size_t before = SIZE_MAX; before != into->len;) {
        before = into->len;
        if (!receive(channel, into))
            return false;
    }
    return true;
}

bool mr_extract_reply(FILE *channel, mr_str message)
{
    uint32_t length = GUINT32_TO_LE((uint32_t)message.len);
    return fwrite(&length, sizeof length, 1, channel) == 1 &&
           fwrite(message.ptr, 1, message.len, channel) == message.len;
}

static mr_status conclude(mr_extraction *job, mr_status status, mr_error *err)
{
    if (status != MR_OK && status != MR_ERR_STOPPED)
        return status;
    if (job->text.len > job->max_text && job->enough_text > job->max_text)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "its text is longer than %zu bytes (limits.maxRecordBytes); "
                       "textContentLimit keeps the start",
                       job->max_text);
    if (job->first_excuse && mr_text_is_blank(mr_buf_str(&job->text)))
        return mr_fail(err, MR_ERR_DOCUMENT, "%s", job->first_excuse);
    return MR_OK;
}

static bool answer(mr_extraction *job, const mr_file *file, FILE *channel)
{
    mr_arena *arena = job->arena = mr_arena_new();
    job->metadata = job->warnings = (mr_builder){arena};
    job->unpack_budget = unpack_budget(file);
    job->metadata_names = g_hash_table_new(g_str_hash, g_str_equal);
    job->cell_start = 0;
    job->met_limit = false;
    job->first_excuse = NULL;
    mr_error err;
    mr_status status = conclude(job, mr_extract(job, file, &err), &err);

    mr_builder object = {arena};
    mr_builder_add_member(&object, MR_STR("metadata"), mr_builder_array(&job->metadata));
    mr_builder_add_member(&object, MR_STR("warnings"), mr_builder_array(&job->warnings));
    g_autofree char *message = status == MR_OK ? NULL : g_utf8_make_valid(err.message, -1);
    if (message) {
        mr_builder_add_member(&object, MR_STR("error"),
                              mr_value_string(arena, mr_str_from(message)));
        mr_builder_add_member(&object, MR_STR("fatal"), mr_value_bool(status == MR_ERR_FATAL));
        job->text.len = 0;
    }
    mr_buf json = {0};
    mr_json_write_value(&json, mr_builder_object(&object));
    job->text.len = MIN(job->text.len, job->max_text);
    bool is_sent = mr_extract_reply(channel, mr_buf_str(&json)) &&
                   mr_extract_reply(channel, mr_buf_str(&job->text)) && fflush(channel) == 0;
    mr_buf_free(&json);
    mr_buf_free(&job->text);
    g_hash_table_unref(job->metadata_names);
    mr_arena_free(arena);
    return is_sent;
}

static bool serve_one(mr_extraction *job, FILE *requests, FILE *replies)
{
    mr_buf name = {0};
    mr_buf type = {0};
    mr_buf bytes = {0};
    bool goes_on =
        receive(requests, &name) && receive(requests, &type) && receive_pieces(requests, &bytes);
    if (goes_on) {
        const char *charset = strcasestr(type.data, "charset=");
        mr_file file = {mr_buf_str(&bytes), name.data, type.data,
                        charset ? charset + strlen("charset=") : ""};
        goes_on = answer(job, &file, replies);
    }
    mr_buf_free(&name);
    mr_buf_free(&type);
    mr_buf_free(&bytes);
    return goes_on;
}

/* XLSXFileHandler's one file. */
static int serve_sheets(char **argv, FILE *requests, FILE *replies)
{
    mr_extraction job = {
        .enough_text = SIZE_MAX,
        .max_text = SIZE_MAX,
        .replies = replies,
        .sheets = {g_str_equal(argv[MR_SHEETS_FORMATTED], "true"),
                   (const char *const *)argv + MR_SHEETS_NAMES},
        .arena = mr_arena_new(),
    };
    mr_buf bytes = {0};
    mr_error err;
    size_t max_depth = (size_t)g_ascii_strtoll(argv[MR_SHEETS_MAX_DEPTH], NULL, 10);
    bool is_ready = receive_pieces(requests, &bytes) &&
                    mr_xml_parser_new(MR_STR(""), max_depth, &job.xml, &err) == MR_OK;
    mr_file file = {mr_buf_str(&bytes)};
    job.unpack_budget = unpack_budget(&file);
    if (is_ready)
        mr_send_sheets(&job, &file);
    mr_xml_parser_free(job.xml);
    mr_arena_free(job.arena);
    mr_buf_free(&bytes);
    return is_ready ? 0 : 1;
}

int main(int argc, char **argv)
{
    bool wants_sheets =
        argc >= MR_SHEETS_NAMES && g_str_equal(argv[MR_SHEETS_MODE], MR_SHEETS_WORD);
    bool is_called_rightly = (wants_sheets || argc >= MR_EXTRACT_IGNORED_TYPES) &&
                             g_str_equal(argv[MR_EXTRACT_VERSION], MR_VERSION);
    FILE *requests = is_called_rightly ? fdopen(MR_PROCESS_CHANNEL, "r") : NULL;
    FILE *replies = requests ? fdopen(MR_PROCESS_CHANNEL, "w") : NULL;
    if (!replies) {
        (void)fputs("This program is run by the TextExtractor stage of millrace " MR_VERSION ".\n",
                    stderr);
        return 2;
    }
    if (wants_sheets)
        return serve_sheets(argv, requests, replies);
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's encoding. */
    /* What one large file needed goes back to the system. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK);
    mr_extraction job = {
        .enough_text = (size_t)g_ascii_strtoll(argv[MR_EXTRACT_ENOUGH_TEXT], NULL, 10),
        .max_text = (size_t)g_ascii_strtoll(argv[MR_EXTRACT_MAX_TEXT], NULL, 10),
        .max_depth = (size_t)g_ascii_strtoll(argv[MR_EXTRACT_MAX_DEPTH], NULL, 10),
        .memory_limit = g_ascii_strtoll(argv[MR_EXTRACT_MEMORY_LIMIT], NULL, 10),
        .ignored_types = (const char *const *)argv + MR_EXTRACT_IGNORED_TYPES,
    };
    mr_error err;
    if (mr_xml_parser_new(MR_STR(""), job.max_depth, &job.xml, &err) != MR_OK ||
        mr_html_parser_new(job.max_depth, &job.html, &err) != MR_OK) {
        (void)fputs(err.message, stderr);
        return 1;
    }
    while (serve_one(&job, requests, replies))
        ;
    mr_xml_parser_free(job.xml);
    mr_html_parser_free(job.html);
    return 0;
}
