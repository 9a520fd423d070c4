/* What a sample of records shows about their fields: which is an id, and which are dates. */
#include "cli/init/init.h"
#include "formats/id_rule.h"
#include "millrace/text.h"

enum {
    MOST_FIELDS = 1000,
    LONGEST_ID = 500, /* OpenSearch takes 512 bytes, and there may be a prefix. */
};

/* A price or a title can be unique by chance, so an id must also be named like one. Best first. */
static const char *const id_names[] = {
    "^\\s*(?i:_?id|" MR_SOURCE_ID_FIELD ")\\s*$",
    "^\\s*(?i:uuid|guid|uid|key|sku|isbn|doi|slug)\\s*$",
    "([_ .-](?i:id|uuid|guid|key)|[a-z]I[dD])\\s*$",
    "^\\s*(?i:code|url|uri|link|loc)\\s*$",
};

typedef struct {
    const char *name;
    size_t id_rank;   /* Its place in id_names. */
    GHashTable *seen; /* Its values, while it may still be the id. */
    uint32_t date_patterns;
    const char *first_date;
} field;

typedef struct {
    mr_arena *arena;
    mr_date_guesser *guesser;
    GPtrArray *fields;
    GHashTable *by_name;
    const char *list_of_objects; /* The name of a field that was one. */
} profile;

static void free_field(void *data)
{
    field *self = data;
    g_clear_pointer(&self->seen, g_hash_table_unref);
    g_free(self);
}

static field *field_named(profile *self, mr_str name)
{
    g_autofree char *key = g_strndup(name.ptr, name.len);
    field *found = g_hash_table_lookup(self->by_name, key);
    if (found || self->fields->len == MOST_FIELDS || strlen(key) != name.len || !name.len)
        return found;
    found = g_new(field, 1);
    *found = (field){mr_arena_copy(self->arena, name).ptr, .date_patterns = UINT32_MAX};
    while (found->id_rank < MR_COUNT(id_names) &&
           !g_regex_match_simple(id_names[found->id_rank], key, 0, 0))
        found->id_rank++;
    if (found->id_rank < MR_COUNT(id_names))
        found->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_add(self->fields, found);
    g_hash_table_insert(self->by_name, (char *)found->name, found);
    return found;
}

static void look_for_id(field *self, const mr_value *value, mr_arena *arena)
{
    mr_str text = mr_value_count(value) == 1 ? mr_value_text(value, arena) : MR_STR_NONE;
    if (mr_text_is_blank(text) || text.len > LONGEST_ID ||
        !g_hash_table_add(self->seen, g_strndup(text.ptr, text.len)))
        g_clear_pointer(&self->seen, g_hash_table_unref);
}

static void look_for_dates(profile *self, field *dated, const mr_value *values, mr_arena *arena)
{
    for (size_t i = 0; i < mr_value_count(values) && dated->date_patterns; i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        if (mr_text_is_blank(text))
            continue;
        dated->date_patterns = mr_date_guess(self->guesser, dated->date_patterns, text);
        if (dated->date_patterns && !dated->first_date)
            dated->first_date = mr_arena_copy(self->arena, text).ptr;
    }
}

static void look_at_record(void *data, mr_doc *doc)
{
    profile *self = data;
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        field *met = mr_field_is_reserved(name) ? NULL : field_named(self, name);
        if (!met)
            continue;
        const mr_value *value = mr_doc_get(doc, name);
        if (met->seen)
            look_for_id(met, value, mr_doc_arena(doc));
        look_for_dates(self, met, value, mr_doc_arena(doc));
        if (mr_value_count(value) > 1 && mr_value_kind(mr_value_at(value, 0)) == MR_OBJECT)
            self->list_of_objects = met->name;
    }
}

