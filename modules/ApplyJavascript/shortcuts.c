/* Reading and setting fields without a native call for each. */
#include <unicode/ustring.h>

#include "interpreter.h"
#include "millrace/json.h"

enum {
    HABIT_LIFETIME = 256, /* In documents. */
    KIND_STRING = 0,
};

void mr_js_note_read(mr_js *js, JSValueRef key, mr_str name)
{
    mr_js_habits *habits = &js->habits;
    if (habits->age != 0 || habits->count == MR_JS_MOST_HABITS || strlen(name.ptr) != name.len)
        return;
    JSValueProtect(js->context, key);
    habits->keys[habits->count] = key;
    habits->names[habits->count++] = g_strdup(name.ptr);
}

void mr_js_forget_habits(mr_js *js)
{
    mr_js_habits *habits = &js->habits;
    for (; habits->count; habits->count--) {
        JSValueUnprotect(js->context, habits->keys[habits->count - 1]);
        g_free(habits->names[habits->count - 1]);
    }
    habits->age = 0;
}

size_t mr_js_prefetch(mr_js *js, JSValueRef *arguments)
{
    mr_js_habits *habits = &js->habits;
    if (js->first_handle == 0 || ++habits->age == HABIT_LIFETIME)
        mr_js_forget_habits(js);
    for (size_t i = 0; i < habits->count; i++) {
        const mr_value *value = mr_doc_get(js->documents->pdata[0], mr_str_from(habits->names[i]));
        arguments[2 * i] = habits->keys[i];
        arguments[2 * i + 1] = mr_js_from_value(js, value);
    }
    return 2 * habits->count;
}

/* Bounded, since a script that replaces built-in functions can spoil what outbox.js writes. */
static mr_str take_text(const uint16_t **at, const uint16_t *end, mr_arena *arena)
{
    if (*at >= end)
        return MR_STR("");
    int32_t units = MIN(**at, (int32_t)(end - *at - 1));
    char *text = mr_arena_alloc(arena, 3 * (size_t)units + 1);
    int32_t length = 0;
    u_strToUTF8WithSub(text, 3 * units + 1, &length, *at + 1, units, 0xFFFD, NULL,
                       &(UErrorCode){U_ZERO_ERROR});
    *at += 1 + units;
    return (mr_str){text, (size_t)length};
}

mr_status mr_js_empty_outbox(mr_js *js, mr_error *err)
{
    mr_doc *doc = js->documents->pdata[0];
    mr_arena *arena = mr_doc_arena(doc);
    const uint16_t *at = js->outbox.units;
    const uint16_t *end = at + MIN(js->outbox.used, MR_COUNT(js->outbox.units));
    js->outbox.used = 0;
    while (at < end) {
        mr_str name = take_text(&at, end, arena);
        bool is_string = at == end || *at++ == KIND_STRING;
        mr_str text = take_text(&at, end, arena);
        const mr_value *value = mr_value_string(arena, text);
        if (!is_string)
            MR_TRY(mr_json_parse(arena, text, &(mr_json_scan){0}, &value, err));
        MR_TRY(mr_doc_set(doc, name, value, err));
    }
    return MR_OK;
}
