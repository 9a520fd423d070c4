/* The C functions under document.js and host.js. No script can reach them but through those. */
#include "interpreter.h"

typedef struct {
    mr_js *js;
    const JSValueRef *arguments;
    mr_doc *doc; /* For a function of a document, the first argument is its handle. */
    mr_arena *arena;
    JSValueRef result;
    JSValueRef *exception;
} call;

typedef struct {
    const char *name;
    mr_status (*body)(call *, mr_error *);
    size_t argument_count;
    bool takes_document;
} native;

typedef struct {
    mr_js *js;
    const native *function;
} binding;

static mr_str text_at(const call *c, size_t index)
{
    return mr_js_text(c->js, c->arguments[index]);
}

static mr_str kept_text_at(const call *c, size_t index)
{
    return mr_arena_copy(c->arena, text_at(c, index));
}

static int number_at(const call *c, size_t index)
{
    return (int)JSValueToNumber(c->js->context, c->arguments[index], NULL);
}

static mr_status give(call *c, const mr_value *value)
{
    c->result = mr_js_from_value(c->js, value);
    return MR_OK;
}

static mr_status get_field(call *c, mr_error *err)
{
    mr_str name = text_at(c, 1);
    if (c->doc == c->js->documents->pdata[0])
        mr_js_note_read(c->js, c->arguments[1], name);
    return give(c, mr_doc_get(c->doc, name));
}

static mr_status has_field(call *c, mr_error *err)
{
    return give(c, mr_value_bool(mr_doc_has(c->doc, text_at(c, 1))));
}

static mr_status list_names(call *c, mr_error *err)
{
    mr_builder names = {c->arena};
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(c->doc, &cursor, &name);)
        mr_builder_add_text(&names, name);
    return give(c, mr_builder_array(&names));
}

static mr_status set_field(call *c, mr_error *err)
{
    const mr_value *value;
    MR_TRY(mr_js_to_value(c->js, c->arguments[2], c->arena, &value, err));
    return mr_doc_set(c->doc, kept_text_at(c, 1), value, err);
}

static mr_status remove_field(call *c, mr_error *err)
{
    return mr_doc_remove(c->doc, text_at(c, 1), err);
}

static mr_status rename_field(call *c, mr_error *err)
{
    return mr_doc_rename(c->doc, kept_text_at(c, 1), kept_text_at(c, 2),
                         (mr_update_mode)number_at(c, 3), err);
}

/* In the order of READERS in document.js. */
enum {
    AS_STRING,
    AS_INT,
    AS_LONG,
    AS_DOUBLE,
    AS_FLOAT,
    AS_BOOLEAN,
    AS_BYTES,
};

static int32_t as_int32(const mr_value *value)
{
    int64_t number = mr_value_as_int(value);
    return (int32_t)(mr_value_kind(value) == MR_INT ? number : CLAMP(number, INT32_MIN, INT32_MAX));
}

static const mr_value *coerce(mr_arena *arena, const mr_value *value, int type)
{
    if (!value || mr_value_kind(value) == MR_NULL)
        return mr_value_null();
    switch (type) {
    case AS_STRING:
        return mr_value_string(arena, mr_value_text(value, arena));
    case AS_INT:
        return mr_value_int(arena, as_int32(value));
    case AS_LONG:
        return mr_value_int(arena, mr_value_as_int(value));
    case AS_DOUBLE:
        return mr_value_double(arena, mr_value_as_double(value));
    case AS_FLOAT:
        return mr_value_double(arena, mr_value_as_float(value));
    case AS_BOOLEAN:
        return mr_value_bool(mr_value_as_bool(value));
    default: {
        mr_str bytes = mr_value_as_bytes(value, arena);
        return bytes.ptr ? mr_value_bytes(arena, bytes) : mr_value_null();
    }
    }
}

static mr_status read_first(call *c, mr_error *err)
{
    return give(c, coerce(c->arena, mr_doc_first(c->doc, text_at(c, 1)), number_at(c, 2)));
}

static mr_status read_all(call *c, mr_error *err)
{
    const mr_value *values = mr_doc_get(c->doc, text_at(c, 1));
    int type = number_at(c, 2);
    mr_builder list = {c->arena};
    for (size_t i = 0; i < mr_value_count(values); i++)
        mr_builder_add(&list, coerce(c->arena, mr_value_at(values, i), type));
    return give(c, values ? mr_builder_array(&list) : mr_value_null());
}

static mr_status drop(call *c, mr_error *err)
{
    mr_doc_drop(c->doc);
    return MR_OK;
}

static mr_status skip(call *c, mr_error *err)
{
    mr_doc_skip(c->doc);
    return MR_OK;
}

/* Gives the handles of copies. */
static mr_status open_children(call *c, mr_error *err)
{
    const mr_value *children = mr_doc_children(c->doc);
    mr_builder handles = {c->arena};
    for (size_t i = 0; i < mr_value_count(children); i++) {
        mr_doc *child;
        MR_TRY(mr_doc_from_object(c->arena, mr_value_at(children, i), &child, err));
        uint64_t handle = c->js->first_handle + c->js->documents->len;
        mr_builder_add(&handles, mr_value_int(c->arena, (int64_t)handle));
        g_ptr_array_add(c->js->documents, child);
    }
    return give(c, mr_builder_array(&handles));
}

