/* Collecting a file's text and metadata. */
#include "extract/extract.h"

enum {
    MOST_METADATA = 10000
};

mr_status mr_extract_check_room(const mr_extraction *job, mr_error *err)
{
    return job->text.len > MIN(job->enough_text, job->max_text) ? mr_stopped(err) : MR_OK;
}

void mr_put_text(mr_extraction *job, mr_str text)
{
    if (job->text.len <= MIN(job->enough_text, job->max_text))
        mr_buf_append(&job->text, text);
}

static char last_byte(const mr_extraction *job)
{
    return (char)(job->text.len ? job->text.data[job->text.len - 1] : '\n');
}

void mr_put_words(mr_extraction *job, mr_str text)
{
    bool after_space = mr_html_is_space(last_byte(job));
    size_t start = job->text.len;
    mr_put_text(job, text);
    size_t end = start;
    for (size_t i = start; i < job->text.len; i++) {
        char byte = job->text.data[i];
        bool is_space = (uint8_t)byte <= ' ';
        job->text.data[end] = (char)(is_space ? ' ' : byte);
        end += !(is_space && after_space);
        after_space = is_space;
    }
    job->text.len = end;
}

/* Text that has filled its room stays as it is, so that the fact is not lost. */
static bool drop_last(mr_extraction *job, char byte)
{
    bool drops = job->text.len && last_byte(job) == byte &&
                 job->text.len <= MIN(job->enough_text, job->max_text);
    job->text.len -= drops;
    return drops;
}

void mr_end_block(mr_extraction *job)
{
    if (job->text.len == job->cell_start) /* A cell's first block stays on its row's line. */
        return;
    while (drop_last(job, ' ') || drop_last(job, '\t'))
        ;
    if (last_byte(job) != '\n')
        mr_put_text(job, MR_STR("\n"));
}

void mr_put_block(mr_extraction *job, mr_str text)
{
    mr_end_block(job);
    mr_put_text(job, text);
    mr_end_block(job);
}

void mr_start_cell(mr_extraction *job)
{
    job->cell_start = job->text.len;
}

void mr_end_cell(mr_extraction *job)
{
    while (job->text.len > job->cell_start && (drop_last(job, ' ') || drop_last(job, '\n')))
        ;
    mr_put_text(job, MR_STR("\t"));
    job->cell_start = 0;
}

void mr_put_metadata(mr_extraction *job, const char *name, mr_str value)
{
    value = mr_text_trim(value);
    if (job->nesting || !value.len || job->metadata.count >= 2 * (size_t)MOST_METADATA)
        return;
    mr_str pair[] = {mr_str_from(name), value};
    for (size_t i = 0; i < MR_COUNT(pair); i++) {
        g_autofree char *valid = g_utf8_make_valid(pair[i].ptr, (gssize)pair[i].len);
        mr_str kept = mr_arena_copy(job->metadata.arena, mr_str_from(valid));
        mr_builder_add_text(&job->metadata, kept);
        if (i == 0)
            g_hash_table_add(job->metadata_names, (void *)kept.ptr);
    }
}

bool mr_has_metadata(const mr_extraction *job, const char *name)
{
    return g_hash_table_contains(job->metadata_names, name);
}

void mr_put_instant(mr_extraction *job, const char *name, GDateTime *instant)
{
    char text[MR_FORMAT_MAX];
    if (instant)
        mr_put_metadata(job, name,
                        (mr_str){text, mr_format_instant(text, g_date_time_to_unix(instant), 0)});
}

void mr_put_date(mr_extraction *job, const char *name, mr_str value)
{
    g_autoptr(GDateTime) instant =
        g_date_time_new_from_iso8601(mr_arena_copy(job->arena, mr_text_trim(value)).ptr, NULL);
    if (instant)
        mr_put_instant(job, name, instant);
    else
        mr_put_metadata(job, name, value);
}
