/* Writing a codec: the form that documents have in Kafka records, in place of JSON. */
#ifndef MILLRACE_CODEC_H
#define MILLRACE_CODEC_H

#include "millrace/component.h"

/*
 * `documentDeserializer` names a codec with `decode`, and `documentSerializer` one with `encode`.
 * Both run on all workers at once. MR_ERR_DOCUMENT fails the record; any other error stops the run.
 */
typedef struct {
    mr_component component;
    /* Makes a document with an id, in `arena`. It may borrow from `key`, which can be absent, and
       from `value`, which is never null. */
    mr_status (*decode)(const void *self, mr_str key, mr_str value, mr_arena *arena, mr_doc **doc,
                        mr_error *err);
    /* Appends the record's value. */
    mr_status (*encode)(const void *self, mr_doc *doc, mr_buf *out, mr_error *err);
} mr_codec_def;

#define MR_CODEC_ABI MR_COMPONENT_ABI(mr_codec_def, MR_CODEC)

#endif