static void plan_dates(const profile *self, mr_draft *draft, mr_file_group *group)
{
    for (guint i = 0; i < self->fields->len; i++) {
        field *dated = self->fields->pdata[i];
        if (!dated->first_date || !dated->date_patterns)
            continue;
        mr_date_field_plan plan = {dated->name, dated->name, dated->first_date};
        while (g_hash_table_contains(self->by_name, plan.dest))
            plan.dest = mr_arena_printf(draft->arena, "%s_utc", plan.dest).ptr;
        plan.pattern = mr_date_guess_take(&dated->date_patterns);
        plan.rival = mr_date_guess_take(&dated->date_patterns);
        g_array_append_val(group->dates, plan);
    }
}

static void collect_id(void *ids, mr_doc *doc)
{
    g_hash_table_add(ids, g_strndup(mr_doc_id(doc).ptr, mr_doc_id(doc).len));
}

/* Takes `id` if the handler, told to use it, gives each record of the sample an id of its own. */
static mr_status try_id(mr_draft *draft, mr_file_group *group, const char *id, mr_error *err)
{
    mr_trial_result result;
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    group->id = id;
    MR_TRY(mr_trial_of_group(draft, group, collect_id, ids, &result, err));
    bool is_cut_short = group->sample.documents == MR_SAMPLE_SIZE;
    if (g_hash_table_size(ids) != group->sample.documents ||
        (!is_cut_short && result.failures != group->sample.failures))
        group->id = NULL;
    return MR_OK;
}

static mr_status try_field(mr_draft *draft, mr_file_group *group, const char *name, mr_error *err)
{
    for (guint i = 0; i < group->xml_fields->len; i++) {
        const mr_xml_field *mapped = &g_array_index(group->xml_fields, mr_xml_field, i);
        const char *below_record = strchr(mapped->xpath + 1, '/');
        if (g_str_equal(mapped->field, name))
            return try_id(draft, group, below_record ? below_record + 1 : ".", err);
    }
    if (g_str_equal(name, MR_SOURCE_ID_FIELD))
        MR_TRY(try_id(draft, group, "id", err));
    return group->id ? MR_OK : try_id(draft, group, name, err);
}

static mr_status plan_id(const profile *self, mr_draft *draft, mr_file_group *group, mr_error *err)
{
    /* Anything is unique in one record. */
    size_t ranks = group->sample.documents > 1 ? MR_COUNT(id_names) : 1;
    for (size_t rank = 0; rank < ranks; rank++) {
        for (guint i = 0; i < self->fields->len && !group->id; i++) {
            const field *candidate = self->fields->pdata[i];
            if (candidate->id_rank == rank && candidate->seen &&
                g_hash_table_size(candidate->seen) == group->sample.documents)
                MR_TRY(try_field(draft, group, candidate->name, err));
        }
    }
    /* Each file may number its records from 1, and the sample may not have reached a second. */
    if (group->sample.documents == MR_SAMPLE_SIZE && group->files > 1)
        group->maybe_id = g_steal_pointer(&group->id);
    return MR_OK;
}

mr_status mr_profile(mr_draft *draft, mr_file_group *group, mr_error *err)
{
    profile self = {draft->arena, mr_date_guesser_new(draft->arena),
                    g_ptr_array_new_with_free_func(free_field),
                    g_hash_table_new(g_str_hash, g_str_equal)};
    mr_status status = mr_trial_of_group(draft, group, look_at_record, &self, &group->sample, err);
    if (status == MR_OK && group->format != MR_FORMAT_DOCUMENTS) {
        status = plan_id(&self, draft, group, err);
        plan_dates(&self, draft, group);
    }
    if (self.list_of_objects && !group->id && group->sample.documents == group->files)
        mr_draft_note(draft,
                      "Each .%s file is one object, so it is one document. For a document from "
                      "each item of its list \"%s\", write that list to a file of its own.",
                      group->extension, self.list_of_objects);
    mr_date_guesser_free(self.guesser);
    g_ptr_array_unref(self.fields);
    g_hash_table_unref(self.by_name);
    return status;
}
