/* Text that remembers where it came from, and lists of it. */
#include <unicode/uchar.h>

#include "parts.h"

static void *moved(mr_arena *arena, const void *items, size_t count, size_t capacity, size_t size)
{
    void *larger = mr_arena_alloc(arena, capacity * size);
    return count ? memcpy(larger, items, count * size) : larger;
}

piece piece_of_text(mr_arena *arena, mr_str text)
{
    span *origins = mr_arena_alloc(arena, text.len * sizeof *origins);
    piece whole = {text, origins};
    for (size_t at = 0, start = 0; at < text.len;) {
        piece_next(whole, &at);
        for (span origin = {(uint32_t)start, (uint32_t)at}; start < at; start++)
            origins[start] = origin;
    }
    return whole;
}

piece piece_slice(piece p, size_t start, size_t end)
{
    return (piece){{p.text.ptr + start, end - start}, p.origins + start};
}

span piece_origin(piece p, size_t start, size_t end)
{
    return (span){p.origins[start].start, p.origins[end - 1].end};
}

uint32_t piece_next(piece p, size_t *at)
{
    uint32_t c;
    U8_NEXT_UNSAFE(p.text.ptr, *at, c);
    return c;
}

size_t piece_skip_space(piece p, size_t at)
{
    for (size_t next = at; next < p.text.len && u_isUWhiteSpace((UChar32)piece_next(p, &next));)
        at = next;
    return at;
}

size_t piece_skip_space_back(piece p, size_t at, size_t floor)
{
    while (at > floor) {
        const char *previous = g_utf8_prev_char(p.text.ptr + at);
        if (!u_isUWhiteSpace((UChar32)g_utf8_get_char(previous)))
            break;
        at = (size_t)(previous - p.text.ptr);
    }
    return at;
}

static void make_room(piece_writer *out, size_t capacity)
{
    out->capacity = capacity;
    out->bytes = moved(out->arena, out->bytes, out->len, capacity, 1);
    out->origins = moved(out->arena, out->origins, out->len, capacity, sizeof(span));
}

piece_writer piece_writer_for(mr_arena *arena, piece in)
{
    piece_writer out = {arena};
    make_room(&out, in.text.len + in.text.len / 8 + 4);
    return out;
}

void piece_put(piece_writer *out, mr_str bytes, span origin)
{
    if (out->len + bytes.len > out->capacity)
        make_room(out, 2 * (out->len + bytes.len));
    for (size_t i = 0; i < bytes.len; i++) {
        out->bytes[out->len] = bytes.ptr[i];
        out->origins[out->len++] = origin;
    }
}

void piece_put_char(piece_writer *out, uint32_t c, span origin)
{
    char bytes[6];
    piece_put(out, (mr_str){bytes, (size_t)g_unichar_to_utf8(c, bytes)}, origin);
}

void piece_put_slice(piece_writer *out, piece p, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        piece_put(out, (mr_str){p.text.ptr + i, 1}, p.origins[i]);
}

piece piece_written(const piece_writer *out)
{
    return (piece){{out->bytes, out->len}, out->origins};
}

static void append(piece_list *list, piece p)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 4;
        list->items = moved(list->arena, list->items, list->count, list->capacity, sizeof p);
    }
    list->items[list->count++] = p;
}

void piece_list_add(piece_list *list, piece p)
{
    if (p.text.len)
        append(list, p);
}

void token_list_add(mr_arena *arena, token_list *list, int32_t id, span origin)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 16;
        list->items = moved(arena, list->items, list->count, list->capacity, sizeof(token));
    }
    list->items[list->count++] = (token){id, origin};
}

uint32_t char_category(uint32_t c)
{
    /* Its tables are those of Unicode 8, and models have learnt what they gave. */
    static const uint32_t changed[][2] = {
        {0x166D, U_GC_PO_MASK}, {0x1734, U_GC_MN_MASK}, {0x1885, U_GC_LO_MASK},
        {0x1886, U_GC_LO_MASK}, {0xA9BD, U_GC_MC_MASK}, {0x111C9, U_GC_PO_MASK},
    };
    for (size_t i = 0; i < MR_COUNT(changed) && c >= changed[i][0]; i++) {
        if (c == changed[i][0])
            return changed[i][1];
    }
    UVersionInfo age = {0};
    if (c >= 0x80)
        u_charAge((UChar32)c, age);
    return age[0] > 8 ? U_GC_CN_MASK : U_GET_GC_MASK((UChar32)c);
}

mr_status step_prepare_pattern(step *s, mr_arena *arena, mr_error *err)
{
    const mr_value *pattern = setting(s->settings, "pattern");
    if (setting(pattern, "String"))
        return mr_regex_compile(setting_text(pattern, "String"), MR_REGEX_LITERAL, &s->pattern,
                                err);
    mr_str unicode = mr_arena_concat(arena, MR_STR("(?U)"), setting_text(pattern, "Regex"));
    return mr_regex_compile(unicode, 0, &s->pattern, err);
}

mr_status step_cut_at_matches(const step *s, piece in, piece_list *parts, mr_error *err)
{
    mr_matcher *matcher = mr_matcher_new(s->pattern);
    mr_matcher_reset(matcher, in.text);
    size_t done = 0;
    bool found;
    mr_status status;
    while ((status = mr_matcher_find(matcher, &found, err)) == MR_OK && found) {
        mr_str match = mr_matcher_group(matcher, 0);
        size_t start = (size_t)(match.ptr - in.text.ptr);
        append(parts, piece_slice(in, done, start));
        done = start + match.len;
        append(parts, piece_slice(in, start, done));
    }
    append(parts, piece_slice(in, done, in.text.len));
    mr_matcher_free(matcher);
    return status;
}
