/* What the stores that speak HTTP share. */
#include "clients/stores/service.h"

#include <inttypes.h>
#include <libxml/parser.h>

enum {
    SILENCE_TIMEOUT_MS = 30 * 1000,
    LARGEST_PAGE = 5000,
};

const mr_option mr_store_http_options[] = {
    {.name = "caCertificate",
     .type = MR_OPT_STRING,
     .help = "A PEM file of the certificate authorities to trust, in place of the system's.",
     .offset = offsetof(mr_http_settings, ca_certificate)},
    {.name = "proxy",
     .type = MR_OPT_STRING,
     .help = "The URL of a proxy, or \"\" for none. By default, as the environment says.",
     .offset = offsetof(mr_http_settings, proxy)},
    {.name = "requestTimeout",
     .type = MR_OPT_DURATION,
     .min = "1",
     .help = "The longest that a page, a copy or 2 MiB of a file may take. By default 2 minutes.",
     .offset = offsetof(mr_http_settings, request_timeout)},
    {0},
};

mr_http *mr_store_setup_http(mr_setup *setup, const char *service, mr_str endpoint,
                             mr_http_settings *settings)
{
    xmlInitParser();
    if (!settings->request_timeout)
        settings->silence_timeout = SILENCE_TIMEOUT_MS;
    return mr_setup_http(setup, "endpoint", service, endpoint, settings);
}

const char *mr_store_bucket(mr_arena *arena, const mr_store_path *path)
{
    size_t length = strlen(path->base) - 1;
    const char *slash = memrchr(path->base, '/', length);
    return mr_arena_copy(arena, mr_str_between(slash + 1, path->base + length)).ptr;
}

const char *mr_store_escape_key(mr_arena *arena, mr_str key)
{
    g_autofree char *escaped = g_uri_escape_bytes((const guint8 *)key.ptr, key.len, "/");
    return mr_arena_copy(arena, mr_str_from(escaped)).ptr;
}

void mr_params_add(mr_params *pairs, const char *name, const char *value)
{
    if (!value)
        return;
    g_assert(pairs->count < MR_COUNT(pairs->names));
    pairs->names[pairs->count] = mr_str_from(name);
    pairs->values[pairs->count++] = mr_str_from(value);
}

mr_str_map mr_params_map(const mr_params *pairs)
{
    return (mr_str_map){pairs->names, pairs->values, pairs->count};
}

const char *mr_params_query(const mr_params *pairs, mr_arena *arena)
{
    const char *query = "";
    for (size_t i = 0; i < pairs->count; i++)
        query = mr_arena_printf(arena, "%s%c%s=%s", query, i ? '&' : '?', pairs->names[i].ptr,
                                mr_url_escape(arena, pairs->values[i]))
                    .ptr;
    return query;
}

const char *mr_range_text(const mr_store_range *range, mr_arena *arena)
{
    uint64_t last = range->offset + range->length - 1;
    return mr_arena_printf(arena, "bytes=%" PRIu64 "-%" PRIu64, range->offset, last).ptr;
}

static bool read_time(const char *text, struct timespec *time)
{
    struct tm parts = {0};
    if (strptime(text, "%a, %d %b %Y %H:%M:%S GMT", &parts)) {
        *time = (struct timespec){timegm(&parts)};
        return true;
    }
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        return false;
    long nanoseconds = 0;
    rest += *rest == '.';
    for (long unit = 100000000; g_ascii_isdigit(*rest); unit /= 10)
        nanoseconds += unit * (*rest++ - '0');
    if (!strptime(rest, "%z", &parts))
        return false;
    long offset = parts.tm_gmtoff;
    *time = (struct timespec){timegm(&parts) - offset, nanoseconds};
    return true;
}

bool mr_entry_fill(mr_entry *entry, const char *size, const char *modified, const char *created)
{
    mr_file_info *info = &entry->info;
    entry->is_described = info->regular = true;
    info->has_created = created && read_time(created, &info->created);
    return size && g_ascii_string_to_unsigned(size, 10, 0, INT64_MAX, &info->size, NULL) &&
           modified && read_time(modified, &info->modified);
}

mr_status mr_entry_fill_from_headers(mr_entry *entry, const mr_http_reply *reply,
                                     const char *created_header, mr_error *err)
{
    entry->tag = mr_http_header(reply, "ETag").ptr;
    if (mr_entry_fill(entry, mr_http_header(reply, "Content-Length").ptr,
                      mr_http_header(reply, "Last-Modified").ptr,
                      created_header ? mr_http_header(reply, created_header).ptr : NULL))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "the store gave no size or time for it");
}

mr_status mr_store_fail_reply(mr_http *http, mr_arena *arena, mr_str body, mr_error *err)
{
    return mr_fail_service(err, MR_NO_REPLY, "the store's reply is incomplete or malformed: '%s'",
                           mr_http_quote(http, arena, body));
}

const char *mr_page_size_text(const mr_store_page *page, mr_arena *arena)
{
    return mr_arena_printf(arena, "%" PRId64, MIN(page->size, LARGEST_PAGE)).ptr;
}

GArray *mr_page_entries_new(void)
{
    return g_array_new(false, false, sizeof(mr_entry));
}

mr_entry *mr_page_entries_add(GArray *entries, const mr_store_page *page, mr_entry_kind kind,
                              mr_str key)
{
    mr_entry entry = {{page->folder.store, page->folder.base, key}, kind};
    g_array_append_val(entries, entry);
    return &g_array_index(entries, mr_entry, entries->len - 1);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const mr_entry *)a)->path.key.ptr, ((const mr_entry *)b)->path.key.ptr);
}

mr_status mr_page_entries_give(GArray *entries, const mr_store_page *page, mr_error *err)
{
    g_array_sort(entries, compare_keys);
    for (size_t i = 0; i < entries->len; i++)
        MR_TRY(page->found(page->data, &g_array_index(entries, mr_entry, i), err));
    return MR_OK;
}

xmlDoc *mr_reply_xml(mr_str body, const char *root_name)
{
    xmlDoc *doc = xmlReadMemory(body.ptr, (int)body.len, NULL, NULL,
                                XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (doc && !doc->intSubset && mr_xml_is(xmlDocGetRootElement(doc), root_name))
        return doc;
    xmlFreeDoc(doc);
    return NULL;
}

bool mr_xml_is(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

const xmlNode *mr_xml_child(const xmlNode *parent, const char *name)
{
    const xmlNode *child = parent ? parent->children : NULL;
    while (child && !mr_xml_is(child, name))
        child = child->next;
    return child;
}

const char *mr_xml_child_text(mr_arena *arena, const xmlNode *parent, const char *name)
{
    const xmlNode *child = mr_xml_child(parent, name);
    xmlChar *text = child ? xmlNodeGetContent(child) : NULL;
    const char *copy = text ? mr_arena_copy(arena, mr_str_from((const char *)text)).ptr : NULL;
    xmlFree(text);
    return copy;
}
