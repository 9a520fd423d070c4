/*
 * Downloading ahead. Objects are cut into pieces, which threads fetch and the owner reads in order.
 * So many small objects and one large one overlap in the same way, and in the same memory.
 */
#include <inttypes.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/thread_pool.h"
#include "clients/stores/store.h"
#include "millrace/http.h"

enum {
    PIECE_BYTES = 2 << 20,
    QUEUE_BYTES = 24 << 20,
    FILES_PER_THREAD = 8,
    THREADS_FOR_ONE = 4,
    CANCEL_CHECK_MS = 50,
};

typedef struct {
    mr_downloads *queue;
    mr_entry entry;
    mr_cancel dropped;
    uint64_t wanted;    /* Bytes. */
    uint64_t requested; /* Where the next piece starts. */
    GQueue pieces;
} download;

typedef struct {
    download *file;
    uint64_t offset;
    size_t length;
    size_t filled;
    size_t consumed;
    bool is_done; /* Guarded by the queue's lock. */
    mr_error *failure;
    char bytes[];
} piece;

struct mr_downloads {
    mr_cancel *cancel;
    mr_thread_pool *threads; /* NULL to fetch on the owner's thread. */
    size_t most_files;
    size_t most_bytes;
    size_t held_bytes;
    GQueue files;
    GQueue unrequested; /* Those of them that need more pieces. */
    pthread_mutex_t lock;
    pthread_cond_t piece_done;
    const piece *awaited;
};

static mr_status receive(void *data, mr_str bytes, mr_error *err)
{
    piece *part = data;
    if (bytes.len > part->length - part->filled)
        return mr_fail(err, MR_ERR_DOCUMENT, "the store sent more than the bytes asked for");
    memcpy(part->bytes + part->filled, bytes.ptr, bytes.len);
    part->filled += bytes.len;
    return MR_OK;
}

static mr_cancel *cancel_of(download *file)
{
    return file->queue->threads ? &file->dropped : file->queue->cancel;
}

/* Asks for what the piece still lacks. */
static mr_status try_fetch(void *data, mr_error *err)
{
    piece *part = data;
    const mr_entry *entry = &part->file->entry;
    const mr_store *store = entry->path.store;
    mr_store_call call = {cancel_of(part->file)};
    if (mr_cancel_is_set(call.cancel))
        return mr_stopped(err);
    if (part->filled == part->length)
        return MR_OK;
    call.arena = mr_arena_new();
    mr_store_range range = {part->offset + part->filled, part->length - part->filled, receive,
                            part};
    mr_status status = store->def->fetch(store->self, &call, entry, &range, err);
    mr_arena_free(call.arena);
    if (status == MR_OK && part->filled < part->length)
        return mr_fail_service(err, MR_NO_REPLY, "the store sent less than the bytes asked for");
    return status;
}

static void fetch_piece(void *task, size_t thread)
{
    piece *part = task;
    download *file = part->file;
    mr_error err;
    if (mr_store_retry(file->entry.path.store, try_fetch, part, cancel_of(file), &err) != MR_OK) {
        if (err.http_status == MR_STORE_CHANGED || err.http_status == MR_STORE_MISSING)
            mr_error_prefix(&err, "it was replaced or deleted after it was found");
        mr_error_prefix(&err, "cannot read beyond byte %" PRIu64 " of %" PRIu64,
                        part->offset + part->filled, file->wanted);
        part->failure = g_memdup2(&err, sizeof err);
    }
    mr_downloads *queue = file->queue;
    pthread_mutex_lock(&queue->lock);
    part->is_done = true;
    if (queue->awaited == part)
        pthread_cond_signal(&queue->piece_done);
    pthread_mutex_unlock(&queue->lock);
}

static void request_pieces(mr_downloads *queue)
{
    download *file;
    while (queue->held_bytes < queue->most_bytes &&
           (file = g_queue_peek_head(&queue->unrequested))) {
        size_t length = MIN(file->wanted - file->requested, PIECE_BYTES);
        piece *part = g_malloc(sizeof *part + length);
        *part = (piece){file, file->requested, length};
        g_queue_push_tail(&file->pieces, part);
        queue->held_bytes += length;
        file->requested += length;
        if (file->requested == file->wanted)
            g_queue_pop_head(&queue->unrequested);
        if (queue->threads)
            mr_thread_pool_add(queue->threads, fetch_piece, part);
        else
            fetch_piece(part, 0);
    }
}

