/* The document that stands for a whole file. */
#include "connectors/file_document.h"

#include <glib.h>

#include "millrace/text.h"

static mr_status set_instant(mr_doc *doc, mr_str name, struct timespec time, mr_error *err)
{
    char *text = mr_arena_alloc(mr_doc_arena(doc), MR_FORMAT_MAX);
    size_t len = mr_format_instant(text, time.tv_sec, (uint32_t)time.tv_nsec);
    return mr_doc_set_text(doc, name, (mr_str){text, len}, err);
}

mr_status mr_file_document(mr_arena *arena, mr_str id_prefix, mr_str uri, const mr_file_info *info,
                           mr_doc **made, mr_error *err)
{
    g_autofree char *md5 = g_compute_checksum_for_string(G_CHECKSUM_MD5, uri.ptr, (gssize)uri.len);
    mr_doc *doc = *made = mr_doc_new(arena, mr_arena_concat(arena, id_prefix, mr_str_from(md5)));
    const mr_value *size = mr_value_int(arena, (int64_t)info->size);
    MR_TRY(mr_doc_set_text(doc, MR_STR("file_path"), uri, err));
    MR_TRY(set_instant(doc, MR_STR("file_modification_date"), info->modified, err));
    MR_TRY(mr_doc_set(doc, MR_STR("file_size_bytes"), size, err));
    return info->has_created ? set_instant(doc, MR_STR("file_creation_date"), info->created, err)
                             : MR_OK;
}

mr_status mr_file_publish_document(mr_publisher *publisher, mr_str id_prefix, mr_str uri,
                                   const mr_file_info *info, mr_str content, mr_error *err)
{
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *doc;
    MR_TRY(mr_file_document(arena, id_prefix, uri, info, &doc, err));
    if (content.ptr)
        MR_TRY(mr_doc_set(doc, MR_STR("file_content"), mr_value_bytes(arena, content), err));
    return mr_publish(publisher, doc, err);
}
