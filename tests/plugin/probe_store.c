/* ProbeStore: `probe://any/name`, whose files are in its block. It gives a file a page, and a byte
   a request before it hangs up. */
#include <stdlib.h>

#include "probes.h"

typedef struct {
    mr_str_map files;
} probe;

static const mr_option options[] = {PROBE_OPTION("files", STRING_MAP, probe, files), {0}};

static mr_str content_of(const probe *store, mr_str key)
{
    for (size_t i = 0; i < store->files.count; i++) {
        if (mr_str_equal(store->files.keys[i], key))
            return store->files.values[i];
    }
    return MR_STR_NONE;
}

static mr_status examine(void *self, const mr_store_call *call, mr_entry *file, mr_error *err)
{
    mr_str content = content_of(self, file->path.key);
    file->is_described = true;
    file->info = (mr_file_info){.regular = true, .size = content.len};
    return content.ptr ? MR_OK : mr_fail_service(err, 404, "no such probe");
}

static mr_status list(void *self, const mr_store_call *call, const mr_store_page *page,
                      const char **next, mr_error *err)
{
    const probe *store = self;
    size_t index = page->token ? strtoul(page->token, NULL, 10) : 0;
    if (index + 1 < store->files.count)
        *next = mr_arena_printf(call->arena, "%zu", index + 1).ptr;
    mr_entry file = {{page->folder.store, page->folder.base, store->files.keys[index]}};
    MR_TRY(examine(self, call, &file, err));
    return mr_str_starts_with(file.path.key, page->folder.key) ? page->found(page->data, &file, err)
                                                               : MR_OK;
}

static mr_status fetch(void *self, const mr_store_call *call, const mr_entry *file,
                       const mr_store_range *range, mr_error *err)
{
    mr_str byte = {content_of(self, file->path.key).ptr + range->offset, 1};
    MR_TRY(range->receive(range->data, byte, err));
    return range->length == 1 ? MR_OK : mr_fail_service(err, MR_NO_REPLY, "hung up");
}

const mr_store_def probe_store = {
    .component = {MR_STORE_ABI, .name = "ProbeStore", .options = options, .size = sizeof(probe)},
    .schemes = (const char *const[]){"probe", NULL},
    .block = "probe",
    .list = list,
    .examine = examine,
    .fetch = fetch,
};
