/* Azure Blob Storage. */
#include "clients/stores/azure_account.h"

enum {
    COPY_CHECK_MS = 500
};

static const char *name_of(mr_arena *arena, const xmlNode *item)
{
    const char *text = mr_xml_child_text(arena, item, "Name");
    if (!text || !xmlHasProp(mr_xml_child(item, "Name"), (const xmlChar *)"Encoded"))
        return text;
    g_autofree char *name = g_uri_unescape_string(text, NULL);
    return name ? mr_arena_copy(arena, mr_str_from(name)).ptr : NULL;
}

/* A listing leaves out the quotes that headers have. */
static const char *quoted(mr_arena *arena, const char *tag)
{
    return !tag || *tag == '"' ? tag : mr_arena_printf(arena, "\"%s\"", tag).ptr;
}

static bool read_page(const xmlNode *root, mr_arena *arena, const mr_store_page *page,
                      GArray *entries, const char **next)
{
    const xmlNode *blobs = mr_xml_child(root, "Blobs");
    for (const xmlNode *item = blobs ? blobs->children : NULL; item; item = item->next) {
        bool is_file = mr_xml_is(item, "Blob");
        const xmlNode *facts = mr_xml_child(item, "Properties");
        /* An account with a hierarchical namespace lists its folders as blobs. */
        if (is_file ? g_strcmp0(mr_xml_child_text(arena, facts, "ResourceType"), "directory") == 0
                    : !mr_xml_is(item, "BlobPrefix"))
            continue;
        const char *name = name_of(arena, item);
        mr_entry *entry = mr_page_entries_add(
            entries, page, is_file ? MR_ENTRY_FILE : MR_ENTRY_FOLDER, mr_str_from(name));
        entry->tag = quoted(arena, mr_xml_child_text(arena, facts, "Etag"));
        if (!name ||
            (is_file && !mr_entry_fill(entry, mr_xml_child_text(arena, facts, "Content-Length"),
                                       mr_xml_child_text(arena, facts, "Last-Modified"),
                                       mr_xml_child_text(arena, facts, "Creation-Time"))))
            return false;
    }
    const char *marker = mr_xml_child_text(arena, root, "NextMarker");
    *next = marker && *marker ? marker : NULL;
    return blobs != NULL;
}

static mr_status list(void *self, const mr_store_call *call, const mr_store_page *page,
                      const char **next, mr_error *err)
{
    const mr_azure_account *account = self;
    mr_azure_request request = {"GET", {page->folder.store, page->folder.base, MR_STR("")}};
    mr_params_add(&request.query, "comp", "list");
    mr_params_add(&request.query, "delimiter", page->by_folder ? "/" : NULL);
    mr_params_add(&request.query, "marker", page->token);
    mr_params_add(&request.query, "maxresults", mr_page_size_text(page, call->arena));
    mr_params_add(&request.query, "prefix", page->folder.key.len ? page->folder.key.ptr : NULL);
    mr_params_add(&request.query, "restype", "container");
    mr_http_reply reply;
    MR_TRY(mr_azure_send(account, call, &request, &reply, err));

    g_autoptr(GArray) entries = mr_page_entries_new();
    xmlDoc *doc = mr_reply_xml(reply.body, "EnumerationResults");
    bool is_sound = doc && read_page(xmlDocGetRootElement(doc), call->arena, page, entries, next);
    xmlFreeDoc(doc);
    return is_sound ? mr_page_entries_give(entries, page, err)
                    : mr_store_fail_reply(account->http, call->arena, reply.body, err);
}

static mr_status examine(void *self, const mr_store_call *call, mr_entry *file, mr_error *err)
{
    mr_http_reply reply;
    MR_TRY(mr_azure_send(self, call, &(mr_azure_request){"HEAD", file->path}, &reply, err));
    return mr_entry_fill_from_headers(file, &reply, "x-ms-creation-time", err);
}

static mr_status fetch(void *self, const mr_store_call *call, const mr_entry *file,
                       const mr_store_range *range, mr_error *err)
{
    mr_azure_request request = {"GET", file->path, .if_match = file->tag, .range = range};
    return mr_azure_send(self, call, &request, &(mr_http_reply){0}, err);
}

static mr_status copy(void *self, const mr_store_call *call, const mr_entry *file,
                      const mr_store_path *target, mr_error *err)
{
    mr_azure_request request = {"PUT", *target, .source_if_match = file->tag, .if_none_match = "*",
                                .copy_source = mr_azure_url(self, call->arena, &file->path)};
    mr_http_reply reply;
    MR_TRY(mr_azure_send(self, call, &request, &reply, err));
    while (mr_str_equal(mr_http_header(&reply, "x-ms-copy-status"), MR_STR("pending"))) {
        MR_TRY(mr_cancel_sleep(call->cancel, COPY_CHECK_MS, err));
        MR_TRY(mr_azure_send(self, call, &(mr_azure_request){"HEAD", *target}, &reply, err));
    }
    if (mr_str_equal(mr_http_header(&reply, "x-ms-copy-status"), MR_STR("success")))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "Azure did not finish the copy");
}

static mr_status remove_blob(void *self, const mr_store_call *call, const mr_entry *file,
                             mr_error *err)
{
    mr_azure_request request = {"DELETE", file->path, .if_match = file->tag};
    return mr_azure_send(self, call, &request, &(mr_http_reply){0}, err);
}

const mr_store_def mr_store_azure = {
    .component =
        {
            MR_STORE_ABI,
            .name = "AzureStore",
            .summary = "Read `https://account.blob.core.windows.net/container/name` from Azure "
                       "Blob Storage.",
            .example = "accountName: archive, accountKey: \"c2VjcmV0\"",
            .options = mr_azure_options,
            .size = sizeof(mr_azure_account),
            .prepare = mr_azure_prepare,
        },
    .schemes = (const char *const[]){"https", "http", NULL},
    .block = "azure",
    .list = list,
    .examine = examine,
    .fetch = fetch,
    .copy = copy,
    .remove = remove_blob,
    .locate = mr_azure_locate,
    .unescaped = "?#",
};
