#include "interpreter.h"

#include <errno.h>
#include <jsc/jsc.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "millrace/component.h"
#include "millrace/process.h"

/* A script that has run for this long is looked at, and again as often. */
#define WATCH_SECONDS 0.05

enum {
    ENGINE_DESCRIPTORS = 8
};

/* The engine's last compiler spends most of a tenth of a second on each worker's glue code and
   gains it little. Twenty times the usual wait leaves it to the scripts that do real work. */
static void set_engine_options(void)
{
    jsc_options_set_int("thresholdForFTLOptimizeAfterWarmUp", 20 * 64000);
}

/* The engine aborts the process if it cannot open the few that it needs. */
static mr_status check_spare_descriptors(int count, mr_error *err)
{
    int spare = eventfd(0, EFD_CLOEXEC);
    if (spare < 0)
        return mr_fail(err, MR_ERR_FATAL, "cannot start JavaScript: %s", g_strerror(errno));
    mr_status status = count > 1 ? check_spare_descriptors(count - 1, err) : MR_OK;
    close(spare);
    return status;
}

static JSGlobalContextRef new_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_engine_options);
    return JSGlobalContextCreate(NULL);
}

static JSValueRef evaluate(JSContextRef context, const char *source, const char *name,
                           JSValueRef *exception)
{
    JSStringRef text = JSStringCreateWithUTF8CString(source);
    JSStringRef url = JSStringCreateWithUTF8CString(name);
    JSValueRef result = JSEvaluateScript(context, text, NULL, url, 1, exception);
    JSStringRelease(text);
    JSStringRelease(url);
    return result;
}

static int count_lines(mr_str text)
{
    int lines = 1;
    for (size_t i = 0; i + 1 < text.len; i++)
        lines += text.ptr[i] == '\n';
    return lines;
}

mr_status mr_js_check_syntax(const mr_script *script, mr_error *err)
{
    const char *name = mr_script_name(script);
    if (memchr(script->text.ptr, '\0', script->text.len))
        return mr_fail(err, MR_ERR_CONFIG, "%s holds a NUL character; write it as \\0", name);
    MR_TRY(check_spare_descriptors(ENGINE_DESCRIPTORS, err));
    mr_js js = {.context = new_context()};
    g_autofree char *function = g_strdup_printf("(function () {%s\n})", script->text.ptr);
    JSStringRef source = JSStringCreateWithUTF8CString(function);
    JSValueRef fault = NULL;
    mr_status status = MR_OK;
    if (!JSCheckScriptSyntax(js.context, source, NULL, 1, &fault)) {
        double line = JSValueToNumber(js.context, mr_js_property(js.context, fault, "line"), NULL);
        int last = count_lines(script->text);
        /* Past the last line, the message would be about the function around the script. */
        status = line <= last
                     ? mr_fail(err, MR_ERR_CONFIG, "%s, line %.0f: %s", name, line,
                               mr_js_text(&js, fault).ptr)
                     : mr_fail(err, MR_ERR_CONFIG,
                               "%s, line %d: SyntaxError: Unexpected end of script", name, last);
    }
    JSStringRelease(source);
    JSGlobalContextRelease(js.context);
    mr_buf_free(&js.text);
    return status;
}

static bool is_over_memory_limit(const mr_js *js)
{
    int64_t limit = js->settings->memory_limit;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (!limit || usage.ru_maxrss * 1024 < limit) /* The heap's own size takes a walk over it. */
        return false;
    JSValueRef size =
        mr_js_property(js->context, JSGetMemoryUsageStatistics(js->context), "heapSize");
    return JSValueToNumber(js->context, size, NULL) > (double)limit;
}

static mr_status check_limits(const mr_js *js, mr_error *err)
{
    const mr_js_settings *settings = js->settings;
    if (mr_cancel_is_set(settings->cancel))
        return mr_stopped(err);
    if (settings->timeout && (g_get_monotonic_time() - js->started_at) / 1000 > settings->timeout)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the script took more than %" G_GINT64_FORMAT " ms (timeout)",
                       settings->timeout);
    if (is_over_memory_limit(js))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the script needed more than %" G_GINT64_FORMAT " bytes (memoryLimit)",
                       settings->memory_limit);
    return MR_OK;
}

static bool should_stop(JSContextRef context, void *argument);

static void watch(mr_js *js)
{
    JSContextGroupSetExecutionTimeLimit(JSContextGetGroup(js->context), WATCH_SECONDS, should_stop,
                                        js);
}

static bool should_stop(JSContextRef context, void *argument)
{
    mr_js *js = argument;
    if (js->failure && !js->is_spent)
        js->is_spent = check_limits(js, js->failure) != MR_OK;
    watch(js);
    return js->is_spent;
}

