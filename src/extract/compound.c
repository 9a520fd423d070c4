/* Compound files (OLE), through libgsf. Office wraps one round each file that it embeds. */
#include <gsf/gsf-infile-msole.h>
#include <gsf/gsf-infile.h>
#include <gsf/gsf-input-memory.h>

#include "extract/extract.h"

static mr_str take(mr_str *bytes, size_t count)
{
    mr_str taken = {bytes->ptr, MIN(count, bytes->len)};
    *bytes = (mr_str){bytes->ptr + taken.len, bytes->len - taken.len};
    return taken;
}

/* Bytes that come after their length. */
static mr_str take_counted(mr_str *bytes)
{
    uint32_t length = 0;
    mr_str header = take(bytes, sizeof length);
    memcpy(&length, header.ptr, header.len);
    return take(bytes, GUINT32_FROM_LE(length));
}

static mr_str take_string(mr_str *bytes)
{
    mr_str text = take(bytes, strnlen(bytes->ptr, bytes->len));
    take(bytes, 1);
    return text;
}

/* A "Package" object: a label, two paths and the file. */
static mr_status read_packaged(mr_extraction *job, mr_str bytes, mr_error *err)
{
    take(&bytes, sizeof(uint16_t));
    const char *name = mr_arena_copy(job->arena, take_string(&bytes)).ptr;
    take_string(&bytes);
    take(&bytes, sizeof(uint32_t));
    take_counted(&bytes);
    return mr_extract_embedded(job, &(mr_file){take_counted(&bytes), name, "", ""}, err);
}

mr_status mr_read_rtf_object(mr_extraction *job, const mr_file *file, mr_error *err)
{
    mr_str bytes = file->bytes;
    take(&bytes, sizeof(uint32_t));
    bool is_embedded = mr_str_equal(take(&bytes, sizeof(uint32_t)), MR_STR("\2\0\0\0"));
    mr_str class = take_counted(&bytes);
    take_counted(&bytes);
    take_counted(&bytes);
    mr_str data = take_counted(&bytes);
    if (!is_embedded)
        return MR_OK;
    if (mr_str_starts_with(class, MR_STR("Package")) &&
        !mr_str_starts_with(data, MR_STR(MR_COMPOUND_MAGIC)))
        return read_packaged(job, data, err);
    return mr_extract_embedded(job, &(mr_file){data, mr_arena_copy(job->arena, class).ptr, "", ""},
                               err);
}

/* Absent if there is no such stream, or it cannot be read. */
static mr_str stream_of(mr_extraction *job, GsfInfile *storage, const char *name, size_t most)
{
    GsfInput *stream = gsf_infile_child_by_name(storage, name);
    size_t size = stream ? (size_t)gsf_input_size(stream) : 0;
    guint8 *bytes = size && size <= most ? mr_arena_alloc(job->arena, size) : NULL;
    bool is_read = bytes && gsf_input_read(stream, size, bytes);
    g_clear_object(&stream);
    return is_read ? (mr_str){(const char *)bytes, size} : MR_STR_NONE;
}

static mr_status read_storage(mr_extraction *job, GsfInfile *storage, size_t size, mr_error *err)
{
    static const char *const whole_files[] = {"Package", "CONTENTS", "package_stream"};
    if (stream_of(job, storage, "EncryptedPackage", size).ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is an encrypted Office file");
    mr_str native = stream_of(job, storage, "\1Ole10Native", size);
    if (job->nesting && native.ptr)
        return read_packaged(job, take_counted(&native), err);
    for (size_t i = 0; job->nesting && i < MR_COUNT(whole_files); i++) {
        mr_str bytes = stream_of(job, storage, whole_files[i], size);
        if (bytes.ptr)
            return mr_extract_inner(job, &(mr_file){bytes, "", "", ""}, err);
    }
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the binary Office formats (.doc, .xls, .ppt, .msg) are not supported");
}

mr_status mr_read_compound(mr_extraction *job, const mr_file *file, mr_error *err)
{
    g_autoptr(GError) error = NULL;
    GsfInput *input =
        gsf_input_memory_new((const guint8 *)file->bytes.ptr, (gsf_off_t)file->bytes.len, FALSE);
    GsfInfile *storage = gsf_infile_msole_new(input, &error);
    mr_status status = storage ? read_storage(job, storage, file->bytes.len, err)
                               : mr_fail(err, MR_ERR_DOCUMENT,
                                         "the binary Office file is truncated or damaged: %s",
                                         error ? error->message : "it has no directory");
    g_clear_object(&storage);
    g_object_unref(input);
    return status;
}
