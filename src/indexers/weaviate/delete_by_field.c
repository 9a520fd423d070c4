/*
 * Deleting the Weaviate objects whose property has a value. A filter on text compares words, so
 * `doc` also matches `doc_old`: its matches are read back, and the exact ones deleted by id.
 */
#include "indexers/parts.h"
#include "indexers/weaviate/weaviate.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    MAX_CANDIDATES = 10000, /* The default of the server's QUERY_MAXIMUM_RESULTS. */
    SCAN_PAGE = 250,
};

typedef struct {
    mr_weaviate_session session; /* Its arena is emptied for every page. */
    mr_request *request;
    const mr_value *schema;
    const mr_value *property; /* Of the deletion in hand. */
    mr_str property_name;
    GHashTable *values; /* Of GBytes: the texts whose objects are to go. */
    mr_buf uuids;
} deletion;

static mr_str text_of(const deletion *d, const mr_value *object, const char *member)
{
    return mr_value_text(mr_value_member(object, mr_str_from(member)), d->session.arena);
}

static mr_str value_of(const deletion *d, size_t index)
{
    return mr_operation_value(mr_request_operation(d->request, index));
}

static mr_str json_string(const deletion *d, mr_str text)
{
    mr_buf *scratch = d->session.body;
    mr_json_write_string(scratch, text);
    mr_str json = mr_arena_copy(d->session.arena, mr_buf_str(scratch));
    scratch->len = 0;
    return json;
}

static mr_status delete_equal(const deletion *d, const char *value_key, mr_str json, mr_error *err)
{
    mr_str filter = mr_arena_printf(d->session.arena,
                                    "{\"path\":[\"%.*s\"],\"operator\":\"Equal\",\"%s\":%.*s}",
                                    MR_STR_ARG(d->property_name), value_key, MR_STR_ARG(json));
    return mr_weaviate_delete_where(&d->session, filter, err);
}

static mr_status delete_collected(deletion *d, mr_error *err)
{
    mr_str uuids = mr_buf_str(&d->uuids);
    d->uuids.len = 0;
    return mr_weaviate_delete_uuids(&d->session, uuids, err);
}

static void choose_values(deletion *d, size_t first, size_t end)
{
    g_hash_table_remove_all(d->values);
    for (size_t i = first; i < end; i++)
        g_hash_table_add(d->values, g_bytes_new_static(value_of(d, i).ptr, value_of(d, i).len));
}

static bool collect_if_exact(deletion *d, const mr_value *properties, mr_str uuid)
{
    if (!g_uuid_string_is_valid(mr_arena_copy(d->session.arena, uuid).ptr))
        return false;
    const mr_value *stored = mr_value_member(properties, d->property_name);
    for (size_t i = 0; i < mr_value_count(stored); i++) {
        mr_str text = mr_value_text(mr_value_at(stored, i), d->session.arena);
        g_autoptr(GBytes) key = g_bytes_new_static(text.ptr, text.len);
        if (text.ptr && g_hash_table_contains(d->values, key)) {
            mr_buf_printf(&d->uuids, "\"%.*s\",", MR_STR_ARG(uuid));
            return true;
        }
    }
    return false;
}

/* `*candidates` is NULL, with the reason in `err`, if Weaviate cannot run the query: GraphQL is
   off or forbidden, the property has no index, or the value has nothing but stop words. */