static mr_status remove_children(call *c, mr_error *err)
{
    mr_doc_set_children(c->doc, NULL);
    return MR_OK;
}

static mr_status ask_for_flush(call *c, mr_error *err)
{
    c->js->needs_flush = true;
    return MR_OK;
}

static mr_status fail_document(call *c, mr_error *err)
{
    mr_error *failure = c->js->failure;
    if (failure && failure->status == MR_OK)
        mr_fail(failure, MR_ERR_DOCUMENT, "%s", text_at(c, 0).ptr);
    return MR_OK;
}

static mr_status log_line(call *c, mr_error *err)
{
    mr_log((mr_log_level)number_at(c, 0), "ApplyJavascript", "%s", text_at(c, 1).ptr);
    return MR_OK;
}

/* Unlike eval, this gives the code a name in stack traces. */
static mr_status evaluate(call *c, mr_error *err)
{
    JSStringRef source = JSValueToStringCopy(c->js->context, c->arguments[0], NULL);
    JSStringRef name = JSValueToStringCopy(c->js->context, c->arguments[1], NULL);
    c->result = JSEvaluateScript(c->js->context, source, NULL, name, 1, c->exception);
    JSStringRelease(source);
    JSStringRelease(name);
    return MR_OK;
}

/* Left to the engine, each step of a promise would run outside any script and restart the clock of
   the time limit, so an endless chain of them would never be stopped. */
static mr_status settle(call *c, mr_error *err)
{
    mr_js_run_promises(JSContextGetGroup(c->js->context));
    return MR_OK;
}

static const native natives[] = {
    {"get", get_field, 2, true},
    {"has", has_field, 2, true},
    {"names", list_names, 1, true},
    {"set", set_field, 3, true},
    {"remove", remove_field, 2, true},
    {"rename", rename_field, 4, true},
    {"readFirst", read_first, 3, true},
    {"readAll", read_all, 3, true},
    {"drop", drop, 1, true},
    {"skip", skip, 1, true},
    {"children", open_children, 1, true},
    {"removeChildren", remove_children, 1, true},
    {"askForFlush", ask_for_flush, 1, true},
    {"fail", fail_document, 1},
    {"log", log_line, 2},
    {"evaluate", evaluate, 2},
    {"settle", settle, 0},
};

static mr_status dispatch(const native *function, call *c, size_t count, mr_error *err)
{
    if (count != function->argument_count)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s has the wrong number of arguments",
                       function->name);
    if (function->takes_document) {
        double index =
            JSValueToNumber(c->js->context, c->arguments[0], NULL) - (double)c->js->first_handle;
        if (!(index >= 0 && index < c->js->documents->len))
            return mr_fail(
                err, MR_ERR_DOCUMENT,
                "an earlier document has moved on; to keep its fields, copy them: {...doc}");
        c->doc = c->js->documents->pdata[(size_t)index];
        c->arena = mr_doc_arena(c->doc);
        MR_TRY(mr_js_empty_outbox(c->js, err));
    }
    return function->body(c, err);
}

static JSValueRef enter(JSContextRef context, JSObjectRef function, JSObjectRef receiver,
                        size_t count, const JSValueRef arguments[], JSValueRef *exception)
{
    const binding *bound = JSObjectGetPrivate(function);
    call c = {bound->js, arguments, .exception = exception};
    mr_error err;
    JSLock(context); /* Taking it afresh is most of what each call of the API would cost. */
    if (dispatch(bound->function, &c, count, &err) != MR_OK) {
        JSValueRef message = mr_js_from_text(c.js, mr_str_from(err.message));
        *exception = JSObjectMakeError(context, 1, &message, NULL);
    }
    JSUnlock(context);
    return c.result ? c.result : JSValueMakeUndefined(context);
}

static void free_binding(JSObjectRef function)
{
    g_free(JSObjectGetPrivate(function));
}

JSObjectRef mr_js_natives(mr_js *js)
{
    JSClassRef class =
        JSClassCreate(&(JSClassDefinition){.attributes = kJSClassAttributeNoAutomaticPrototype,
                                           .callAsFunction = enter,
                                           .finalize = free_binding});
    JSObjectRef object = JSObjectMake(js->context, NULL, NULL);
    for (size_t i = 0; i < MR_COUNT(natives); i++) {
        binding *bound = g_memdup2(&(binding){js, &natives[i]}, sizeof *bound);
        JSStringRef name = JSStringCreateWithUTF8CString(natives[i].name);
        JSObjectSetProperty(js->context, object, name, JSObjectMake(js->context, class, bound), 0,
                            NULL);
        JSStringRelease(name);
    }
    JSClassRelease(class);
    JSStringRef name = JSStringCreateWithUTF8CString("outbox");
    JSObjectRef outbox =
        JSObjectMakeTypedArrayWithBytesNoCopy(js->context, kJSTypedArrayTypeUint16Array,
                                              &js->outbox, sizeof js->outbox, NULL, NULL, NULL);
    JSObjectSetProperty(js->context, object, name, outbox, 0, NULL);
    JSStringRelease(name);
    return object;
}
