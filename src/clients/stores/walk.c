/* Walking a store's folders, page by page. */
#include "clients/stores/local.h"
#include "clients/stores/store.h"

typedef struct {
    const mr_visitor *visitor;
    void *context;
    mr_cancel *cancel;
    bool is_ended; /* By the visitor, so the error is not the listing's. */
} walk;

typedef struct {
    mr_store_call call;
    mr_store_page page;
    const char *next;
} paging;

static mr_status try_page(void *data, mr_error *err)
{
    paging *pages = data;
    const mr_store *store = pages->page.folder.store;
    pages->next = NULL;
    mr_arena_reset(pages->call.arena);
    return store->def->list(store->self, &pages->call, &pages->page, &pages->next, err);
}

static mr_status list_pages(paging *pages, mr_error *err)
{
    g_autofree char *token = NULL;
    do {
        MR_TRY(mr_store_retry(pages->page.folder.store, try_page, pages, pages->call.cancel, err));
        if (token && g_strcmp0(token, pages->next) == 0)
            return mr_fail(err, MR_ERR_DOCUMENT, "the store gives the same page again and again");
        g_free(token);
        pages->page.token = token = g_strdup(pages->next);
    } while (token);
    return MR_OK;
}

static mr_status visit(void *data, mr_entry *entry, mr_error *err);

static mr_status list_folder(walk *self, const mr_store_path *folder, mr_error *err)
{
    mr_store_page page = {*folder, .size = folder->store->page_size, .found = visit, .data = self};
    if (mr_store_is_local(folder->store))
        return mr_local_list(&page, err);
    page.by_folder = self->visitor->may_skip_below(self->context, folder);
    paging pages = {{self->cancel, mr_arena_new()}, page};
    mr_status status = list_pages(&pages, err);
    mr_arena_free(pages.call.arena);
    return status;
}

static mr_status enter(walk *self, const mr_entry *folder, mr_error *err)
{
    mr_status status = list_folder(self, &folder->path, err);
    if (status != MR_ERR_DOCUMENT || self->is_ended)
        return status;
    mr_error_prefix(err, "cannot list the folder");
    return self->visitor->unreadable(self->context, folder, err);
}

static mr_status visit(void *data, mr_entry *entry, mr_error *err)
{
    walk *self = data;
    mr_str key = entry->path.key;
    /* Consoles make such objects to stand for empty folders. */
    if (entry->kind == MR_ENTRY_FILE && (!key.len || key.ptr[key.len - 1] == '/'))
        return MR_OK;
    bool skip = false;
    mr_status status = self->visitor->visit(self->context, entry, &skip, err);
    if (status == MR_OK && entry->kind == MR_ENTRY_FOLDER && !skip)
        status = enter(self, entry, err);
    self->is_ended = status != MR_OK;
    return status;
}

mr_status mr_store_walk(const mr_store_path *root, const mr_visitor *visitor, void *context,
                        mr_cancel *cancel, mr_error *err)
{
    return visit(&(walk){visitor, context, cancel}, &(mr_entry){*root, MR_ENTRY_FOLDER}, err);
}
