/* ParseFilePath: take a file path apart. */
#include <glib.h>

#include "millrace/stage.h"
#include "millrace/text.h"

static const char *const separators[] = {"/", "\\", NULL};

typedef struct {
    mr_str field;
    int separator_choice;
    bool uppercase_extension;
    bool include_hierarchy;
    char separator;
    size_t max_bytes;
} parse_file_path;

static const mr_option options[] = {
    {.name = "filePathField",
     .type = MR_OPT_FIELD,
     .default_value = "file_path",
     .help = "Field whose first text is the path.",
     .offset = offsetof(parse_file_path, field)},
    {.name = "fileSep",
     .type = MR_OPT_CHOICE,
     .choices = separators,
     .default_value = "\"/\"",
     .help = "The separator to write. Both kinds are read.",
     .offset = offsetof(parse_file_path, separator_choice)},
    {.name = "uppercaseExtension",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Put file_extension in upper case.",
     .offset = offsetof(parse_file_path, uppercase_extension)},
    {.name = "includeHierarchy",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Write file_paths: each folder above the file, from the top down.",
     .offset = offsetof(parse_file_path, include_hierarchy)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    parse_file_path *stage = self;
    stage->separator = *separators[stage->separator_choice];
    stage->max_bytes = (size_t)mr_setup_limits(setup)->max_record_bytes;
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static size_t segment_end(mr_str path, size_t at)
{
    while (at < path.len && !is_separator(path.ptr[at]))
        at++;
    return at;
}

/* The length of a leading `/`, `C:`, `C:/`, `~user/` or `//host/`. */
static size_t prefix_length(mr_str path)
{
    if (path.len > 2 && g_ascii_isalpha(path.ptr[0]) && path.ptr[1] == ':')
        return is_separator(path.ptr[2]) ? 3 : 2;
    if (path.len > 0 && path.ptr[0] == '~' && segment_end(path, 0) < path.len)
        return segment_end(path, 0) + 1;
    if (path.len == 0 || !is_separator(path.ptr[0]))
        return 0;
    if (path.len > 2 && is_separator(path.ptr[1]) && !is_separator(path.ptr[2]))
        return MIN(segment_end(path, 2) + 1, path.len);
    return 1;
}

static mr_str normalize(mr_str path, char separator, mr_arena *arena)
{
    char *out = mr_arena_alloc(arena, path.len + 1);
    size_t prefix = prefix_length(path);
    for (size_t i = 0; i < prefix; i++)
        out[i] = (char)(is_separator(path.ptr[i]) ? separator : path.ptr[i]);

    /* Each segment is written with a separator after it. */
    size_t length = prefix;
    size_t depth = 0;
    for (size_t at = prefix; at < path.len; at++) {
        mr_str segment = {path.ptr + at, segment_end(path, at) - at};
        at += segment.len;
        bool climbs = mr_str_equal(segment, MR_STR(".."));
        if (climbs && depth > 0) {
            depth--;
            for (length--; length > prefix && out[length - 1] != separator;)
                length--;
        } else if (segment.len > 0 && !mr_str_equal(segment, MR_STR("."))) {
            depth += !climbs;
            memcpy(out + length, segment.ptr, segment.len);
            length += segment.len;
            out[length++] = separator;
        }
    }
    return (mr_str){out, length > prefix ? length - 1 : length};
}

static mr_str folder_of(mr_str path, const char *last_separator)
{
    size_t prefix = prefix_length(path);
    if (!last_separator || prefix == path.len)
        return (mr_str){path.ptr, prefix};
    return mr_str_between(path.ptr, MAX(last_separator, path.ptr + 1));
}

static mr_status add_text(mr_doc *doc, mr_str name, mr_str text, mr_error *err)
{
    return mr_doc_add(doc, name, mr_value_string(mr_doc_arena(doc), text), err);
}

static mr_status add_ancestors(const parse_file_path *stage, mr_doc *doc, mr_str path,
                               mr_error *err)
{
    size_t start = 0;
    while (start < path.len && is_separator(path.ptr[start]))
        start++;
    size_t total = 0;
    for (size_t at = segment_end(path, start); at + 1 < path.len; at = segment_end(path, at + 1)) {
        /* Their sum grows with the square of the path's length. */
        total += at - start;
        if (total > stage->max_bytes)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the folders above the path in field '%s' come to more than "
                           "limits.maxRecordBytes (%zu)",
                           stage->field.ptr, stage->max_bytes);
        MR_TRY(add_text(doc, MR_STR("file_paths"), (mr_str){path.ptr + start, at - start}, err));
    }
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const parse_file_path *stage = self;
    mr_str path = mr_doc_text(doc, stage->field);
    if (!path.ptr)
        return MR_OK;
    path = normalize(path, stage->separator, mr_doc_arena(doc));
    const char *end = path.ptr + path.len;
    const char *last_separator = memrchr(path.ptr, stage->separator, path.len);
    mr_str name = last_separator ? mr_str_between(last_separator + 1, end) : path;
    const char *dot = memrchr(name.ptr, '.', name.len);
    mr_str extension = mr_str_between(dot ? dot + 1 : end, end);
    if (stage->uppercase_extension)
        extension = mr_text_upper(mr_doc_arena(doc), extension);

    MR_TRY(add_text(doc, MR_STR("filename"), name, err));
    MR_TRY(add_text(doc, MR_STR("folder"), folder_of(path, last_separator), err));
    MR_TRY(add_text(doc, MR_STR("path"), path, err));
    MR_TRY(add_text(doc, MR_STR("file_extension"), extension, err));
    return stage->include_hierarchy ? add_ancestors(stage, doc, path, err) : MR_OK;
}

const mr_stage_def mr_stage_parse_file_path = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ParseFilePath",
            .summary = "Normalise a path and add its parts to the lists filename, folder, path, "
                       "file_extension and file_paths.",
            .example = "filePathField: file_path, uppercaseExtension: false",
            .options = options,
            .size = sizeof(parse_file_path),
            .prepare = prepare,
        },
    .process = process,
};
