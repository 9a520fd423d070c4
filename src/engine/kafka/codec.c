#include "engine/kafka/codec.h"

#include <inttypes.h>

#include "document/document.h"
#include "engine/job/job.h"
#include "millrace/json.h"
#include "millrace/text.h"

static bool is_lucilles_default(mr_str name)
{
    static const char *const defaults[] = {"KafkaDocumentSerializer", "KafkaDocumentDeserializer",
                                           "KafkaConnectorDefaultDeserializer", NULL};
    return g_strv_contains(defaults, mr_short_class_name(name).ptr) &&
           (!strchr(name.ptr, '.') || g_str_has_prefix(name.ptr, "com.kmwllc.lucille."));
}

mr_codec mr_codec_find(mr_setup *setup, const char *key, mr_str name, bool is_for_writing)
{
    mr_setup_scope *scope = setup->engine;
    const mr_component *component;
    mr_error err;
    if (!name.ptr || is_lucilles_default(name))
        return (mr_codec){0};
    if (mr_registry_find(scope->job->registry, MR_CODEC, name, &component, &err) != MR_OK) {
        mr_setup_error(setup, key, "%s", err.message);
        return (mr_codec){0};
    }
    mr_codec codec = {(const mr_codec_def *)component};
    if (is_for_writing ? !codec.def->encode : !codec.def->decode)
        mr_setup_error(setup, key, "the codec %s cannot %s records", component->name,
                       is_for_writing ? "write" : "read");
    mr_setup own = mr_job_setup(scope, NULL, component->name);
    if (mr_job_bind_component(&own, component, (mr_binding){0}, &codec.self))
        mr_job_prepare_component(&own, component, codec.self);
    return codec;
}

mr_status mr_codec_encode(mr_codec codec, mr_doc *doc, mr_buf *out, mr_error *err)
{
    if (codec.def)
        return codec.def->encode(codec.self, doc, out, err);
    mr_json_write_doc(out, doc);
    return MR_OK;
}

void mr_decoding_prepare(mr_decoding *decoding, mr_setup *setup, mr_str codec_name, int tombstones)
{
    decoding->codec = mr_codec_find(setup, "kafka.documentDeserializer", codec_name, false);
    decoding->limits = *mr_setup_limits(setup);
    if (tombstones != MR_TOMBSTONES_DELETE)
        return;
    decoding->marker_field = mr_setup_top_level_text(setup, "indexer.deletionMarkerField");
    decoding->marker_value = mr_setup_top_level_text(setup, "indexer.deletionMarkerFieldValue");
    if (!decoding->marker_field.ptr)
        mr_setup_error(setup, "kafka.tombstones",
                       "to delete, set 'indexer.deletionMarkerField' and "
                       "'indexer.deletionMarkerFieldValue'");
}

static mr_status make_deletion(const mr_decoding *decoding, mr_str key, mr_arena *arena,
                               mr_doc **doc, mr_error *err)
{
    if (!decoding->marker_field.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the value is null; 'kafka.tombstones: delete' would delete its key");
    if (!key.len || mr_utf8_valid_prefix(key) < key.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the value is null, and the key is not an id");
    *doc = mr_doc_new(arena, mr_arena_concat(arena, decoding->id_prefix, key));
    mr_doc_skip(*doc);
    return mr_doc_set_text(*doc, decoding->marker_field, decoding->marker_value, err);
}

static mr_status parse(const mr_decoding *decoding, mr_str value, mr_arena *arena, mr_doc **doc,
                       mr_error *err)
{
    mr_json_scan scan = {.max_depth = (size_t)decoding->limits.max_depth};
    MR_TRY(mr_json_parse_doc(arena, value, &scan, doc, err));
    if (scan.offset < value.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "text follows the JSON object");
    const mr_value *id = mr_doc_get(*doc, MR_FIELD_ID);
    if (id && (decoding->coerces_id ? mr_value_is_scalar(id) : mr_value_kind(id) == MR_STRING))
        mr_doc_set_id(*doc, mr_value_text(id, arena));
    return MR_OK;
}

mr_status mr_decoding_apply(const mr_decoding *decoding, mr_str key, mr_str value, mr_arena *arena,
                            mr_doc **doc, mr_error *err)
{
    const mr_codec *codec = &decoding->codec;
    if (MR_UNLIKELY(!value.ptr))
        return make_deletion(decoding, key, arena, doc, err);
    if (MR_UNLIKELY(value.len > (size_t)decoding->limits.max_record_bytes))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the record has %zu bytes, over the %" PRId64 " of limits.maxRecordBytes",
                       value.len, decoding->limits.max_record_bytes);
    MR_TRY(codec->def ? codec->def->decode(codec->self, key, value, arena, doc, err)
                      : parse(decoding, value, arena, doc, err));
    mr_str id = decoding->id_field.ptr ? mr_doc_text(*doc, decoding->id_field) : MR_STR_NONE;
    if (!id.ptr && !(*doc)->id.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the document has no text in 'id'");
    if (id.ptr && !id.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the document has no text in '%s'",
                       decoding->id_field.ptr);
    if (id.ptr || decoding->id_prefix.len)
        mr_doc_set_id(*doc, mr_arena_concat(arena, decoding->id_prefix, id.ptr ? id : (*doc)->id));
    return MR_OK;
}
