/* NormalizeFieldNames: reduce field names to ASCII letters, digits, `_` and `.`. */
#include <glib.h>

#include "stages/common/values.h"

typedef struct {
    mr_str delimiter;
    mr_str replacement;
} normalize_field_names;

static const mr_option options[] = {
    {.name = "delimiter",
     .type = MR_OPT_STRING,
     .default_value = "\"_\"",
     .help = "Text to put for each space.",
     .offset = offsetof(normalize_field_names, delimiter)},
    {.name = "nonAlphanumReplacement",
     .type = MR_OPT_STRING,
     .default_value = "\"\"",
     .help = "Text to put for each other character that is not allowed.",
     .offset = offsetof(normalize_field_names, replacement)},
    {0},
};

static bool is_allowed(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.';
}

static mr_str normal_name(const normalize_field_names *stage, mr_str name, mr_arena *arena)
{
    size_t at = 0;
    while (at < name.len && is_allowed(name.ptr[at]))
        at++;
    if (at == name.len)
        return name;

    size_t widest = MAX(stage->delimiter.len, stage->replacement.len);
    char *start = mr_arena_alloc(arena, name.len * MAX(widest, 1));
    char *out = mempcpy(start, name.ptr, at);
    for (; at < name.len; at++) {
        char c = name.ptr[at];
        const mr_str *substitute = c == ' ' ? &stage->delimiter : &stage->replacement;
        if (is_allowed(c))
            *out++ = c;
        else if ((c & 0xC0) != 0x80)
            out = mempcpy(out, substitute->ptr, substitute->len);
    }
    mr_str normal = mr_str_between(start, out);
    return mr_field_is_editable(normal) ? normal : name;
}

typedef struct renaming {
    mr_str from, to;
    const mr_value *value;
    struct renaming *next;
} renaming;

/* Takes every field out first, so that none is mixed with one that has yet to be renamed. */
static mr_status rebuild(mr_doc *doc, renaming *first, mr_error *err)
{
    for (renaming *field = first; field; field = field->next) {
        field->value = mr_doc_get(doc, field->from);
        MR_TRY(mr_doc_remove(doc, field->from, err));
    }
    for (const renaming *field = first; field; field = field->next)
        MR_TRY(mr_merge_into_field(doc, field->to, field->value, err));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    renaming *first = NULL;
    renaming **link = &first;
    bool takes_old_name = false;
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        if (!mr_field_is_editable(name))
            continue;
        renaming *field = *link = mr_arena_alloc(arena, sizeof *field);
        *field = (renaming){name, normal_name(self, name, arena)};
        takes_old_name |= field->to.ptr != name.ptr && mr_doc_has(doc, field->to);
        link = &field->next;
    }
    if (takes_old_name)
        return rebuild(doc, first, err);
    for (const renaming *field = first; field; field = field->next)
        MR_TRY(mr_doc_rename(doc, field->from, field->to, MR_UPDATE_APPEND, err));
    return MR_OK;
}

const mr_stage_def mr_stage_normalize_field_names = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "NormalizeFieldNames",
            .summary =
                "Reduce field names to ASCII letters, digits, _ and dots. Fields whose names "
                "become equal are merged; a name that would become empty or reserved stays.",
            .example = "delimiter: \"_\", nonAlphanumReplacement: \"\"",
            .options = options,
            .size = sizeof(normalize_field_names),
        },
    .process = process,
};
