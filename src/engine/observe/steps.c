#include "engine/observe/steps.h"

#include "base/log.h"
#include "document/json_put.h"

enum {
    MOST_TEXT_BYTES = 200,
    MOST_JSON_BYTES = 2000,
};

static void add(GArray *changes, mr_field_change change)
{
    g_array_append_val(changes, change);
}

static bool are_equal(const mr_value *one, const mr_value *other)
{
    mr_buf json = {0};
    mr_json_write_value(&json, one);
    size_t half = json.len;
    mr_json_write_value(&json, other);
    bool equal =
        mr_str_equal((mr_str){json.data, half}, (mr_str){json.data + half, json.len - half});
    mr_buf_free(&json);
    return equal;
}

static void add_differences(GArray *changes, mr_doc *before, mr_doc *after)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(before, &cursor, &name);) {
        if (!mr_doc_has(after, name))
            add(changes, (mr_field_change){MR_FIELD_REMOVED, name});
    }
    for (size_t cursor = 0; mr_doc_next_field(after, &cursor, &name);) {
        const mr_value *old = mr_doc_get(before, name);
        const mr_value *value = mr_doc_get(after, name);
        if (!old || !are_equal(old, value))
            add(changes, (mr_field_change){old ? MR_FIELD_CHANGED : MR_FIELD_ADDED, name, value});
    }
}

GArray *mr_step_fields(const mr_step *step)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(mr_field_change));
    bool shows_all = step->kind == MR_STEP_PUBLISHED || step->kind == MR_STEP_EMITTED ||
                     step->kind == MR_STEP_INDEXED;
    mr_str name;
    for (size_t cursor = 0; shows_all && mr_doc_next_field(step->doc, &cursor, &name);)
        add(changes, (mr_field_change){MR_FIELD_KEPT, name, mr_doc_get(step->doc, name)});
    if (step->kind == MR_STEP_PROCESSED)
        add_differences(changes, step->before, step->doc);
    return changes;
}

static mr_buf excerpt(const mr_value *value, size_t most_bytes)
{
    mr_buf json = {0};
    mr_json_write_value(&json, value);
    size_t whole = json.len;
    const char *end;
    g_utf8_validate_len(json.data, MIN(whole, most_bytes), &end);
    json.len = (size_t)(end - json.data);
    if (json.len < whole)
        mr_buf_printf(&json, "... (%zu bytes)", whole);
    return json;
}

void mr_field_change_write(mr_buf *out, const mr_field_change *change)
{
    mr_append_printable(out, change->name);
    if (!change->value)
        return;
    mr_buf json = excerpt(change->value, MOST_TEXT_BYTES);
    mr_buf_append(out, MR_STR(": "));
    mr_append_printable(out, mr_buf_str(&json));
    mr_buf_free(&json);
}

static void put_change(mr_buf *out, const mr_field_change *change)
{
    static const char *const names[] = {[MR_FIELD_KEPT] = "kept",
                                        [MR_FIELD_ADDED] = "added",
                                        [MR_FIELD_CHANGED] = "changed",
                                        [MR_FIELD_REMOVED] = "removed"};
    mr_json_put_open(out, NULL, '{');
    mr_json_put_text(out, "name", change->name);
    mr_json_put_string(out, "change", names[change->sign]);
    if (change->value) {
        mr_buf json = excerpt(change->value, MOST_JSON_BYTES);
        mr_json_put_text(out, "json", mr_buf_str(&json));
        mr_buf_free(&json);
    }
    mr_buf_put(out, '}');
}

void mr_step_write_json(mr_buf *out, const mr_step *step)
{
    static const char *const names[] = {"published", "processed", "bypassed", "emitted",
                                        "failed",    "dropped",   "finished", "indexed",
                                        "unchanged", "stored"};
    mr_json_put_open(out, NULL, '{');
    mr_json_put_string(out, "step", names[step->kind]);
    mr_json_put_text(out, "id", step->doc ? mr_doc_id(step->doc) : step->id);
    if (step->stage) {
        mr_json_put_text(out, "stage", step->stage->name);
        mr_json_put_string(out, "class", step->stage->def->component.name);
    }
    mr_json_put_text(out, "text", step->text);
    g_autoptr(GArray) changes = mr_step_fields(step);
    mr_json_put_open(out, "fields", '[');
    for (guint i = 0; i < changes->len; i++)
        put_change(out, &g_array_index(changes, mr_field_change, i));
    mr_buf_append(out, MR_STR("]}"));
}
