/* A draft as commented HOCON. The source's text only ever goes through `quote` or `comment`. */
#include <inttypes.h>
#include <stdarg.h>

#include "base/log.h"
#include "cli/init/init.h"
#include "millrace/json.h"

#define COMPRESSED "gz|bz2|xz|zst"

static const char *const handler_classes[] = {
    [MR_FORMAT_CSV] = "CSVFileHandler",   [MR_FORMAT_TSV] = "CSVFileHandler",
    [MR_FORMAT_JSON] = "JsonFileHandler", [MR_FORMAT_XLSX] = "XLSXFileHandler",
    [MR_FORMAT_XML] = "XMLFileHandler",
};

static const char *quote(const mr_draft *draft, const char *text)
{
    mr_buf json = {0};
    mr_json_write_string(&json, mr_str_from(text));
    const char *quoted = mr_arena_copy(draft->arena, mr_buf_str(&json)).ptr;
    mr_buf_free(&json);
    return quoted;
}

/* One line, whatever the arguments hold. */
MR_PRINTF(3, 4) static void comment(mr_buf *out, int indent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    mr_buf_printf(out, "%*s# ", indent, "");
    mr_append_printable(out, mr_str_from(valid));
    mr_buf_put(out, '\n');
}

static const char *name_of(const mr_file_group *group)
{
    return group->extension ? group->extension : "documents";
}

static bool is_packed(const mr_file_group *group)
{
    return group->has_compressed || group->has_archived;
}

static void write_filters(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    if (group) {
        mr_buf_printf(out, "  filterOptions.includes: [\"(?is).*[.]");
        if (group->extension)
            mr_buf_printf(out, "%s", group->extension);
        else
            mr_buf_printf(out, "(%s%.*s)", mr_document_extensions,
                          MR_STR_ARG(mr_buf_str(&draft->demoted)));
        mr_buf_printf(out, "%s\"", group->has_compressed ? "([.](" COMPRESSED "))?" : "");
        if (group->has_archived)
            mr_buf_printf(out, ", \"(?is).*[.](zip|tar%s)\"",
                          group->has_compressed ? "|tar[.](" COMPRESSED ")|t(" COMPRESSED ")" : "");
        mr_buf_printf(out, "]\n");
    }
    mr_buf_printf(out, "  filterOptions.excludes: [\"(?s)(.*/)?([.]|~[$])[^/]*\"]"
                       "  # hidden files, and Office's locks\n");
    for (guint i = 0; i < draft->hidden_folders->len; i++)
        mr_buf_printf(out, "%s%s%s", i ? ", " : "  filterOptions.pathsToSkip: [",
                      quote(draft, draft->hidden_folders->pdata[i]),
                      i + 1 == draft->hidden_folders->len ? "]\n" : "");
}

void mr_draft_write_files(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    mr_buf_printf(out, "  class: FileConnector\n  paths: [%s]\n", quote(draft, draft->source));
    if (!draft->is_one_file)
        write_filters(out, draft, group);
    if (!group || group->has_compressed)
        mr_buf_printf(out, "  fileOptions.handleCompressedFiles: true\n");
    if (!group || group->has_archived)
        mr_buf_printf(out, "  fileOptions.handleArchivedFiles: true\n");
}

static void write_id(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    bool is_xml = group->format == MR_FORMAT_XML;
    const char *key = is_xml ? "xpathIdPath" : "idField";
    if (group->id) {
        comment(out, 4, "Unique in the sample. Of two records with one id, the later is kept.");
        mr_buf_printf(out, "    %s: %s\n", key, quote(draft, group->id));
        return;
    }
    if (group->maybe_id)
        comment(out, 4, "If it is unique across all the files, use %s: %s instead.", key,
                quote(draft, group->maybe_id));
    else
        comment(out, 4, "No field was both unique and named like an id. If one is, set %s instead.",
                key);
    comment(out, 4, "These ids are positions, so they shift when a record is inserted.");
    mr_buf_printf(out, "    %s\n", is_xml ? "xpathIdPath: \"''\"" : "idFromPosition: true");
}

static void write_handler(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    mr_buf_printf(out, "  fileHandlers.%s {\n    class: %s\n", group->extension,
                  handler_classes[group->format]);
    if (group->format == MR_FORMAT_CSV)
        comment(out, 4, "Each file's header shows its separator, unless separatorChar is set.");
    if (group->format == MR_FORMAT_TSV)
        mr_buf_printf(out, "    useTabs: true\n");
    if (group->format == MR_FORMAT_XML) {
        comment(out, 4, "Each of these elements is a document. What is outside them is not read.");
        mr_buf_printf(out, "    xmlRootPath: %s\n", quote(draft, group->xml_record));
    }
    if (draft->encoding && group->format != MR_FORMAT_XLSX)
        mr_buf_printf(out, "    encoding: %s\n", quote(draft, draft->encoding));
    write_id(out, draft, group);
    mr_buf_printf(out, "  }\n");
}

