/* DictionaryLookup: look whole values up in a dictionary file. */
#include "millrace/text.h"
#include "stages/common/pairs.h"
#include "stages/matching/dictionary_index.h"

typedef struct {
    mr_pairs pairs;
    mr_str path;
    bool use_payloads;
    bool ignore_case;
    bool set_only;
    bool use_any_match;
    bool ignore_missing_source;
    const mr_dictionary_file *file;
    const mr_dictionary_index *index;
} dictionary_lookup;

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(dictionary_lookup, pairs)),
    {.name = "dictPath",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "CSV file without a header. A row is a term and its payloads; a lone term is its own "
             "payload. Of rows with the same term, the last wins.",
     .offset = offsetof(dictionary_lookup, path)},
    {.name = "usePayloads",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Write the payloads of each value that is found, rather than the value.",
     .offset = offsetof(dictionary_lookup, use_payloads)},
    {.name = "ignoreCase",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Put values and terms in lower case before comparing them.",
     .offset = offsetof(dictionary_lookup, ignore_case)},
    {.name = "setOnly",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Write true or false: whether all of a source's values are terms. A shared dest is "
             "true only if that holds for every source.",
     .offset = offsetof(dictionary_lookup, set_only)},
    {.name = "useAnyMatch",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "With setOnly, one value that is a term is enough.",
     .offset = offsetof(dictionary_lookup, use_any_match)},
    {.name = "ignoreMissingSource",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "With setOnly, a missing source counts as true.",
     .offset = offsetof(dictionary_lookup, ignore_missing_source)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    dictionary_lookup *stage = self;
    mr_pairs_check(&stage->pairs, setup);
    if (stage->set_only && stage->pairs.update_mode != MR_UPDATE_OVERWRITE)
        mr_setup_error(setup, "updateMode", "setOnly needs updateMode overwrite");
    if (!stage->set_only && stage->use_any_match)
        mr_setup_warn(setup, "useAnyMatch", "useAnyMatch has no effect without setOnly");
    if (!stage->set_only && stage->ignore_missing_source)
        mr_setup_warn(setup, "ignoreMissingSource",
                      "ignoreMissingSource has no effect without setOnly");

    stage->file = mr_dictionary_file_load(setup, "dictPath", stage->path);
    if (!stage->file)
        return;
    if (stage->set_only && stage->file->first_payload_line)
        mr_setup_error(setup, "dictPath",
                       "%s:%zu: setOnly allows no payloads; quote a term that holds a comma",
                       stage->path.ptr, stage->file->first_payload_line);
    stage->index = mr_dictionary_index_of(setup, stage->file, stage->ignore_case);
}

/* Changes `*text` to the form that was looked up. */
static const char *find_row(const dictionary_lookup *stage, mr_str *text, mr_arena *arena)
{
    if (stage->ignore_case)
        *text = mr_text_lower(arena, *text);
    return mr_dictionary_find(stage->index, *text, arena);
}

static mr_status look_up(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    const dictionary_lookup *stage = self;
    const char *row = find_row(stage, &text, out->arena);
    if (!row)
        return MR_OK;
    bool more = stage->use_payloads && mr_dictionary_next_cell(stage->file, &row, &text);
    if (!more)
        mr_builder_add_text(out, text);
    while (more) {
        more = mr_dictionary_next_cell(stage->file, &row, &text);
        mr_builder_add_text(out, text);
    }
    return MR_OK;
}

/* Whether all of the values are terms or, under useAnyMatch, one is. */
static bool are_terms(const dictionary_lookup *stage, const mr_value *values, mr_arena *arena)
{
    for (size_t i = 0; i < mr_value_count(values); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        if (text.ptr && (find_row(stage, &text, arena) != NULL) == stage->use_any_match)
            return stage->use_any_match;
    }
    return !stage->use_any_match;
}

static mr_status test_membership(const dictionary_lookup *stage, mr_doc *doc, mr_error *err)
{
    bool shared_dest = stage->pairs.dest.count == 1;
    bool all_so_far = true;
    for (size_t i = 0; i < stage->pairs.source.count; i++) {
        const mr_value *values = mr_stage_input(doc, stage->pairs.source.items[i]);
        bool holds =
            values ? are_terms(stage, values, mr_doc_arena(doc)) : stage->ignore_missing_source;
        bool decided = shared_dest && stage->use_any_match && values && holds;
        all_so_far = holds && (all_so_far || decided || !shared_dest);
        MR_TRY(mr_doc_set(doc, mr_pairs_dest(&stage->pairs, i), mr_value_bool(all_so_far), err));
        if (decided)
            break;
    }
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const dictionary_lookup *stage = self;
    if (stage->set_only)
        return test_membership(stage, doc, err);
    return mr_pairs_map(&stage->pairs, doc, look_up, self, err);
}

const mr_stage_def mr_stage_dictionary_lookup = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "DictionaryLookup",
            .summary = "Look whole values up in a dictionary, and write their payloads or whether "
                       "they are in it.",
            .example =
                "source: [brand], dest: [manufacturer], dictPath: brands.csv, ignoreCase: true",
            .options = options,
            .size = sizeof(dictionary_lookup),
            .prepare = prepare,
        },
    .process = process,
};