static mr_status find_candidates(const deletion *d, mr_str value, const mr_value **candidates,
                                 mr_error *err)
{
    const mr_weaviate_session *session = &d->session;
    mr_str class_name = text_of(d, d->schema, "class"); /* The session's may be an alias. */
    mr_str query =
        mr_arena_printf(session->arena,
                        "{Get{%.*s(where:{path:[\"%.*s\"],operator:Equal,valueText:%s},limit:%d)"
                        "{%.*s _additional{id}}}}",
                        MR_STR_ARG(class_name), MR_STR_ARG(d->property_name),
                        json_string(d, value).ptr, MAX_CANDIDATES, MR_STR_ARG(d->property_name));
    mr_buf_append(session->body, MR_STR("{\"query\":"));
    mr_json_write_string(session->body, query);
    mr_buf_put(session->body, '}');

    *candidates = NULL;
    const mr_value *reply;
    mr_status status = mr_weaviate_call(session, "POST", "/v1/graphql", &reply, err);
    if (status == MR_ERR_SERVICE &&
        (err->http_status == 403 || err->http_status == 410 || err->http_status == 422))
        return MR_OK;
    MR_TRY(status);
    mr_str problem =
        text_of(d, mr_value_at(mr_value_member(reply, MR_STR("errors")), 0), "message");
    const mr_value *found = mr_value_member(
        mr_value_member(mr_value_member(reply, MR_STR("data")), MR_STR("Get")), class_name);
    if (!problem.ptr && found && mr_value_kind(found) == MR_ARRAY)
        *candidates = found;
    else
        mr_fail(err, MR_ERR_SERVICE, "%s",
                mr_http_quote(session->weaviate->http, session->arena, problem));
    return MR_OK;
}

/* The whole value is one token, so the filter overlooks only white space around it. */
static bool filter_is_whole(const deletion *d, mr_str value)
{
    const mr_value *analyzer = mr_value_member(d->property, MR_STR("textAnalyzer"));
    const mr_value *filterable = mr_value_member(d->property, MR_STR("indexFilterable"));
    return mr_str_equal(text_of(d, d->property, "tokenization"), MR_STR("field")) &&
           !mr_value_as_bool(mr_value_member(analyzer, MR_STR("asciiFold"))) &&
           mr_value_as_bool(filterable) && value.len && mr_text_trim(value).len == value.len;
}

/* A filtered query has no cursor: each round sees the near misses of the last one again. So this
   gives up, with the reason in `err`, once they fill half of what a query can return. */
static mr_status delete_candidates(deletion *d, mr_str value, bool *is_done, mr_error *err)
{
    for (*is_done = true;;) {
        mr_arena_reset(d->session.arena);
        const mr_value *candidates;
        MR_TRY(find_candidates(d, value, &candidates, err));
        if (!candidates && filter_is_whole(d, value))
            return delete_equal(d, "valueText", json_string(d, value), err);
        if (!candidates)
            break;
        size_t exact = 0;
        for (size_t i = 0; i < mr_value_count(candidates); i++) {
            const mr_value *object = mr_value_at(candidates, i);
            mr_str uuid = text_of(d, mr_value_member(object, MR_STR("_additional")), "id");
            exact += collect_if_exact(d, object, uuid);
        }
        MR_TRY(delete_collected(d, err));
        if (mr_value_count(candidates) < MAX_CANDIDATES)
            return MR_OK;
        if (exact < MAX_CANDIDATES / 2) {
            mr_fail(err, MR_ERR_SERVICE, "too many other values share its words");
            break;
        }
    }
    *is_done = false;
    return MR_OK;
}

static mr_status scan_class(deletion *d, mr_error *err)
{
    for (char after[] = MR_NIL_UUID;;) {
        mr_arena_reset(d->session.arena);
        const mr_value *objects;
        MR_TRY(mr_weaviate_list(&d->session, after, SCAN_PAGE, &objects, err));
        mr_str uuid = MR_STR_NONE;
        for (size_t i = 0; i < mr_value_count(objects); i++) {
            const mr_value *object = mr_value_at(objects, i);
            uuid = text_of(d, object, "id");
            collect_if_exact(d, mr_value_member(object, MR_STR("properties")), uuid);
        }
        MR_TRY(delete_collected(d, err));
        if (!uuid.ptr)
            return MR_OK;
        g_strlcpy(after, mr_url_escape(d->session.arena, uuid), sizeof after);
    }
}