static void write_connector(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    const char *name = name_of(group);
    mr_buf_printf(out, "{\n");
    if (group->extension)
        comment(out, 2, "The sample was %s%" PRIu64 " record%s of %" PRIu64 " file%s.",
                group->sample.documents == MR_SAMPLE_SIZE ? "the first " : "",
                group->sample.documents, group->sample.documents == 1 ? "" : "s", group->files,
                group->files == 1 ? "" : "s");
    mr_buf_printf(out, "  name: %s\n  pipeline: %s\n", name, name);
    mr_draft_write_files(out, draft, group);
    if (group->id && draft->groups->len > 1)
        mr_buf_printf(out, "  docIdPrefix: \"%s-\"  # so that no other connector has these ids\n",
                      name);
    if (group->extension)
        write_handler(out, draft, group);
    else if (!is_packed(group))
        mr_buf_printf(out,
                      "  fileOptions.getFileContent: false  # the extractor reads each file\n");
    mr_buf_put(out, '}');
}

static void write_extraction(mr_buf *out, const mr_file_group *group)
{
    mr_buf_printf(out,
                  "    {\n      class: TextExtractor\n      %s\n      metadataPrefix: \"\"\n"
                  "      whitelist: [content_type, dc_title, dc_creator, dcterms_created]\n    }\n",
                  is_packed(group)
                      ? "byteArrayField: file_content\n      metadataFields.resourceName: file_path"
                      : "filePathField: file_path");
    if (is_packed(group))
        mr_buf_printf(out, "    { class: DeleteFields, fields: [file_content] }\n");
    comment(out, 4, "To index passages in place of whole files:");
    comment(out, 4, "{ class: ChunkText, source: text, chunkingMethod: recursive }");
    comment(
        out, 4,
        "{ class: EmitNestedChildren, dropParent: true, fieldsToCopy { file_path: file_path } }");
}

static void write_xml_fields(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    mr_buf_printf(out, "    {\n      class: XPathExtractor\n      fieldMapping {\n");
    for (guint i = 0; i < group->xml_fields->len; i++) {
        const mr_xml_field *field = &g_array_index(group->xml_fields, mr_xml_field, i);
        mr_buf_printf(out, "        %s: [%s]\n", quote(draft, field->xpath),
                      quote(draft, field->field));
    }
    mr_buf_printf(out, "      }\n    }\n");
    comment(out, 4, "`xml` keeps the whole element. Once the fields above are all that you need:");
    comment(out, 4, "{ class: DeleteFields, fields: [xml] }");
}

static const char *date_stage(const mr_draft *draft, const mr_date_field_plan *date,
                              const char *pattern)
{
    return mr_arena_printf(
               draft->arena,
               "{ class: ParseDate, source: [%s], dest: [%s], formatStrs: [%s], timeZoneId: UTC }",
               quote(draft, date->field), quote(draft, date->dest), quote(draft, pattern))
        .ptr;
}

static void write_date(mr_buf *out, const mr_draft *draft, const mr_date_field_plan *date)
{
    if (date->rival) {
        comment(out, 4, "Dates such as %s do not show whether the day is first. Choose one:",
                date->example);
        comment(out, 4, "%s", date_stage(draft, date, date->pattern));
        comment(out, 4, "%s", date_stage(draft, date, date->rival));
    } else {
        comment(out, 4, "Reads dates such as %s.", date->example);
        mr_buf_printf(out, "    %s\n", date_stage(draft, date, date->pattern));
    }
}

static void write_pipeline(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    mr_buf_printf(out, "{\n  name: %s\n  stages: [\n", name_of(group));
    if (!group->extension)
        write_extraction(out, group);
    if (group->xml_fields->len)
        write_xml_fields(out, draft, group);
    for (guint i = 0; i < group->dates->len; i++)
        write_date(out, draft, &g_array_index(group->dates, mr_date_field_plan, i));
    mr_buf_printf(out, "  ]\n}");
}

void mr_draft_write_group(mr_buf *out, const mr_draft *draft, const mr_file_group *group)
{
    mr_buf_printf(out, "connectors: [");
    write_connector(out, draft, group);
    mr_buf_printf(out, "]\npipelines: [");
    write_pipeline(out, draft, group);
    mr_buf_printf(out, "]\nindexer.type: Nop\n");
}

static void write_list(mr_buf *out, const char *key, const mr_draft *draft,
                       void (*write)(mr_buf *, const mr_draft *, const mr_file_group *))
{
    mr_buf_printf(out, "%s: [", key);
    for (guint i = 0; i < draft->groups->len; i++) {
        mr_buf_printf(out, "%s", i ? ", " : "");
        write(out, draft, draft->groups->pdata[i]);
    }
    mr_buf_printf(out, "]\n\n");
}

void mr_draft_write(mr_buf *out, const mr_draft *draft)
{
    comment(out, 0, "Written by `millrace init`. Paths start from the folder that you run it in.");
    comment(out, 0, "`millrace describe NAME` shows the options of any class here.");
    for (guint i = 0; i < draft->notes->len; i++)
        comment(out, 0, "%s", (const char *)draft->notes->pdata[i]);
    mr_buf_put(out, '\n');
    write_list(out, "connectors", draft, write_connector);
    comment(out, 0,
            "Each document passes through its stages in order. `millrace list` shows more.");
    write_list(out, "pipelines", draft, write_pipeline);
    comment(out, 0, "The embedded index, for `millrace search`.");
    mr_buf_printf(out, "indexer.type: SQLite\nsqlite.path: \"%s.db\"\n", draft->stem);
    comment(out, 0, "For a search engine, put lines like these in place of the two above:");
    comment(out, 0, "indexer.type: OpenSearch");
    comment(out, 0, "opensearch { url: \"http://localhost:9200\", index: \"%s\" }", draft->stem);
}