/* False if `cancel` came first. */
static bool await(mr_downloads *queue, const piece *part, const mr_cancel *cancel)
{
    pthread_mutex_lock(&queue->lock);
    queue->awaited = part;
    while (!part->is_done && !mr_cancel_is_set(cancel))
        mr_cond_wait_until(&queue->piece_done, &queue->lock,
                           mr_after_milliseconds(CANCEL_CHECK_MS));
    bool is_done = part->is_done;
    pthread_mutex_unlock(&queue->lock);
    return is_done;
}

static void free_first_piece(download *file)
{
    piece *part = g_queue_pop_head(&file->pieces);
    file->queue->held_bytes -= part->length;
    g_free(part->failure);
    g_free(part);
}

static mr_status read_download(void *state, char *bytes, size_t capacity, size_t *count,
                               bool *ended, mr_error *err)
{
    download *file = state;
    request_pieces(file->queue);
    piece *part = g_queue_peek_head(&file->pieces);
    *count = 0;
    if (part) {
        if (!await(file->queue, part, file->queue->cancel))
            return mr_stopped(err);
        if (part->failure)
            return (*err = *part->failure).status;
        *count = MIN(capacity, part->length - part->consumed);
        memcpy(bytes, part->bytes + part->consumed, *count);
        part->consumed += *count;
        if (part->consumed == part->length)
            free_first_piece(file);
    }
    *ended = !file->pieces.length && file->requested == file->wanted;
    return MR_OK;
}

static mr_status new_queue(size_t threads, mr_cancel *cancel, mr_downloads **downloads,
                           mr_error *err)
{
    mr_thread_pool *pool = NULL;
    if (threads)
        MR_TRY(mr_thread_pool_new("download", threads, &pool, err));
    mr_downloads *queue = *downloads = g_new(mr_downloads, 1);
    *queue = (mr_downloads){cancel, pool, threads * FILES_PER_THREAD,
                            MIN((threads + 1) * PIECE_BYTES, QUEUE_BYTES),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    mr_cond_init(&queue->piece_done);
    return MR_OK;
}

mr_status mr_downloads_new(mr_store *store, mr_cancel *cancel, mr_downloads **downloads,
                           mr_error *err)
{
    return new_queue((size_t)store->concurrency, cancel, downloads, err);
}

void mr_downloads_free(mr_downloads *downloads)
{
    for (GList *link = downloads->files.head; link; link = link->next)
        mr_cancel_set(&((download *)link->data)->dropped, true);
    while (downloads->files.length)
        mr_downloads_drop_first(downloads);
    if (downloads->threads)
        mr_thread_pool_free(downloads->threads);
    g_free(downloads);
}

void mr_downloads_add(mr_downloads *downloads, const mr_entry *file, bool wants_content)
{
    download *added = g_new(download, 1);
    *added = (download){downloads, *file, .wanted = wants_content ? file->info.size : 0};
    mr_entry_keep(&added->entry);
    mr_cancel_init(&added->dropped);
    g_queue_push_tail(&downloads->files, added);
    if (added->wanted)
        g_queue_push_tail(&downloads->unrequested, added);
    request_pieces(downloads);
}

bool mr_downloads_are_full(const mr_downloads *downloads)
{
    return downloads->files.length >= downloads->most_files || downloads->unrequested.length;
}

const mr_entry *mr_downloads_first(mr_downloads *downloads, mr_stream *content)
{
    download *file = g_queue_peek_head(&downloads->files);
    if (!file)
        return NULL;
    *content = (mr_stream){read_download, NULL, file, file->wanted};
    return &file->entry;
}

void mr_downloads_drop_first(mr_downloads *downloads)
{
    download *file = g_queue_pop_head(&downloads->files);
    g_queue_remove(&downloads->unrequested, file);
    mr_cancel_set(&file->dropped, true);
    while (file->pieces.length) {
        await(downloads, g_queue_peek_head(&file->pieces), NULL);
        free_first_piece(file);
    }
    mr_entry_release(&file->entry);
    g_free(file);
}

static void close_queue(void *file)
{
    mr_downloads_free(((download *)file)->queue);
}

mr_status mr_download_one(const mr_entry *file, mr_cancel *cancel, mr_stream *stream, mr_error *err)
{
    size_t threads = MIN((size_t)file->path.store->concurrency, THREADS_FOR_ONE);
    mr_downloads *queue;
    MR_TRY(new_queue(file->info.size > PIECE_BYTES ? threads : 0, cancel, &queue, err));
    mr_downloads_add(queue, file, true);
    mr_downloads_first(queue, stream);
    stream->close = close_queue;
    return MR_OK;
}
