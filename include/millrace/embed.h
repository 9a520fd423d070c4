/*
 * Writing an embedding stage. The stage supplies a model, which turns texts into vectors. The
 * engine gathers the texts of documents and attached children, looks in the cache, groups the rest
 * into calls, stores the vectors, and lets `millrace search` embed a query with the same model.
 *
 *   typedef struct { mr_embed_stage base; ... } my_stage;    `base` comes first
 *   options:    a MR_OPT_GROUP row for mr_embed_options; rows for embedDocument and embedChildren
 *   prepare:    calls mr_setup_embedding
 *   definition: { .component = {...}, MR_EMBED_STAGE }
 */
#ifndef MILLRACE_EMBED_H
#define MILLRACE_EMBED_H

#include "millrace/stage.h"

typedef struct {
    mr_str source;
    mr_str dest;
    struct mr_embed_cache_settings {
        bool enabled;
        mr_str path;
        int64_t max_size;
    } cache;
    /* The stage binds or sets these two itself, since their defaults differ. */
    bool embed_document;
    bool embed_children;
    struct mr_embedder *embedder; /* Private. */
} mr_embed_stage;

/* `source`, `dest` and `cache`. */
MR_API extern const mr_option mr_embed_options[];

typedef struct {
    mr_str text;   /* Never blank. `measure` may replace it. */
    bool is_query; /* It comes from `millrace search`. */
    /* From `measure`. */
    size_t tokens;
    void *data; /* The model's own, such as token ids. */
    /* From `embed`, in the call's arena. */
    const float *vector;
    size_t dimensions;
} mr_embed_text;

typedef struct {
    mr_embed_text *texts;
    size_t count;
    size_t thread;   /* Below the model's `concurrency`; no two calls have the same one at once. */
    mr_arena *arena; /* Emptied after the call. */
    size_t tokens;   /* For the summary: the texts' sum, which `embed` may correct. */
} mr_embed_call;

/* The functions get the stage's `self`. All but `embed` are optional. */
typedef struct {
    /* Before a connector's first document. `close` follows if it succeeded. */
    mr_status (*open)(void *self, mr_run *run, mr_error *err);
    void (*close)(void *self);
    /* These two run on `concurrency` threads at once. MR_ERR_DOCUMENT from `measure` fails the
       text's document; from `embed`, it halves the call until the text at fault fails alone.
       MR_ERR_SERVICE fails the documents of all of the call's texts. Any other error stops the run.
       What `measure` puts in `arena` lasts until the text has been embedded. */
    mr_status (*measure)(void *self, mr_embed_text *text, mr_arena *arena, mr_error *err);
    mr_status (*embed)(void *self, mr_embed_call *call, mr_error *err);

    /* All but the text that decides a vector, for the cache's key. It is read after `open`. */
    const mr_str *identity;
    /* An object of the stage's keys that make the same model again, from any folder. The embedded
       index stores it, so it must hold no secret. Leave out `source`, `dest`, `embedDocument`
       and `embedChildren`, which a search sets. */
    const mr_value *settings;

    size_t concurrency;
    size_t max_texts;  /* In a call. */
    size_t max_tokens; /* In a call of several texts; 0 for no limit. */
    /* Texts are sorted by tokens, longest first, and each counts as its call's longest. */
    bool pads_texts;
    size_t window; /* How many texts to gather before making calls; by default `max_texts`. */
    const char *tokens_label; /* In the summary; by default "tokens embedded". */
} mr_embed_model;

/* From `prepare`. The model is copied. */
MR_API void mr_setup_embedding(mr_setup *setup, mr_embed_stage *stage, const mr_embed_model *model);

MR_API mr_status mr_embed_start(void *self, mr_run *run, size_t worker, mr_error *err);
MR_API mr_status mr_embed_stop(void *self, mr_error *err);
MR_API void mr_embed_submit(void *self, mr_batch *batch);

#define MR_EMBED_STAGE .start = mr_embed_start, .stop = mr_embed_stop, .submit = mr_embed_submit

/* For indexers */

typedef struct {
    mr_str name;
    mr_str source;
    mr_str model; /* JSON: the stage's class and its model's `settings`. */
} mr_embedded_field;

typedef struct {
    const mr_embedded_field *items;
    size_t count;
} mr_embedded_fields;

/* From `prepare`: the fields that embedding stages write. Two models for one are an error. */
MR_API mr_embedded_fields mr_setup_embedded_fields(mr_setup *setup);

#endif
