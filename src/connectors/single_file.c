/* What the connectors that give named files to one handler have in common. */
#include "connectors/single_file.h"

#include "connectors/local_path.h"

void mr_single_file_prepare(mr_single_file *file, mr_setup *setup, const char *key)
{
    file->path = mr_setup_absolute_path(setup, key, file->location);
    if (file->path)
        mr_setup_reads(setup, key, file->path);
}

uint64_t mr_single_file_measure(const mr_single_file *file)
{
    mr_file_info info;
    mr_error ignored;
    return mr_file_examine(file->path, true, &info, &ignored) == MR_OK && info.regular ? info.size
                                                                                       : 0;
}

mr_status mr_single_file_read(const mr_single_file *file, const mr_handler_def *definition,
                              const void *handler, mr_mover *mover, mr_publisher *publisher,
                              mr_error *err)
{
    mr_origin origin = {.name = file->location.ptr};
    mr_input *input;
    mr_file_info info;
    if (mr_input_open(&origin, file->path, publisher, &input, &info, err)) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "%s", origin.name);
    }
    mr_status status = definition->read(handler, input, publisher, err);
    mr_input_close(input);
    if (status == MR_ERR_DOCUMENT)
        status = mr_publish_failure(publisher, origin.name, NULL, err, err);

    bool movable = info.regular && !mr_str_starts_with(file->location, MR_STR("classpath:"));
    if (status == MR_OK && mover && movable)
        mr_mover_settle(mover, publisher, file->path);
    return status;
}
