/* Values on their way into and out of JavaScript. */
#include <math.h>

#include "interpreter.h"
#include "millrace/json.h"
#include "millrace/text.h"

#define LARGEST_SAFE_INTEGER 9007199254740991
#define LONG_TEXT 512

JSValueRef mr_js_property(JSContextRef context, JSValueRef object, const char *name)
{
    JSStringRef key = JSStringCreateWithUTF8CString(name);
    JSValueRef value = JSObjectGetProperty(context, (JSObjectRef)object, key, NULL);
    JSStringRelease(key);
    return value;
}

mr_str mr_js_text(mr_js *js, JSValueRef value)
{
    JSStringRef string = JSValueToStringCopy(js->context, value, NULL);
    if (!string)
        return MR_STR("");
    js->text.len = 0;
    size_t room = JSStringGetMaximumUTF8CStringSize(string);
    char *bytes = mr_buf_reserve(&js->text, room);
    size_t size = JSStringGetUTF8CString(string, bytes, room);
    JSStringRelease(string);
    return size ? (mr_str){bytes, size - 1} : MR_STR("");
}

static JSValueRef take_string(mr_js *js, JSStringRef string)
{
    JSValueRef value = JSValueMakeString(js->context, string);
    JSStringRelease(string);
    return value;
}

static JSValueRef take_text(mr_js *js)
{
    mr_buf_put(&js->text, '\0');
    return take_string(js, JSStringCreateWithUTF8CString(js->text.data));
}

static JSValueRef take_json(mr_js *js)
{
    JSValueRef json = take_text(js);
    return JSObjectMakeArray(js->context, 1, &json, NULL);
}

/* The engine's own decoder takes a byte at a time. */
static JSValueRef from_long_ascii(mr_js *js, mr_str text)
{
    JSChar *restrict units = (JSChar *)mr_buf_reserve(&js->text, text.len * sizeof *units);
    for (size_t i = 0; i < text.len; i++)
        units[i] = (uint8_t)text.ptr[i];
    return take_string(js, JSStringCreateWithCharacters(units, text.len));
}

JSValueRef mr_js_from_text(mr_js *js, mr_str text)
{
    js->text.len = 0;
    if (text.len >= LONG_TEXT && mr_text_is_ascii(text))
        return from_long_ascii(js, text);
    if (text.len && memchr(text.ptr, '\0', text.len)) {
        mr_json_write_string(&js->text, text);
        return take_json(js);
    }
    mr_buf_append(&js->text, text);
    return take_text(js);
}

JSValueRef mr_js_from_value(mr_js *js, const mr_value *value)
{
    if (!value)
        return JSValueMakeUndefined(js->context);
    switch (mr_value_kind(value)) {
    case MR_NULL:
        return JSValueMakeNull(js->context);
    case MR_BOOL:
        return JSValueMakeBoolean(js->context, mr_value_as_bool(value));
    case MR_STRING:
        return mr_js_from_text(js, mr_value_text(value, NULL));
    case MR_INT:
        if (fabs(mr_value_as_double(value)) <= LARGEST_SAFE_INTEGER)
            return JSValueMakeNumber(js->context, mr_value_as_double(value));
        break;
    default:
        break;
    }
    js->text.len = 0;
    mr_json_write_value(&js->text, value);
    return take_json(js);
}

static const mr_value *number_value(mr_arena *arena, double number)
{
    bool is_whole = number == trunc(number) && fabs(number) < 0x1p63;
    return is_whole ? mr_value_int(arena, (int64_t)number) : mr_value_double(arena, number);
}

mr_status mr_js_to_value(mr_js *js, JSValueRef from, mr_arena *arena, const mr_value **value,
                         mr_error *err)
{
    switch (JSValueGetType(js->context, from)) {
    case kJSTypeBoolean:
        *value = mr_value_bool(JSValueToBoolean(js->context, from));
        return MR_OK;
    case kJSTypeNumber:
        *value = number_value(arena, JSValueToNumber(js->context, from, NULL));
        return MR_OK;
    case kJSTypeString:
        *value = mr_value_string(arena, mr_arena_copy(arena, mr_js_text(js, from)));
        return MR_OK;
    case kJSTypeObject: {
        JSValueRef json = JSObjectGetPropertyAtIndex(js->context, (JSObjectRef)from, 0, NULL);
        return mr_json_parse(arena, mr_arena_copy(arena, mr_js_text(js, json)),
                             &(mr_json_scan){.max_depth = js->settings->max_depth - 1}, value, err);
    }
    default:
        *value = mr_value_null();
        return MR_OK;
    }
}
