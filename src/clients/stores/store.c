/* Examining, opening and moving a file of any store, with retries. */
#include "clients/stores/store.h"

#include "clients/stores/local.h"
#include "millrace/http.h"

const mr_option mr_common_store_options[] = {
    {.name = "concurrency",
     .type = MR_OPT_INT,
     .default_value = "48",
     .min = "1",
     .max = "512",
     .tuning = true,
     .help = "The most downloads, or moves, that a connector has under way at once.",
     .offset = offsetof(mr_store, concurrency)},
    {.name = "maxNumOfPages",
     .type = MR_OPT_INT,
     .default_value = "1000",
     .min = "1",
     .tuning = true,
     .help = "The most objects in one page of a listing. Every page is read.",
     .offset = offsetof(mr_store, page_size)},
    {.name = "retryTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "\"1 m\"",
     .min = "0",
     .tuning = true,
     .help = "How long to keep trying a request that fails in a way that may pass.",
     .offset = offsetof(mr_store, retry_timeout)},
    {0},
};

size_t mr_store_concurrency(const mr_store *store)
{
    return (size_t)store->concurrency;
}

typedef struct {
    mr_status (*attempt)(void *data, mr_error *err);
    void *data;
} retried;

/* Every store asks for a 500 to be tried again, which mr_retry would not do. */
static mr_status attempt_once(void *data, mr_error *err)
{
    const retried *call = data;
    mr_status status = call->attempt(call->data, err);
    if (status == MR_ERR_SERVICE && err->http_status == 500)
        err->http_status = 503;
    return status;
}

mr_status mr_store_retry(mr_store *store, mr_status (*attempt)(void *data, mr_error *err),
                         void *data, mr_cancel *cancel, mr_error *err)
{
    /* In an outage, waiting out the timeout for each of a thousand files would take hours. */
    int64_t patience = store->is_down ? 0 : store->retry_timeout;
    mr_status status = mr_retry(attempt_once, &(retried){attempt, data}, patience, cancel, err);
    if (status == MR_OK || status == MR_ERR_SERVICE)
        store->is_down = status != MR_OK && mr_http_status_is_transient(err->http_status);
    if (status == MR_ERR_SERVICE)
        return err->status = MR_ERR_DOCUMENT;
    if (status != MR_OK)
        err->http_status = MR_NO_REPLY;
    return status;
}

typedef struct {
    const mr_store_call *call;
    mr_entry *file;
    const mr_store_path *target;
} request;

static mr_status try_examine(void *data, mr_error *err)
{
    const request *asked = data;
    const mr_store *store = asked->file->path.store;
    return store->def->examine(store->self, asked->call, asked->file, err);
}

mr_status mr_store_examine(const mr_store_call *call, const mr_store_path *path, mr_entry *entry,
                           bool *is_missing, mr_error *err)
{
    *entry = (mr_entry){*path, .is_described = true, .info.regular = true};
    bool is_local = mr_store_is_local(path->store);
    if (!is_local && !path->key.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "cannot open: it is a bucket, not a file");
    mr_status status = is_local ? mr_file_examine(path->key.ptr, true, &entry->info, err)
                                : mr_store_retry(path->store, try_examine, &(request){call, entry},
                                                 call->cancel, err);
    entry->kind = entry->info.regular  ? MR_ENTRY_FILE
                  : entry->info.folder ? MR_ENTRY_FOLDER
                                       : MR_ENTRY_SPECIAL;
    if (!is_missing)
        return status;
    *is_missing = status != MR_OK && (is_local ? !g_file_test(path->key.ptr, G_FILE_TEST_EXISTS)
                                               : err->http_status == MR_STORE_MISSING);
    return *is_missing ? MR_OK : status;
}

mr_status mr_store_describe(mr_entry *entry, mr_error *err)
{
    if (!entry->is_described)
        MR_TRY(mr_file_examine(entry->path.key.ptr, false, &entry->info, err));
    entry->is_described = true;
    return MR_OK;
}

mr_status mr_store_open(mr_entry *file, mr_cancel *cancel, mr_stream *stream, mr_error *err)
{
    if (mr_store_is_local(file->path.store))
        return mr_local_open(file->path.key.ptr, cancel, stream, &file->info, err);
    return mr_download_one(file, cancel, stream, err);
}

mr_status mr_stores_open(const mr_stores *stores, const mr_store_call *call, mr_str location,
                         mr_stream *stream, uint64_t *size, mr_error *err)
{
    mr_store_path path;
    MR_TRY(mr_stores_locate(stores, call->arena, location, &path, err));
    mr_entry file = {path};
    if (!mr_store_is_local(path.store))
        MR_TRY(mr_store_examine(call, &path, &file, NULL, err));
    MR_TRY(mr_store_open(&file, call->cancel, stream, err));
    *size = file.info.size;
    if (file.info.regular)
        return MR_OK;
    stream->close(stream->state);
    return mr_fail(err, MR_ERR_DOCUMENT, "a pipe, socket or device is not read");
}

static mr_status try_copy(void *data, mr_error *err)
{
    const request *asked = data;
    const mr_store *store = asked->target->store;
    return store->def->copy(store->self, asked->call, asked->file, asked->target, err);
}

static mr_status try_remove(void *data, mr_error *err)
{
    const request *asked = data;
    const mr_store *store = asked->target->store;
    mr_status status = store->def->remove(store->self, asked->call, asked->file, err);
    /* An attempt whose reply was lost may have done it. */
    return status == MR_ERR_SERVICE && err->http_status == MR_STORE_MISSING ? MR_OK : status;
}

static mr_status move_object(request *asked, bool *is_taken, mr_error *err)
{
    mr_store *store = asked->target->store;
    if (!store->def->copy || !store->def->remove)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s cannot move files", store->def->component.name);
    bool is_free = false;
    MR_TRY(mr_store_examine(asked->call, asked->target, &(mr_entry){0}, &is_free, err));
    *is_taken = !is_free;
    if (*is_taken)
        return MR_OK;
    MR_TRY(mr_store_retry(store, try_copy, asked, asked->call->cancel, err));
    return mr_store_retry(store, try_remove, asked, asked->call->cancel, err);
}

mr_status mr_store_move(const mr_entry *file, const mr_store_path *target, mr_cancel *cancel,
                        bool *is_taken, mr_error *err)
{
    if (mr_store_is_local(target->store))
        return mr_local_move(file->path.key.ptr, target->key.ptr, is_taken, err);
    mr_store_call call = {cancel, mr_arena_new()};
    mr_entry moved = *file;
    mr_status status = move_object(&(request){&call, &moved, target}, is_taken, err);
    mr_arena_free(call.arena);
    return status;
}

void mr_entry_keep(mr_entry *entry)
{
    entry->path.key.ptr = g_memdup2(entry->path.key.ptr, entry->path.key.len + 1);
    entry->tag = g_strdup(entry->tag);
}

void mr_entry_release(mr_entry *entry)
{
    g_free((char *)entry->path.key.ptr);
    g_free((char *)entry->tag);
}
