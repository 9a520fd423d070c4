/* Writing encoded lines to a file or to standard output. */
#include "indexers/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/location.h"

enum {
    BUFFER_BYTES = 256 << 10
};

const mr_option mr_output_file_options[] = {
    {.name = "path",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The file to write, or - for standard output. Missing folders are created.",
     .offset = offsetof(mr_output_file, location)},
    {.name = "append",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Add to the file. Otherwise it is emptied at the start of a run, but not of a replay.",
     .offset = offsetof(mr_output_file, append)},
    {0},
};

void mr_output_file_prepare(void *self, mr_setup *setup)
{
    mr_output_file *file = self;
    if (mr_str_equal(file->location, MR_STR("-")))
        return;
    file->path = mr_setup_local_path(setup, "path", file->location);
    if (file->path)
        mr_setup_writes(setup, "path", file->path);
}

static mr_status cannot_write(const mr_output_file *file, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "cannot write %s: %s",
                   file->path ? file->path : "to standard output", g_strerror(errno));
}

static FILE *open_stream(const mr_output_file *file)
{
    if (!file->path) {
        int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return copy < 0 ? NULL : fdopen(copy, "w");
    }
    g_autofree char *folder = g_path_get_dirname(file->path);
    return g_mkdir_with_parents(folder, 0777) == 0 ? fopen(file->path, file->append ? "ae" : "we")
                                                   : NULL;
}

/* What must precede the first line: the header, or the line end that the old content lacks. */
static mr_str preamble(const mr_output_file *file, mr_str header)
{
    struct stat status;
    if (!file->append || fstat(fileno(file->stream), &status) != 0 || status.st_size == 0)
        return header;
    return file->path && mr_location_lacks_line_end(file->path) ? MR_STR("\n") : MR_STR("");
}

static bool write_bytes(mr_output_file *file, mr_str bytes)
{
    return bytes.len == 0 || fwrite_unlocked(bytes.ptr, bytes.len, 1, file->stream) == 1;
}

mr_status mr_output_file_open(mr_output_file *file, const mr_run *run, mr_str header, mr_error *err)
{
    file->append |= mr_run_is_replay(run);
    if (!(file->stream = open_stream(file)))
        return cannot_write(file, err);
    file->buffer = g_malloc(BUFFER_BYTES);
    (void)setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_BYTES);
    if (write_bytes(file, preamble(file, header)) && fflush(file->stream) == 0)
        return MR_OK;
    cannot_write(file, err);
    mr_output_file_close(file, &(mr_error){0});
    return err->status;
}

mr_status mr_output_file_send(void *self, mr_request *request, mr_error *err)
{
    mr_output_file *file = self;
    for (size_t i = 0; i < mr_request_count(request); i++) {
        if (!write_bytes(file, mr_operation_bytes(mr_request_operation(request, i))))
            return cannot_write(file, err);
    }
    return fflush(file->stream) == 0 ? MR_OK : cannot_write(file, err);
}

mr_status mr_output_file_close(void *self, mr_error *err)
{
    mr_output_file *file = self;
    mr_status status = fclose(file->stream) == 0 ? MR_OK : cannot_write(file, err);
    g_free(file->buffer);
    return status;
}
