/* Files inside files, and what is said about those that cannot be read. */
#include "extract/extract.h"
#include "stages/extraction/protocol.h"

enum {
    MAX_NESTING = 12,
    MOST_WARNINGS = 20,
};

void mr_extract_warn(mr_extraction *job, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (job->warnings.count < MOST_WARNINGS)
        mr_builder_add_text(&job->warnings, mr_arena_copy(job->warnings.arena, mr_str_from(valid)));
}

mr_status mr_extract_excuse(mr_extraction *job, const char *name, mr_status status, mr_error *err)
{
    if (status != MR_ERR_DOCUMENT || job->met_limit)
        return status;
    mr_error_prefix(err, "embedded file '%s'", mr_text_excerpt(mr_str_from(name)).text);
    if (job->warnings.count == MOST_WARNINGS && job->first_excuse)
        return MR_OK;
    mr_extract_warn(job, err->message);
    if (!job->first_excuse)
        job->first_excuse = mr_arena_copy(job->warnings.arena, mr_str_from(err->message)).ptr;
    size_t nesting = job->nesting;
    job->nesting = 0;
    mr_put_metadata(job, "X-TIKA:EXCEPTION:embedded_exception", mr_str_from(err->message));
    job->nesting = nesting;
    return MR_OK;
}

mr_status mr_extract_inner(mr_extraction *job, const mr_file *file, mr_error *err)
{
    MR_TRY(mr_extract_check_room(job, err));
    if (job->nesting == MAX_NESTING) {
        job->met_limit = true;
        return mr_fail(err, MR_ERR_DOCUMENT, "its files are nested more than %d deep", MAX_NESTING);
    }
    mr_arena *outer = job->arena;
    job->arena = mr_arena_new();
    job->nesting++;
    mr_end_block(job);
    mr_status status = mr_extract(job, file, err);
    mr_end_block(job);
    job->nesting--;
    mr_arena_free(job->arena);
    job->arena = outer;
    return status;
}

mr_status mr_extract_embedded(mr_extraction *job, const mr_file *file, mr_error *err)
{
    return mr_extract_excuse(job, file->name, mr_extract_inner(job, file, err), err);
}

mr_status mr_extract_check_size(const mr_extraction *job, uint64_t size, mr_error *err)
{
    if (size <= (uint64_t)job->memory_limit / MR_EXTRACT_MEMORY_PER_BYTE)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, MR_EXTRACT_TOO_LARGE);
}
