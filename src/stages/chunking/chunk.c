/* Cleaning, joining and cutting chunks. */
#include "stages/chunking/chunk.h"

#include "stages/chunking/spaces.h"

static mr_str *copy_slices(mr_arena *arena, const mr_str *slices, size_t count)
{
    return memcpy(mr_arena_alloc(arena, count * sizeof *slices), slices, count * sizeof *slices);
}

void mr_chunks_add(mr_chunks *chunks, mr_str slice, const mr_value *headings)
{
    if (chunks->count == chunks->capacity) {
        chunks->capacity = MAX(2 * chunks->capacity, 32);
        mr_chunk *items = mr_arena_alloc(chunks->arena, chunks->capacity * sizeof *items);
        if (chunks->count)
            memcpy(items, chunks->items, chunks->count * sizeof *items);
        chunks->items = items;
    }
    chunks->items[chunks->count++] = (mr_chunk){copy_slices(chunks->arena, &slice, 1), 1, headings};
}

size_t mr_chunk_length(mr_chunk chunk)
{
    size_t length = chunk.count - 1;
    for (size_t i = 0; i < chunk.count; i++)
        length += mr_utf16_length(chunk.slices[i]);
    return length;
}

mr_str mr_chunk_text(mr_arena *arena, mr_chunk chunk)
{
    const char *start = chunk.slices[0].ptr;
    size_t size = chunk.slices[0].len;
    bool as_in_source = true;
    for (size_t i = 1; i < chunk.count; i++) {
        as_in_source =
            as_in_source && chunk.slices[i].ptr == start + size + 1 && start[size] == ' ';
        size += 1 + chunk.slices[i].len;
    }
    if (as_in_source)
        return (mr_str){start, size};

    char *text = mr_arena_alloc(arena, size + 1);
    char *out = text;
    for (size_t i = 0; i < chunk.count; i++) {
        out = mempcpy(out, chunk.slices[i].ptr, chunk.slices[i].len);
        *out++ = ' ';
    }
    return (mr_str){text, size};
}

static mr_chunk trimmed(mr_str *slices, size_t count, const mr_value *headings)
{
    while (count > 1 && mr_text_trim(slices[count - 1]).len == 0)
        count--;
    for (; count > 1 && mr_text_trim(slices[0]).len == 0; count--)
        slices++;
    mr_str last = mr_text_trim(slices[count - 1]);
    slices[count - 1] = mr_str_between(slices[count - 1].ptr, last.ptr + last.len);
    slices[0] = mr_str_between(mr_text_trim(slices[0]).ptr, slices[0].ptr + slices[0].len);
    return (mr_chunk){slices, count, headings};
}

mr_chunk mr_chunk_clean(mr_arena *arena, mr_chunk chunk)
{
    size_t count = 1;
    for (mr_str rest = chunk.slices[0]; mr_take_line(&rest), rest.len;)
        count++;
    mr_str *lines = mr_arena_alloc(arena, count * sizeof *lines);
    mr_str rest = chunk.slices[0];
    for (size_t i = 0; i < count; i++)
        lines[i] = mr_take_line(&rest);
    return trimmed(lines, count, chunk.headings);
}

mr_chunk mr_chunk_join(mr_arena *arena, const mr_chunk *chunks, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += chunks[i].count;
    mr_str *slices = mr_arena_alloc(arena, total * sizeof *slices);
    mr_str *out = slices;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < chunks[i].count; j++)
            *out++ = chunks[i].slices[j];
    }
    return trimmed(slices, total, chunks[0].headings);
}

/* The slice in which `*units` from the start fall, leaving in `*units` how far into it. */
static size_t locate(mr_chunk chunk, size_t *units)
{
    size_t at = 0;
    for (size_t length; at + 1 < chunk.count; at++, *units -= length + 1) {
        length = mr_utf16_length(chunk.slices[at]);
        if (*units <= length)
            break;
    }
    return at;
}

/* A cut inside a surrogate pair moves back, unless `keep_first` and nothing would be left. */
static mr_str prefix(mr_str slice, size_t units, bool keep_first)
{
    mr_str kept = mr_utf16_prefix(slice, units);
    return units == 1 && kept.len == 4 && !keep_first ? (mr_str){slice.ptr, 0} : kept;
}

mr_chunk mr_chunk_head(mr_arena *arena, mr_chunk chunk, size_t units)
{
    size_t last = locate(chunk, &units);
    mr_str *slices = copy_slices(arena, chunk.slices, last + 1);
    slices[last] = prefix(slices[last], units, last == 0);
    return (mr_chunk){slices, last + 1, chunk.headings};
}

mr_chunk mr_chunk_tail(mr_arena *arena, mr_chunk chunk, size_t units)
{
    size_t length = mr_chunk_length(chunk);
    size_t skipped = length - MIN(units, length);
    size_t first = locate(chunk, &skipped);
    mr_str *slices = copy_slices(arena, chunk.slices + first, chunk.count - first);
    size_t bytes = prefix(slices[0], skipped, false).len;
    slices[0] = (mr_str){slices[0].ptr + bytes, slices[0].len - bytes};
    return (mr_chunk){slices, chunk.count - first, chunk.headings};
}
