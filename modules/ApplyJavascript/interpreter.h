/* A JavaScriptCore context that runs one script, on one thread at a time. */
#ifndef MR_JAVASCRIPT_INTERPRETER_H
#define MR_JAVASCRIPT_INTERPRETER_H

#include <JavaScriptCore/JavaScript.h>
#include <glib.h>

#include "millrace/script.h"

typedef struct {
    mr_script script;
    mr_str return_field;
    int64_t timeout;
    int64_t memory_limit;
    size_t max_depth;
    mr_cancel *cancel;
} mr_js_settings;

enum {
    MR_JS_MOST_HABITS = 8,
    MR_JS_OUTBOX_UNITS = 4096,
};

/* The fields that the script read in a recent document, and so will probably read in the next. */
typedef struct {
    JSValueRef keys[MR_JS_MOST_HABITS];
    char *names[MR_JS_MOST_HABITS];
    size_t count;
    unsigned age; /* In documents. They are learnt at 0. */
} mr_js_habits;

/* Small values that the script has set, which are yet to reach the document. See outbox.js. */
typedef struct {
    uint16_t used;
    uint16_t units[MR_JS_OUTBOX_UNITS - 1];
} mr_js_outbox;

typedef struct {
    const mr_js_settings *settings;
    JSGlobalContextRef context;
    JSObjectRef run, flush; /* From host.js. */
    mr_buf text;            /* The string last converted, in either direction. */

    /* The document in hand, then the copies of its children. A handle is an index here plus
       `first_handle`, so one that a script kept from an earlier document is known for that. */
    GPtrArray *documents;
    uint64_t first_handle;
    int64_t started_at;
    bool needs_flush;
    mr_js_habits habits;
    mr_js_outbox outbox;
    mr_error *failure; /* Its status is MR_OK until the document in hand fails. */
    bool is_spent;     /* It was stopped in mid-script, and must be replaced. */
} mr_js;

mr_status mr_js_check_syntax(const mr_script *script, mr_error *err);
/* NULL after an error. */
mr_js *mr_js_new(const mr_js_settings *settings, mr_error *err);
/* Takes NULL. */
void mr_js_free(mr_js *js);
mr_status mr_js_run(mr_js *js, mr_doc *doc, mr_error *err);

/* natives.c: the object whose functions host.js and document.js call. */
JSObjectRef mr_js_natives(mr_js *js);

/* shortcuts.c: a call of a native function costs as much as a small script, and these save most. */
void mr_js_note_read(mr_js *js, JSValueRef key, mr_str name);
/* Writes each habit's key and its value in the document in hand. Returns how many it wrote. */
size_t mr_js_prefetch(mr_js *js, JSValueRef *arguments);
void mr_js_forget_habits(mr_js *js);
mr_status mr_js_empty_outbox(mr_js *js, mr_error *err);

/* values.c. Strings, small integers, booleans and null cross as they are, a missing value as
   undefined, and all else as an array of one string, its JSON. */
JSValueRef mr_js_property(JSContextRef context, JSValueRef object, const char *name);
/* These texts last until the next conversion, and are followed by a NUL. */
mr_str mr_js_text(mr_js *js, JSValueRef value);
JSValueRef mr_js_from_text(mr_js *js, mr_str text);
JSValueRef mr_js_from_value(mr_js *js, const mr_value *value);
mr_status mr_js_to_value(mr_js *js, JSValueRef from, mr_arena *arena, const mr_value **value,
                         mr_error *err);

/* The library exports these, but Debian leaves out the private headers that declare them. */
void JSLock(JSContextRef context);
void JSUnlock(JSContextRef context);
void JSContextGroupSetExecutionTimeLimit(JSContextGroupRef group, double cpu_seconds,
                                         bool (*should_stop)(JSContextRef, void *), void *argument);
void JSGlobalContextSetUnhandledRejectionCallback(JSGlobalContextRef context, JSObjectRef function,
                                                  JSValueRef *exception);
void mr_js_run_promises(JSContextGroupRef group) __asm__("_ZN3JSC2VM15drainMicrotasksEv");
JSObjectRef JSGetMemoryUsageStatistics(JSContextRef context);

#endif
