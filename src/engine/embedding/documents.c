/* Taking texts from a batch's documents and their children, and giving them their vectors. */
#include "engine/embedding/embedder.h"
#include "millrace/text.h"

static void add_target(GArray *targets, mr_embed_target target)
{
    if (target.text.ptr && !mr_text_is_blank(target.text))
        g_array_append_val(targets, target);
}

static void gather_children(const mr_embed_stage *stage, mr_doc *doc, size_t index, GArray *targets)
{
    const mr_value *children = mr_doc_children(doc);
    for (size_t i = 0; i < mr_value_count(children); i++) {
        const mr_value *field = mr_value_member(mr_value_at(children, i), stage->source);
        if (mr_value_count(field))
            add_target(targets,
                       (mr_embed_target){index, i + 1,
                                         mr_value_text(mr_value_at(field, 0), mr_doc_arena(doc))});
    }
}

GArray *mr_embed_gather(const mr_embed_stage *stage, mr_batch *batch)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(mr_embed_target));
    for (size_t i = 0; i < mr_batch_count(batch); i++) {
        mr_doc *doc = mr_batch_doc(batch, i);
        guint before = targets->len;
        if (stage->embed_document)
            add_target(targets, (mr_embed_target){i, 0, mr_doc_text(doc, stage->source)});
        if (stage->embed_children)
            gather_children(stage, doc, i, targets);
        if (targets->len == before && mr_counter_add(stage->embedder->textless, 1) == 1)
            mr_log(MR_LOG_WARN, "Embedder",
                   "Document '%s' has no text to embed in '%s', so it goes on without a vector. "
                   "The summary counts any others.",
                   mr_text_excerpt(mr_doc_id(doc)).text, stage->source.ptr);
    }
    return targets;
}

static const mr_value *vector_of(mr_doc *doc, const mr_embed_target *target)
{
    const mr_keyed_vector *vector = &target->result->vector;
    return mr_value_floats(mr_doc_arena(doc), vector->numbers, vector->dimensions);
}

static void store_in_children(const mr_embed_stage *stage, mr_doc *doc,
                              const mr_embed_target *target, const mr_embed_target *end)
{
    const mr_value *children = mr_doc_children(doc);
    mr_builder updated = {mr_doc_arena(doc)};
    for (size_t i = 0; i < mr_value_count(children); i++) {
        const mr_value *child = mr_value_at(children, i);
        if (target < end && target->child == i + 1)
            child =
                mr_value_with_member(updated.arena, child, stage->dest, vector_of(doc, target++));
        mr_builder_add(&updated, child);
    }
    mr_doc_set_children(doc, mr_builder_array(&updated));
}

static mr_status blame(mr_doc *doc, const mr_embed_target *target, mr_error *err)
{
    mr_fail(err, MR_ERR_DOCUMENT, "%s", target->result->failure);
    if (!target->child)
        return MR_ERR_DOCUMENT;
    const mr_value *child = mr_value_at(mr_doc_children(doc), target->child - 1);
    mr_str id = mr_value_text(mr_value_member(child, MR_STR("id")), mr_doc_arena(doc));
    return mr_error_prefix(err, "attached child '%s'", mr_text_excerpt(id).text);
}

static mr_status store_in_document(const mr_embed_stage *stage, mr_doc *doc,
                                   const mr_embed_target *first, const mr_embed_target *end,
                                   mr_error *err)
{
    for (const mr_embed_target *target = first; target < end; target++) {
        if (!target->result->vector.numbers)
            return blame(doc, target, err);
    }
    if (!first->child)
        MR_TRY(mr_doc_set(doc, stage->dest, vector_of(doc, first++), err));
    if (first < end)
        store_in_children(stage, doc, first, end);
    return MR_OK;
}

void mr_embed_store(const mr_embed_stage *stage, mr_batch *batch, const GArray *targets)
{
    for (guint first = 0, end = 0; first < targets->len; first = end) {
        const mr_embed_target *all = &g_array_index(targets, mr_embed_target, 0);
        size_t index = all[first].doc;
        while (end < targets->len && all[end].doc == index)
            end++;
        mr_error err;
        if (store_in_document(stage, mr_batch_doc(batch, index), all + first, all + end, &err) !=
            MR_OK)
            mr_batch_fail(batch, index, &err);
    }
}
