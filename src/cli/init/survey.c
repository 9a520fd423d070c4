/* Finding out what kinds of file a source holds, by their names. */
#include <inttypes.h>

#include "cli/init/init.h"
#include "connectors/file_reader.h"

const char mr_document_extensions[] =
    "pdf|docx|pptx|odt|ods|odp|epub|rtf|html|htm|xhtml|mht|mhtml|eml|mbox|md|markdown|rst|txt";

static const struct {
    const char *extension;
    mr_init_format format;
} record_formats[] = {
    {"csv", MR_FORMAT_CSV},     {"psv", MR_FORMAT_CSV},   {"tsv", MR_FORMAT_TSV},
    {"tab", MR_FORMAT_TSV},     {"json", MR_FORMAT_JSON}, {"jsonl", MR_FORMAT_JSON},
    {"ndjson", MR_FORMAT_JSON}, {"xlsx", MR_FORMAT_XLSX}, {"xlsm", MR_FORMAT_XLSX},
    {"xml", MR_FORMAT_XML},     {"rss", MR_FORMAT_XML},   {"atom", MR_FORMAT_XML},
};

enum {
    MOST_NAMED_EXTENSIONS = 10
};

typedef struct {
    mr_draft *draft;
    char *root;       /* The absolute path of a local source. */
    GStrv documents;  /* Extensions. */
    GTree *unclaimed; /* The other extensions that were met. */
    uint64_t unclaimed_files;
} survey;

static mr_file_group *group_for(mr_draft *draft, mr_init_format format, const char *extension)
{
    for (guint i = 0; i < draft->groups->len; i++) {
        mr_file_group *group = draft->groups->pdata[i];
        if (g_strcmp0(group->extension, extension) == 0)
            return group;
    }
    mr_file_group *group = g_new(mr_file_group, 1);
    *group = (mr_file_group){format, extension,
                             .xml_fields = g_array_new(FALSE, FALSE, sizeof(mr_xml_field)),
                             .dates = g_array_new(FALSE, FALSE, sizeof(mr_date_field_plan))};
    g_ptr_array_add(draft->groups, group);
    return group;
}

static mr_file_group *claim(survey *self, const char *extension)
{
    for (size_t i = 0; i < MR_COUNT(record_formats); i++) {
        if (g_str_equal(record_formats[i].extension, extension))
            return group_for(self->draft, record_formats[i].format, record_formats[i].extension);
    }
    /* The extractor knows a file by its content, so it is worth trying on one that was named. */
    if (self->draft->is_one_file || g_strv_contains((const char **)self->documents, extension))
        return group_for(self->draft, MR_FORMAT_DOCUMENTS, NULL);
    g_tree_insert(self->unclaimed, g_strdup(extension), NULL);
    self->unclaimed_files++;
    return NULL;
}

/* Such as .git. The first one on the way to the file is noted. */
static bool is_in_hidden_folder(survey *self, const char *uri)
{
    g_autofree char *path = g_filename_from_uri(uri, NULL, NULL);
    if (!path || !g_str_has_prefix(path, self->root))
        return false;
    const char *below = path + strlen(self->root);
    const char *hidden = strstr(below, "/.");
    const char *end = hidden ? strchr(hidden + 1, '/') : NULL;
    if (!end || !g_utf8_validate(below, end - below, NULL))
        return false;
    g_autofree char *relative = g_strndup(below, (size_t)(end - below));
    g_autofree char *folder = g_build_filename(self->draft->source, relative, NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return false;
    GPtrArray *folders = self->draft->hidden_folders;
    if (!folders->len || !g_str_equal(folders->pdata[folders->len - 1], folder))
        g_ptr_array_add(folders, g_steal_pointer(&folder));
    return true;
}

/* What FileConnector, told to unpack everything, does with a file of this name. */
static mr_file_plan plan_for(mr_str name)
{
    static const mr_file_connector unpacking = {
        .files = {.decompress = true, .open_archives = true}};
    return mr_file_plan_for(&unpacking, name);
}

/* What is inside a packed file follows its name and a `!`. */
static mr_file_plan packing_of(const char *uri)
{
    for (const char *mark = uri; (mark = strchr(mark, '!')); mark++) {
        mr_file_plan plan = plan_for(mr_str_between(uri, mark));
        if (plan.is_archive || plan.is_compressed)
            return plan;
    }
    return (mr_file_plan){0};
}

static void count_file(void *data, mr_doc *doc)
{
    survey *self = data;
    mr_arena *arena = mr_doc_arena(doc);
    mr_str uri = mr_arena_copy(arena, mr_value_text(mr_doc_get(doc, MR_STR("file_path")), arena));
    if (is_in_hidden_folder(self, uri.ptr))
        return;
    g_autofree char *extension = g_ascii_strdown(mr_file_extension(uri).ptr, -1);
    /* In `a.zip!README`, the last dot is the archive's. */
    mr_file_group *group = claim(self, strchr(extension, '!') ? "" : extension);
    if (!group)
        return;
    mr_file_plan packing = packing_of(uri.ptr);
    group->files++;
    group->has_compressed |= packing.is_compressed;
    group->has_archived |= packing.is_archive;
}

static void note_unclaimed(const survey *self)
{
    g_autoptr(GString) list = g_string_new("");
    GTreeNode *node = g_tree_node_first(self->unclaimed);
    for (int i = 0; node && i < MOST_NAMED_EXTENSIONS; i++, node = g_tree_node_next(node)) {
        const char *extension = g_tree_node_key(node);
        g_string_append_printf(list, "%s%s%s", i ? ", " : "", *extension ? "." : "no extension",
                               extension);
    }
    mr_draft_note(self->draft, "Left out: %" PRIu64 " of the files, by their names (%s%s).",
                  self->unclaimed_files, list->str, node ? " and more" : "");
}

static int compare_text(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

mr_status mr_survey(mr_draft *draft, mr_error *err)
{
    draft->is_one_file = g_file_test(draft->source, G_FILE_TEST_IS_REGULAR) &&
                         !plan_for(mr_str_from(draft->source)).is_archive;
    survey self = {draft, g_canonicalize_filename(draft->source, NULL),
                   g_strsplit(mr_document_extensions, "|", -1),
                   g_tree_new_full(compare_text, NULL, g_free, NULL)};
    mr_buf config = {0};
    mr_buf_printf(&config, "connectors: [{\n");
    mr_draft_write_files(&config, draft, NULL);
    mr_buf_printf(&config, "fileOptions.getFileContent: false }]\n");
    mr_trial_result seen;
    mr_status status =
        mr_trial(draft, mr_buf_str(&config), MR_SAMPLE_SIZE, count_file, &self, &seen, err);
    if (self.unclaimed_files)
        note_unclaimed(&self);
    if (seen.documents == MR_SAMPLE_SIZE)
        mr_draft_note(draft, "Only the first %d files were looked at.", MR_SAMPLE_SIZE);
    if (seen.failures)
        mr_draft_note(draft, "%" PRIu64 " of the files could not be opened. The first: %s",
                      seen.failures, seen.first_failure);
    mr_buf_free(&config);
    g_free(self.root);
    g_strfreev(self.documents);
    g_tree_unref(self.unclaimed);
    return status;
}

void mr_survey_demote(mr_draft *draft, mr_file_group *group)
{
    mr_file_group *documents = group_for(draft, MR_FORMAT_DOCUMENTS, NULL);
    documents->files += group->files;
    documents->has_compressed |= group->has_compressed;
    documents->has_archived |= group->has_archived;
    mr_buf_printf(&draft->demoted, "|%s", group->extension);
    g_ptr_array_remove(draft->groups, group);
}
