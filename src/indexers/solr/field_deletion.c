/*
 * Deleting by field. A deletion by query leaves a parent's children behind, and cannot join to
 * them, while one by id takes them too. So the matching parents are first deleted by id.
 */
#include "indexers/solr/field_deletion.h"

#include "indexers/solr/schema.h"
#include "indexers/solr/update.h"

#define ROOT_FIELD MR_STR("_root_")

/* Both keep a query under Solr's usual limit of 1024 clauses. */
enum {
    IDS_PER_PAGE = 250,
    VALUES_PER_QUERY = 250,
};

typedef struct {
    mr_solr_target target;
    mr_buf *body;
    mr_str key; /* The schema's unique key. */
    bool has_children;
} deleter;

/* No ASCII but letters and digits stays as it is, so nothing can end the text, start a macro or
   name a parameter. */
static void append_quoted(GString *query, mr_str text)
{
    g_string_append_c(query, '\'');
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (g_ascii_isalnum(c) || c == '_' || (c & 0x80))
            g_string_append_c(query, c);
        else
            g_string_append_printf(query, "\\u%04x", (unsigned)c);
    }
    g_string_append_c(query, '\'');
}

static void append_term(GString *query, const char *before, mr_str field, mr_str value)
{
    g_string_append_printf(query, "%s{!term f=", before);
    append_quoted(query, field);
    g_string_append(query, " v=");
    append_quoted(query, value);
    g_string_append_c(query, '}');
}

static mr_str text_of(const GString *string)
{
    return (mr_str){string->str, string->len};
}

static mr_str key_of(const deleter *self, const mr_value *docs, size_t index)
{
    return mr_value_text(mr_value_member(mr_value_at(docs, index), self->key), self->target.arena);
}

/* Leaves out children, whose id a parent may share, and documents that have changed since the
   search's view of the index, as they can where Solr is set to ignore commits. */
static mr_status keep_current_parents(const deleter *self, mr_str query, const mr_value **docs,
                                      mr_error *err)
{
    mr_arena *arena = self->target.arena;
    g_autoptr(GString) form = g_string_new(NULL);
    g_autoptr(GString) parents = g_string_new(NULL);
    for (size_t i = 0; i < mr_value_count(*docs); i++) {
        mr_str id = key_of(self, *docs, i);
        mr_solr_add_parameter(form, arena, "id", id);
        append_term(parents, i ? " OR (+" : "(+", self->key, id);
        append_term(parents, " +", ROOT_FIELD, id);
        g_string_append_c(parents, ')');
    }
    mr_solr_add_parameter(form, arena, "fl", self->key);
    mr_solr_add_parameter(form, arena, "fq", query);
    mr_solr_add_parameter(form, arena, "fq", text_of(parents));
    return mr_solr_get(&self->target, form, docs, err);
}

static mr_status delete_ids(const deleter *self, const mr_value *docs, mr_error *err)
{
    mr_arena *arena = self->target.arena;
    size_t count = mr_value_count(docs);
    if (!count)
        return MR_OK;
    mr_solr_change *changes = mr_arena_alloc(arena, count * sizeof *changes);
    for (size_t i = 0; i < count; i++) {
        mr_str id = key_of(self, docs, i);
        self->body->len = 0;
        mr_solr_write_deletion(self->body, id);
        changes[i] = (mr_solr_change){id, true, mr_arena_copy(arena, mr_buf_str(self->body))};
    }
    MR_TRY(mr_solr_apply(&self->target, changes, count, self->body, err));
    for (size_t i = 0; i < count; i++)
        if (changes[i].refusal)
            return mr_fail_service(err, 400, "%s", changes[i].refusal);
    return MR_OK;
}