/* Each file is a function that adds its exports to `host`, the one argument. */
static mr_status load_file(mr_js *js, const char *name, JSValueRef host, mr_error *err)
{
    mr_arena *arena = mr_arena_new();
    g_autofree char *source = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(mr_module_file(arena, name), &source, NULL, &error);
    mr_arena_free(arena);
    if (error)
        return mr_fail(err, MR_ERR_FATAL, "%s", error->message);
    JSValueRef fault = NULL;
    JSValueRef function = evaluate(js->context, source, name, &fault);
    if (!fault)
        JSObjectCallAsFunction(js->context, (JSObjectRef)function, NULL, 1, &host, &fault);
    return fault ? mr_fail(err, MR_ERR_FATAL, "%s: %s", name, mr_js_text(js, fault).ptr) : MR_OK;
}

static JSObjectRef keep_function(mr_js *js, JSValueRef host, const char *name)
{
    JSValueRef function = mr_js_property(js->context, host, name);
    JSValueProtect(js->context, function); /* for as long as the context lasts */
    return (JSObjectRef)function;
}

static mr_status load(mr_js *js, mr_error *err)
{
    static const char *const files[] = {"ApplyJavascript/values.js", "ApplyJavascript/outbox.js",
                                        "ApplyJavascript/document.js", "ApplyJavascript/compile.js",
                                        "ApplyJavascript/host.js"};
    JSValueRef host = evaluate(js->context, "({})", "", NULL);
    JSStringRef key = JSStringCreateWithUTF8CString("native");
    JSObjectSetProperty(js->context, (JSObjectRef)host, key, mr_js_natives(js), 0, NULL);
    JSStringRelease(key);
    for (size_t i = 0; i < MR_COUNT(files); i++)
        MR_TRY(load_file(js, files[i], host, err));

    const mr_js_settings *settings = js->settings;
    JSValueRef arguments[] = {mr_js_from_text(js, settings->script.text),
                              mr_js_from_text(js, mr_str_from(mr_script_name(&settings->script))),
                              mr_js_from_text(js, settings->return_field),
                              JSValueMakeNumber(js->context, (double)settings->max_depth)};
    JSValueRef fault = NULL;
    JSObjectCallAsFunction(js->context, keep_function(js, host, "start"), NULL, MR_COUNT(arguments),
                           arguments, &fault);
    if (fault)
        return mr_fail(err, MR_ERR_FATAL, "cannot compile the script: %s",
                       mr_js_text(js, fault).ptr);
    js->run = keep_function(js, host, "run");
    js->flush = keep_function(js, host, "flush");
    JSGlobalContextSetUnhandledRejectionCallback(js->context,
                                                 keep_function(js, host, "onRejection"), NULL);
    return MR_OK;
}

mr_js *mr_js_new(const mr_js_settings *settings, mr_error *err)
{
    if (check_spare_descriptors(ENGINE_DESCRIPTORS, err) != MR_OK)
        return NULL;
    mr_js *js = mr_alloc_apart(sizeof *js);
    *js = (mr_js){settings, new_context(), .documents = g_ptr_array_new()};
    watch(js);
    if (load(js, err) == MR_OK)
        return js;
    mr_js_free(js);
    return NULL;
}

void mr_js_free(mr_js *js)
{
    if (!js)
        return;
    mr_js_forget_habits(js);
    JSGlobalContextRelease(js->context);
    g_ptr_array_unref(js->documents);
    mr_buf_free(&js->text);
    free(js);
}

/* host.js reports what a script throws. What gets past it is the like of running out of memory. */
static void call_host(mr_js *js, JSObjectRef function)
{
    JSLock(js->context);
    JSValueRef arguments[1 + 2 * MR_JS_MOST_HABITS] = {
        JSValueMakeNumber(js->context, (double)js->first_handle)};
    size_t count = 1 + (function == js->run ? mr_js_prefetch(js, arguments + 1) : 0);
    JSValueRef fault = NULL;
    JSObjectCallAsFunction(js->context, function, NULL, count, arguments, &fault);
    if (fault && js->failure->status == MR_OK)
        mr_fail(js->failure, MR_ERR_DOCUMENT, "%s", mr_js_text(js, fault).ptr);
    js->is_spent |= fault != NULL;
    JSUnlock(js->context);
}

mr_status mr_js_run(mr_js *js, mr_doc *doc, mr_error *err)
{
    g_ptr_array_add(js->documents, doc);
    js->started_at = g_get_monotonic_time();
    js->needs_flush = false;
    js->failure = err;
    err->status = MR_OK;
    call_host(js, js->run);
    if (js->needs_flush && err->status == MR_OK)
        call_host(js, js->flush);
    if (err->status == MR_OK)
        mr_js_empty_outbox(js, err);
    js->outbox.used = 0;
    js->failure = NULL;
    js->first_handle += js->documents->len;
    g_ptr_array_set_size(js->documents, 0);
    return err->status;
}
