/* Planning the stores that a connector's or a stage's blocks configure. */
#include "clients/stores/store.h"
#include "config/node.h"
#include "engine/job/job.h"

const mr_option mr_store_block_options[] = {
    {.name = "s3",
     .type = MR_OPT_CONFIG,
     .tuning = true,
     .help = "Lets it read `s3://` locations: the options of S3Store.",
     .offset = offsetof(mr_store_blocks, s3)},
    {.name = "gcp",
     .type = MR_OPT_CONFIG,
     .tuning = true,
     .help = "Lets it read `gs://` locations: the options of GoogleStore.",
     .offset = offsetof(mr_store_blocks, gcp)},
    {.name = "azure",
     .type = MR_OPT_CONFIG,
     .tuning = true,
     .help = "Lets it read Azure's `https://` locations: the options of AzureStore.",
     .offset = offsetof(mr_store_blocks, azure)},
    {.name = "stores",
     .type = MR_OPT_CONFIG,
     .tuning = true,
     .help = "The blocks of stores that plugins add.",
     .offset = offsetof(mr_store_blocks, others)},
    {0},
};

static const mr_config *find_block(const mr_store_blocks *blocks, mr_store *store, mr_arena *arena)
{
    const char *name = store->block_path = store->def->block;
    for (const mr_option *row = mr_store_block_options; row->name; row++) {
        if (g_str_equal(row->name, name))
            return *(const mr_config *const *)(const void *)((const char *)blocks + row->offset);
    }
    store->block_path = mr_arena_printf(arena, "stores.%s", name).ptr;
    return mr_config_get(blocks->others, name);
}

static void plan_store(mr_store *store, mr_setup *owner, const mr_config *block)
{
    mr_str label =
        mr_arena_printf(mr_setup_arena(owner), "%s, %s", owner->label, store->block_path);
    mr_setup setup = mr_job_setup(owner->engine, block, label.ptr);
    const mr_component *component = &store->def->component;
    if (mr_job_bind_component(&setup, component, (mr_binding){mr_common_store_options, store},
                              &store->self))
        mr_job_prepare_component(&setup, component, store->self);
}

static void check_others(const mr_stores *stores, mr_setup *setup, const mr_config *others)
{
    if (others && mr_config_kind_of(others) != MR_CONFIG_OBJECT) {
        mr_setup_error(setup, "stores", "'stores' must hold blocks, as in stores { name { } }");
        return;
    }
    for (size_t i = 0; i < mr_config_count(others); i++) {
        g_autofree char *path = g_strconcat("stores.", mr_config_key_at(others, i).ptr, NULL);
        bool is_known = false;
        for (size_t j = 0; j < stores->count; j++)
            is_known |= g_str_equal(stores->items[j].block_path, path);
        if (!is_known)
            mr_setup_error(setup, path, "no plugin adds a store with this block");
    }
}

void mr_job_plan_stores(mr_setup *setup, const mr_store_blocks *blocks)
{
    mr_setup_scope *scope = setup->engine;
    const mr_registry *registry = scope->job->registry;
    size_t count = 0;
    for (size_t i = 0; i < mr_registry_count(registry); i++)
        count += mr_registry_at(registry, i)->abi.kind == MR_STORE;
    mr_arena *arena = mr_setup_arena(setup);
    mr_stores *stores = mr_arena_zero(arena, sizeof *stores + count * sizeof(mr_store));
    stores->locator = mr_setup_locator(setup);
    scope->stores = stores;
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        if (mr_registry_at(registry, i)->abi.kind != MR_STORE)
            continue;
        mr_store *store = &stores->items[stores->count++];
        store->def = (const mr_store_def *)mr_registry_at(registry, i);
        const mr_config *block = find_block(blocks, store, arena);
        if (block)
            plan_store(store, setup, block);
    }
    check_others(stores, setup, blocks->others);
}

const mr_stores *mr_setup_stores(mr_setup *setup)
{
    const mr_setup_scope *scope = setup->engine;
    if (!scope->stores)
        mr_job_plan_stores(setup, &(mr_store_blocks){0});
    return scope->stores;
}

void mr_setup_store_defaults(mr_setup *setup, const char *block, mr_str_map settings)
{
    mr_arena *arena = mr_setup_arena(setup);
    const mr_config *given = mr_config_get(setup->block, block);
    if (given && (!settings.count || given->kind != MR_CONFIG_OBJECT))
        return;
    mr_place place = mr_config_place(setup->block);
    mr_node *merged = mr_arena_alloc(arena, sizeof *merged);
    *merged = (mr_node){.kind = MR_CONFIG_OBJECT, .place = place};
    for (size_t i = 0; given && i < given->count; i++)
        mr_node_add(arena, merged, given->members[i]);
    for (size_t i = 0; i < settings.count; i++) {
        mr_node *value = mr_arena_alloc(arena, sizeof *value);
        *value = (mr_node){.kind = MR_CONFIG_STRING, .place = place, .text = settings.values[i]};
        if (!mr_node_find(merged, settings.keys[i]))
            mr_node_add(arena, merged, (mr_member){settings.keys[i], value, place});
    }
    mr_stores *stores = (mr_stores *)mr_setup_stores(setup);
    for (size_t i = 0; i < stores->count; i++)
        if (g_str_equal(stores->items[i].block_path, block))
            plan_store(&stores->items[i], setup, merged);
}

static mr_status download(const mr_stores *stores, mr_arena *arena, mr_str location, size_t limit,
                          mr_buf *out, mr_error *err)
{
    enum {
        STEP = 1 << 20
    };
    mr_stream stream;
    MR_TRY(mr_stores_open(stores, &(mr_store_call){NULL, arena}, location, &stream, &(uint64_t){0},
                          err));
    mr_status status = MR_OK;
    for (bool ended = false; status == MR_OK && !ended && out->len <= limit;) {
        size_t count = 0;
        size_t room = MIN(stream.size_hint + 1, STEP);
        status = stream.read(stream.state, mr_buf_reserve(out, room), room, &count, &ended, err);
        out->len += count;
    }
    stream.close(stream.state);
    return status;
}

bool mr_job_download(mr_setup *setup, const char *key, mr_str location, size_t limit, mr_buf *out)
{
    mr_job *job = ((const mr_setup_scope *)setup->engine)->job;
    const mr_stores *stores = mr_setup_stores(setup);
    mr_arena *arena = mr_setup_arena(setup);
    mr_error err;
    if (mr_stores_locate(stores, arena, location, &(mr_store_path){0}, &err) != MR_OK)
        mr_setup_error(setup, key, "%s", err.message);
    else if (!job->offline)
        job->lacks_remote_files = true;
    else if (download(stores, arena, location, limit, out, &err) != MR_OK)
        mr_setup_error(setup, key, "cannot read '%s': %s", location.ptr, err.message);
    else
        return true;
    return false;
}
