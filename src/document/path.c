/* Nested paths. Values never change, so a write rebuilds the containers along the path. */
#include <glib.h>

#include "base/charconv.h"
#include "document/document.h"

/* A key or, when that is absent, an index. */
typedef struct {
    mr_str key;
    size_t index;
} step;

struct mr_path {
    mr_str text;
    size_t count;
    step steps[];
};

static mr_status path_error(mr_str text, const char *cause, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT, "path '%.*s': %s", MR_STR_ARG(text), cause);
}

/* `p` is after the `[`. Returns what follows the `]`, or NULL. */
static const char *parse_index(const char *p, const char *end, step *next)
{
    const char *close = memchr(p, ']', (size_t)(end - p));
    int64_t index;
    if (!close || !mr_chars_to_int(p, close, &index) || index < 0)
        return NULL;
    *next = (step){.index = (size_t)index};
    return close + 1;
}

static const char *parse_key(const char *p, const char *end, step *next)
{
    const char *start = p;
    while (p < end && *p != '.' && *p != '[' && *p != ']' && !g_ascii_isspace(*p))
        p++;
    *next = (step){.key = mr_str_between(start, p)};
    return p > start ? p : NULL;
}

static mr_path *path_with_room(mr_arena *arena, mr_str text)
{
    mr_path *path = mr_arena_zero(arena, sizeof *path + (text.len / 2 + 1) * sizeof(step));
    path->text = mr_arena_copy(arena, text);
    return path;
}

mr_status mr_path_parse(mr_arena *arena, mr_str text, const mr_path **path, mr_error *err)
{
    mr_path *parsed = path_with_room(arena, text);
    text = parsed->text;
    const char *end = text.ptr + text.len;
    for (const char *p = text.ptr; p < end;) {
        if (*p == '.') {
            p++;
        } else if (*p == '[') {
            if (!(p = parse_index(p + 1, end, &parsed->steps[parsed->count++])))
                return path_error(text, "brackets must hold a whole number, as in a[0]", err);
        } else if (!(p = parse_key(p, end, &parsed->steps[parsed->count++]))) {
            return path_error(text, "a key cannot hold white space or ']'", err);
        }
    }
    if (!parsed->steps[0].key.ptr)
        return path_error(text, "it must start with a field name", err);
    *path = parsed;
    return MR_OK;
}

mr_status mr_path_parse_dotted(mr_arena *arena, mr_str text, const mr_path **path, mr_error *err)
{
    mr_path *parsed = path_with_room(arena, text);
    for (const char *p = parsed->text.ptr; p <= parsed->text.ptr + text.len; p++) {
        mr_str key = {p, strcspn(p, ".")};
        if (key.len == 0)
            return path_error(text, "a key cannot be empty", err);
        p += key.len;
        int64_t index;
        bool is_index = g_ascii_isdigit(*key.ptr) && mr_chars_to_int(key.ptr, p, &index);
        parsed->steps[parsed->count++] = is_index ? (step){.index = (size_t)index} : (step){key};
    }
    *path = parsed;
    return MR_OK;
}

mr_str mr_path_field(const mr_path *path)
{
    return path->steps[0].key;
}

static mr_status wrong_container(const mr_path *path, const step *at, const mr_value *found,
                                 mr_error *err)
{
    if (at->key.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "path '%.*s': key '%.*s' is applied to %s",
                       MR_STR_ARG(path->text), MR_STR_ARG(at->key), mr_value_type_name(found));
    return mr_fail(err, MR_ERR_DOCUMENT, "path '%.*s': index %zu is applied to %s",
                   MR_STR_ARG(path->text), at->index, mr_value_type_name(found));
}

static const mr_value *follow(const mr_value *container, const step *at)
{
    if (at->key.ptr)
        return mr_value_member(container, at->key);
    return container->kind == MR_ARRAY ? mr_value_at(container, at->index) : NULL;
}

mr_status mr_doc_get_path(mr_doc *doc, const mr_path *path, const mr_value **value, mr_error *err)
{
    *value = mr_doc_get(doc, path->steps[0].key);
    for (size_t i = 1; i < path->count && *value; i++) {
        if (path->steps[i].key.ptr && (*value)->kind == MR_ARRAY)
            return wrong_container(path, &path->steps[i], *value, err);
        *value = follow(*value, &path->steps[i]);
    }
    return MR_OK;
}

static const mr_value *with_item(mr_arena *arena, const mr_value *array, size_t index,
                                 const mr_value *value)
{
    if (index == array->len)
        return mr_array_append(arena, array, value, 1);
    mr_builder items = {arena};
    for (size_t i = 0; i < array->len; i++)
        mr_builder_add(&items, i == index ? value : &array->items[i]);
    return mr_builder_array(&items);
}

/* Replaces `*value` with `container`, changed to hold it at the path's steps from `depth` on. */
static mr_status wrap(mr_arena *arena, const mr_path *path, size_t depth, const mr_value *container,
                      const mr_value **value, mr_error *err)
{
    if (depth == path->count)
        return MR_OK;
    const step *at = &path->steps[depth];
    if (!container)
        container = at->key.ptr ? mr_value_empty_object() : mr_value_empty_array();
    if (container->kind != (at->key.ptr ? MR_OBJECT : MR_ARRAY))
        return wrong_container(path, at, container, err);
    if (!at->key.ptr && at->index > container->len)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "path '%.*s': index %zu is past the end of a list of %zu",
                       MR_STR_ARG(path->text), at->index, (size_t)container->len);

    MR_TRY(wrap(arena, path, depth + 1, follow(container, at), value, err));
    *value = at->key.ptr ? mr_value_with_member(arena, container, at->key, *value)
                         : with_item(arena, container, at->index, *value);
    return MR_OK;
}

mr_status mr_doc_set_path(mr_doc *doc, const mr_path *path, const mr_value *value, mr_error *err)
{
    mr_str field = path->steps[0].key;
    MR_TRY(wrap(doc->arena, path, 1, mr_doc_get(doc, field), &value, err));
    return mr_doc_set(doc, field, value, err);
}

mr_status mr_value_set_path(mr_arena *arena, const mr_value **container, const mr_path *path,
                            const mr_value *value, mr_error *err)
{
    MR_TRY(wrap(arena, path, 0, *container, &value, err));
    *container = value;
    return MR_OK;
}
