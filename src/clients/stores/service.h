/* What the stores that speak HTTP share. */
#ifndef MR_CLIENTS_STORES_SERVICE_H
#define MR_CLIENTS_STORES_SERVICE_H

#include <glib.h>
#include <libxml/tree.h>

#include "millrace/http.h"
#include "millrace/store.h"

extern const mr_store_def mr_store_s3;
extern const mr_store_def mr_store_azure;
extern const mr_store_def mr_store_google;

/* Those of mr_http_options that suit a store, for an MR_OPT_GROUP. */
extern const mr_option mr_store_http_options[];
/* `endpoint` may be absent. */
mr_http *mr_store_setup_http(mr_setup *setup, const char *service, mr_str endpoint,
                             mr_http_settings *settings);

/* The last segment of the path's base. */
const char *mr_store_bucket(mr_arena *arena, const mr_store_path *path);
/* Slashes stay as they are. */
const char *mr_store_escape_key(mr_arena *arena, mr_str key);

/* Start from `{0}`. */
typedef struct {
    mr_str names[8];
    mr_str values[8];
    size_t count;
} mr_params;

/* Does nothing for a NULL value. */
void mr_params_add(mr_params *pairs, const char *name, const char *value);
mr_str_map mr_params_map(const mr_params *pairs);
/* Empty, or "?name=value&...". */
const char *mr_params_query(const mr_params *pairs, mr_arena *arena);
/* "bytes=0-9" */
const char *mr_range_text(const mr_store_range *range, mr_arena *arena);

/* Times are ISO 8601 or HTTP dates, and each text may be NULL. False unless the size and the time
 * of change are valid. */
bool mr_entry_fill(mr_entry *entry, const char *size, const char *modified, const char *created);
/* The same, with the ETag, from the reply to a HEAD. */
mr_status mr_entry_fill_from_headers(mr_entry *entry, const mr_http_reply *reply,
                                     const char *created_header, mr_error *err);
/* For a reply that says it succeeded, but is not what was asked for. It is tried again. */
mr_status mr_store_fail_reply(mr_http *http, mr_arena *arena, mr_str body, mr_error *err);

/* No store gives more than 5,000 at once, and some refuse to be asked for more. */
const char *mr_page_size_text(const mr_store_page *page, mr_arena *arena);
/* A page, gathered whole before any of it is given. */
GArray *mr_page_entries_new(void);
/* The result lasts until the next call. `key` is followed by a NUL. */
mr_entry *mr_page_entries_add(GArray *entries, const mr_store_page *page, mr_entry_kind kind,
                              mr_str key);
mr_status mr_page_entries_give(GArray *entries, const mr_store_page *page, mr_error *err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
/* NULL unless it is well formed and its root has that name. */
xmlDoc *mr_reply_xml(mr_str body, const char *root_name);
bool mr_xml_is(const xmlNode *node, const char *name);
/* These two take a NULL parent, and give NULL when there is no such child. */
const xmlNode *mr_xml_child(const xmlNode *parent, const char *name);
const char *mr_xml_child_text(mr_arena *arena, const xmlNode *parent, const char *name);

#endif