static mr_status delete_text(deletion *d, size_t first, size_t *end, mr_error *err)
{
    choose_values(d, first, *end);
    bool is_done;
    MR_TRY(delete_candidates(d, value_of(d, first), &is_done, err));
    if (is_done)
        return MR_OK;
    mr_log(MR_LOG_WARN, "Weaviate",
           "Reading all of %.*s to delete where %.*s is '%s', which a filterable property with the "
           "tokenization 'field' avoids: %s",
           MR_STR_ARG(d->session.class_name), MR_STR_ARG(d->property_name),
           mr_text_excerpt(value_of(d, first)).text, err->message);
    /* One reading serves the neighbouring deletions too. */
    *end = mr_same_field_end(d->request, first);
    choose_values(d, first, *end);
    return scan_class(d, err);
}

static bool is_json_of(const deletion *d, mr_str text, mr_kind kind)
{
    mr_json_scan scan = {.max_depth = 1};
    const mr_value *value;
    return mr_json_parse(d->session.arena, text, &scan, &value, &(mr_error){0}) == MR_OK &&
           scan.offset == text.len && mr_value_kind(value) == kind;
}

/* `int` is also true of `int[]`. */
static bool is_type(mr_str data_type, const char *name)
{
    mr_str base = mr_str_from(name);
    return mr_str_starts_with(data_type, base) &&
           (data_type.len == base.len || data_type.ptr[base.len] == '[');
}

/* For these types, the filter compares whole values. */
static mr_status delete_typed(const deletion *d, mr_str type, mr_str value, mr_error *err)
{
    if (is_type(type, "uuid"))
        return delete_equal(d, "valueText", json_string(d, value), err);
    if (is_type(type, "date"))
        return delete_equal(d, "valueDate", json_string(d, value), err);
    if (is_type(type, "int") && is_json_of(d, value, MR_INT))
        return delete_equal(d, "valueInt", value, err);
    if (is_type(type, "number") &&
        (is_json_of(d, value, MR_INT) || is_json_of(d, value, MR_DOUBLE)))
        return delete_equal(d, "valueNumber", value, err);
    if (is_type(type, "boolean") && is_json_of(d, value, MR_BOOL))
        return delete_equal(d, "valueBoolean", value, err);
    return mr_fail(err, MR_ERR_DOCUMENT, "cannot match '%s' with the property '%.*s', of type %s",
                   mr_text_excerpt(value).text, MR_STR_ARG(d->property_name),
                   mr_text_excerpt(type).text);
}

static const mr_value *find_property(const deletion *d)
{
    const mr_value *properties = mr_value_member(d->schema, MR_STR("properties"));
    for (size_t i = 0; i < mr_value_count(properties); i++)
        if (mr_str_equal(text_of(d, mr_value_at(properties, i), "name"), d->property_name))
            return mr_value_at(properties, i);
    return NULL;
}

static mr_status delete_one(void *data, size_t first, size_t *end, mr_error *err)
{
    deletion *d = data;
    mr_arena_reset(d->session.arena);
    mr_str field = mr_operation_field(mr_request_operation(d->request, first));
    if (mr_str_equal(field, MR_STR("id"))) {
        mr_weaviate_write_uuid(&d->uuids, value_of(d, first));
        mr_buf_put(&d->uuids, ',');
        return delete_collected(d, err);
    }
    d->property_name = mr_weaviate_property_name(mr_request_arena(d->request), field);
    d->property = find_property(d);
    if (!d->property) /* No object has it. */
        return MR_OK;
    const mr_value *types = mr_value_member(d->property, MR_STR("dataType"));
    mr_str type = mr_value_text(mr_value_at(types, 0), d->session.arena);
    return is_type(type, "text") ? delete_text(d, first, end, err)
                                 : delete_typed(d, type, value_of(d, first), err);
}

mr_status mr_weaviate_delete_by_field(const mr_weaviate_session *session, mr_request *request,
                                      mr_error *err)
{
    deletion d = {*session, request};
    MR_TRY(mr_weaviate_get_class(session, &d.schema, err));
    if (!d.schema)
        return MR_OK;
    d.session.arena = mr_arena_new();
    d.values =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    mr_status status = mr_send_in_parts(request, delete_one, &d, err);
    mr_buf_free(&d.uuids);
    g_hash_table_unref(d.values);
    mr_arena_free(d.session.arena);
    return status;
}
