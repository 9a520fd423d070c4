/* Attached children, and documents as objects. */
#include "document/document.h"

const mr_value *mr_doc_children(mr_doc *doc)
{
    if (!(doc->marks & MR_DOC_CHILDREN))
        return NULL;
    const mr_value *children = mr_doc_get(doc, MR_FIELD_CHILDREN);
    return mr_value_count(children) && children->kind != MR_NULL ? children : NULL;
}

void mr_doc_set_children(mr_doc *doc, const mr_value *children)
{
    mr_doc_erase(doc, MR_FIELD_CHILDREN);
    if (children)
        mr_doc_put(doc, MR_FIELD_CHILDREN, children);
}

void mr_doc_attach(mr_doc *doc, mr_doc *child)
{
    const mr_value *children =
        mr_array_append(doc->arena, mr_doc_children(doc), mr_doc_to_object(child), 1);
    mr_doc_put(doc, MR_FIELD_CHILDREN, children);
}

mr_status mr_doc_from_object(mr_arena *arena, const mr_value *object, mr_doc **doc, mr_error *err)
{
    if (object->kind != MR_OBJECT)
        return mr_fail(err, MR_ERR_DOCUMENT, "a document must be an object, not %s",
                       mr_value_type_name(object));
    const mr_value *id = mr_value_member(object, MR_FIELD_ID);
    if (!id || id->kind != MR_STRING || id->len == 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "a document needs an 'id' that is text and not empty");

    *doc = mr_doc_blank(arena);
    (*doc)->id = mr_value_slice(id);
    for (size_t i = 0; i < object->len; i++)
        mr_doc_put(*doc, mr_value_member_name(object, i), mr_value_member_at(object, i));
    return MR_OK;
}

const mr_value *mr_doc_to_object(mr_doc *doc)
{
    mr_field *members = mr_arena_alloc(doc->arena, doc->table.count * sizeof *members);
    size_t count = 0;
    for (uint32_t i = 0; i < doc->table.count; i++) {
        if (mr_doc_decode(doc, &doc->table.fields[i]))
            members[count++] = doc->table.fields[i];
    }
    return mr_value_new(doc->arena,
                        (mr_value){.kind = MR_OBJECT, .members = members, .len = count});
}
