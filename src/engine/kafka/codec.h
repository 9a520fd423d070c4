/* Turning the value of a Kafka record into a document, and back. */
#ifndef MR_ENGINE_KAFKA_CODEC_H
#define MR_ENGINE_KAFKA_CODEC_H

#include "millrace/codec.h"

/* Zero for JSON. */
typedef struct {
    const mr_codec_def *def;
    void *self;
} mr_codec;

typedef struct {
    mr_codec codec;
    mr_limits limits;
    /* Present when a null value means delete. */
    mr_str marker_field;
    mr_str marker_value;
    /* For a connector, whose ids need not be strings. */
    bool coerces_id;
    mr_str id_field;
    mr_str id_prefix;
} mr_decoding;

/* `name` may be absent. Reports an error at `key` if there is no such codec. */
mr_codec mr_codec_find(mr_setup *setup, const char *key, mr_str name, bool is_for_writing);
mr_status mr_codec_encode(mr_codec codec, mr_doc *doc, mr_buf *out, mr_error *err);

/* `setup` is that of the block which holds the `kafka` key. */
void mr_decoding_prepare(mr_decoding *decoding, mr_setup *setup, mr_str codec_name, int tombstones);
/* Either of `key` and `value` is absent when it is null. */
mr_status mr_decoding_apply(const mr_decoding *decoding, mr_str key, mr_str value, mr_arena *arena,
                            mr_doc **doc, mr_error *err);

#endif
