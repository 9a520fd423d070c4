/*
 * SentencePiece's precompiled normalizer. Its table is the size of a double-array trie in four
 * bytes, the trie, and the replacements that the leaves point to, each ended by a NUL.
 */
#include <unicode/ubrk.h>

#include "millrace/text.h"
#include "parts.h"

enum {
    UNIT = 4,
    LONGEST_CLUSTER = 5
};

static uint32_t word_at(mr_str table, size_t index)
{
    uint32_t word;
    memcpy(&word, table.ptr + UNIT * index, UNIT);
    return GUINT32_FROM_LE(word);
}

static uint32_t unit_at(mr_str table, size_t index)
{
    return index < word_at(table, 0) / UNIT ? word_at(table, 1 + index) : 0;
}

static uint32_t offset_of(uint32_t unit)
{
    return (unit >> 10) << ((unit & 1U << 9) >> 6);
}

mr_status charsmap_prepare(step *s, mr_arena *arena, mr_error *err)
{
    if (mr_base64_decode(arena, setting_text(s->settings, "precompiled_charsmap"), &s->table) &&
        s->table.len > UNIT && word_at(s->table, 0) < s->table.len - UNIT &&
        s->table.ptr[s->table.len - 1] == '\0')
        return MR_OK;
    return mr_fail(err, MR_ERR_CONFIG, "the tokenizer's precompiled_charsmap is damaged");
}

/* What replaces the shortest start of `key` that the trie has; absent if it has none. */
static mr_str look_up(mr_str table, mr_str key)
{
    size_t node = offset_of(unit_at(table, 0));
    for (size_t i = 0; i < key.len && key.ptr[i]; i++) {
        node ^= (uint8_t)key.ptr[i];
        uint32_t unit = unit_at(table, node);
        if ((unit & 0x800000FF) != (uint8_t)key.ptr[i])
            break;
        node ^= offset_of(unit);
        if (unit & 1U << 8) {
            size_t at = (size_t)UNIT + word_at(table, 0) + (unit_at(table, node) & 0x7FFFFFFF);
            mr_str found = at < table.len ? mr_str_from(table.ptr + at) : MR_STR_NONE;
            return mr_utf8_valid_prefix(found) == found.len ? found : MR_STR_NONE;
        }
    }
    return MR_STR_NONE;
}

/* As in `tokenizers`: a short cluster is tried whole, and failing that each of its characters. */
static void put_cluster(piece_writer *out, mr_str table, piece cluster)
{
    mr_str whole = cluster.text.len <= LONGEST_CLUSTER ? look_up(table, cluster.text) : MR_STR_NONE;
    if (whole.ptr) {
        piece_put(out, whole, piece_origin(cluster, 0, cluster.text.len));
        return;
    }
    for (size_t start = 0, end = 0; start < cluster.text.len; start = end) {
        piece_next(cluster, &end);
        mr_str character = piece_slice(cluster, start, end).text;
        mr_str replacement = look_up(table, character);
        piece_put(out, replacement.ptr ? replacement : character, cluster.origins[start]);
    }
}

mr_status charsmap_apply(const step *s, piece in, piece_list *out, mr_error *err)
{
    UErrorCode error = U_ZERO_ERROR;
    UText *text = utext_openUTF8(NULL, in.text.ptr, (int64_t)in.text.len, &error);
    UBreakIterator *clusters = ubrk_open(UBRK_CHARACTER, "", NULL, 0, &error);
    ubrk_setUText(clusters, text, &error);
    piece_writer normal = piece_writer_for(out->arena, in);
    for (int32_t start = 0, end; U_SUCCESS(error) && (end = ubrk_next(clusters)) != UBRK_DONE;
         start = end)
        put_cluster(&normal, s->table, piece_slice(in, (size_t)start, (size_t)end));
    ubrk_close(clusters);
    utext_close(text);
    piece_list_add(out, piece_written(&normal));
    return U_SUCCESS(error) ? MR_OK : mr_fail(err, MR_ERR_FATAL, "ICU: %s", u_errorName(error));
}