/* Gives a page of matches, and moves `cursor` past it; it is left empty after the last. */
static mr_status search(const deleter *self, mr_str query, GString *cursor, const mr_value **docs,
                        mr_error *err)
{
    mr_arena *arena = self->target.arena;
    g_autoptr(GString) form = g_string_new(NULL);
    g_string_printf(form, "defType=lucene&rows=%d", IDS_PER_PAGE);
    mr_solr_add_parameter(form, arena, "q", query);
    mr_solr_add_parameter(form, arena, "fl", self->key);
    mr_solr_add_parameter(form, arena, "sort", mr_arena_concat(arena, self->key, MR_STR(" asc")));
    mr_solr_add_parameter(form, arena, "cursorMark", text_of(cursor));
    const mr_value *reply;
    MR_TRY(mr_solr_search(&self->target, "/select", form, &reply, err));
    *docs = mr_solr_member(mr_solr_member(reply, "response"), "docs");
    mr_str next = mr_solr_text(reply, "nextCursorMark", arena);
    bool is_last = mr_value_count(*docs) < IDS_PER_PAGE;
    g_string_printf(cursor, "%.*s", MR_STR_ARG(is_last ? MR_STR_NONE : next));
    return MR_OK;
}

static mr_status delete_page(const deleter *self, mr_str query, GString *cursor, mr_error *err)
{
    const mr_value *docs;
    MR_TRY(search(self, query, cursor, &docs, err));
    if (mr_value_count(docs))
        MR_TRY(keep_current_parents(self, query, &docs, err));
    return delete_ids(self, docs, err);
}

static mr_status delete_parents(const deleter *self, mr_str query, mr_error *err)
{
    mr_status status = mr_solr_commit(&self->target, true, err);
    g_autoptr(GString) cursor = g_string_new("*");
    deleter paging = *self;
    paging.target.arena = mr_arena_new();
    while (status == MR_OK && cursor->len) {
        status = delete_page(&paging, query, cursor, err);
        mr_arena_reset(paging.target.arena);
    }
    mr_arena_free(paging.target.arena);
    return status;
}

static mr_status confirm_none_match(const deleter *self, mr_str query, mr_error *err)
{
    g_autoptr(GString) cursor = g_string_new("*");
    const mr_value *docs;
    MR_TRY(mr_solr_commit(&self->target, true, err));
    MR_TRY(search(self, query, cursor, &docs, err));
    return mr_value_count(docs) ? mr_solr_fail_as_lost(err) : MR_OK;
}

static mr_status delete_matching(const deleter *self, mr_str query, mr_error *err)
{
    if (self->has_children)
        MR_TRY(delete_parents(self, query, err));
    bool is_certain;
    MR_TRY(mr_solr_delete_by_query(&self->target, query, self->body, &is_certain, err));
    return is_certain ? MR_OK : confirm_none_match(self, query, err);
}

mr_status mr_solr_delete_by_field(const mr_solr_target *target, mr_request *request, mr_error *err)
{
    const mr_value *schema;
    MR_TRY(mr_solr_read_schema(target, &schema, err));
    deleter self = {*target, mr_request_buffer(request),
                    mr_solr_text(schema, "uniqueKey", target->arena)};
    self.has_children =
        self.key.len && mr_solr_schema_entry(schema, "fields", ROOT_FIELD, target->arena);

    size_t count = mr_request_count(request);
    for (size_t start = 0; start < count; start += VALUES_PER_QUERY) {
        g_autoptr(GString) query = g_string_new(NULL);
        for (size_t i = start; i < MIN(count, start + VALUES_PER_QUERY); i++) {
            const mr_operation *operation = mr_request_operation(request, i);
            mr_str value = mr_operation_value(operation);
            mr_str field;
            if (mr_solr_exact_field(schema, mr_operation_field(operation), value, target->arena,
                                    &field, err) != MR_OK)
                mr_request_fail(request, i, err);
            else if (field.ptr)
                append_term(query, query->len ? " OR " : "(", field, value);
        }
        if (query->len)
            MR_TRY(delete_matching(&self, text_of(g_string_append_c(query, ')')), err));
    }
    return MR_OK;
}
