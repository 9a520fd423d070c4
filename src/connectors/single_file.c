/* What the connectors that give named files to one handler have in common. */
#include "connectors/single_file.h"

#include "connectors/file_unit.h"
#include "connectors/store_path.h"

void mr_single_file_prepare(mr_single_file *file, mr_setup *setup, const char *key)
{
    file->path = mr_setup_source_path(setup, key, file->location);
}

uint64_t mr_single_file_measure(const mr_single_file *file)
{
    mr_file_info info;
    mr_error ignored;
    bool is_known = mr_store_is_local(file->path.store) &&
                    mr_file_examine(file->path.key.ptr, true, &info, &ignored) == MR_OK;
    return is_known && info.regular ? info.size : 0;
}

static mr_status fail_connector(const mr_single_file *file, mr_error *err)
{
    if (err->status == MR_ERR_DOCUMENT)
        err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "%s", file->location.ptr);
}

static mr_status read_entry(const mr_single_file *file, mr_entry *entry,
                            const mr_handler_def *definition, const void *handler,
                            mr_publisher *publisher, mr_error *err)
{
    const char *name = file->location.ptr;
    mr_stream stream;
    if (mr_store_open(entry, mr_run_stop_signal(mr_publisher_run(publisher)), &stream, err) !=
        MR_OK)
        return fail_connector(file, err);
    if (!entry->info.regular)
        mr_publisher_reads_stream(publisher);
    mr_input *input = mr_input_from_stream(&(mr_origin){name}, &stream);
    mr_input_report_to(input, publisher);
    mr_status status = definition->read(handler, input, publisher, err);
    mr_input_close(input);
    return status == MR_ERR_DOCUMENT ? mr_publish_failure(publisher, name, NULL, err, err) : status;
}

mr_status mr_single_file_read(const mr_single_file *file, const mr_handler_def *definition,
                              const void *handler, mr_mover *mover, mr_publisher *publisher,
                              mr_error *err)
{
    mr_store_call call = {mr_run_stop_signal(mr_publisher_run(publisher)), mr_arena_new()};
    mr_entry entry;
    if (mr_store_examine(&call, &file->path, &entry, NULL, err) != MR_OK) {
        mr_arena_free(call.arena);
        return fail_connector(file, err);
    }
    mr_file_unit version = {0};
    mr_file_unit_describe(&version, &entry, publisher);
    mr_status status = MR_OK;
    if (!mr_publisher_skips_unit(publisher, &version.unit)) {
        mr_publish_unit_start(publisher, &version.unit);
        status = read_entry(file, &entry, definition, handler, publisher, err);
        if (status == MR_OK)
            mr_publish_unit_end(publisher, &version.unit);
    }
    mr_file_unit_clear(&version);

    bool movable = entry.info.regular && !mr_str_starts_with(file->location, MR_STR("classpath:"));
    if (status == MR_OK && mover && movable)
        mr_mover_settle(mover, publisher, &entry);
    mr_arena_free(call.arena);
    return status;
}
