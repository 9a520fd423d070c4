/* Pre-tokenizers: how text is split into the words that no token crosses. */
#include <unicode/uchar.h>

#include "parts.h"

static bool is_punctuation(uint32_t c)
{
    return c < 0x80 ? g_ascii_ispunct(c) : char_category(c) & U_GC_P_MASK;
}

static void split_words(piece in, bool isolates_punctuation, piece_list *out)
{
    size_t word = 0;
    for (size_t start = 0, end = 0; start < in.text.len; start = end) {
        uint32_t c = piece_next(in, &end);
        bool stands_alone = isolates_punctuation && is_punctuation(c);
        if (!stands_alone && !u_isUWhiteSpace((UChar32)c))
            continue;
        piece_list_add(out, piece_slice(in, word, start));
        if (stands_alone)
            piece_list_add(out, piece_slice(in, start, end));
        word = end;
    }
    piece_list_add(out, piece_slice(in, word, in.text.len));
}

static mr_status bert(const step *s, piece in, piece_list *out, mr_error *err)
{
    split_words(in, true, out);
    return MR_OK;
}

static mr_status whitespace_split(const step *s, piece in, piece_list *out, mr_error *err)
{
    split_words(in, false, out);
    return MR_OK;
}

static bool wants_prefix(const step *s, piece in)
{
    if (setting_is(s->settings, "prepend_scheme", "first"))
        return in.origins[0].start == 0;
    return !setting_is(s->settings, "prepend_scheme", "never") &&
           setting_bool(s->settings, "add_prefix_space", true);
}

/* Spaces become a visible mark, which starts each word. */
static mr_status metaspace(const step *s, piece in, piece_list *out, mr_error *err)
{
    mr_str mark = setting_text(s->settings, "replacement");
    piece_writer writer = piece_writer_for(out->arena, in);
    if (wants_prefix(s, in) && in.text.ptr[0] != ' ' && !mr_str_starts_with(in.text, mark))
        piece_put(&writer, mark, in.origins[0]);
    for (size_t i = 0; i < in.text.len; i++)
        piece_put(&writer, in.text.ptr[i] == ' ' ? mark : (mr_str){in.text.ptr + i, 1},
                  in.origins[i]);

    piece marked = piece_written(&writer);
    bool splits = mark.len && setting_bool(s->settings, "split", true);
    size_t word = 0;
    for (size_t at = 0; splits && at < marked.text.len; at++) {
        if (mr_str_starts_with(piece_slice(marked, at, marked.text.len).text, mark)) {
            piece_list_add(out, piece_slice(marked, word, at));
            word = at;
        }
    }
    piece_list_add(out, piece_slice(marked, word, marked.text.len));
    return MR_OK;
}

static mr_status prepare_byte_level(step *s, mr_arena *arena, mr_error *err)
{
    if (!setting_bool(s->settings, "use_regex", true))
        return mr_regex_compile(MR_STR("(?s).+"), 0, &s->pattern, err);
#define SPACE "\\t-\\r\\x85\\p{Z}"
    return mr_regex_compile(MR_STR("'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^" SPACE
                                   "\\p{L}\\p{N}]+|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+"),
                            0, &s->pattern, err);
}

/* GPT-2's alphabet: a printable byte stands for itself, and the others count up from U+0100. */
static uint32_t letter_for(uint8_t byte)
{
    if (byte <= ' ')
        return 0x100U + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121U + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

static mr_status byte_level(const step *s, piece in, piece_list *out, mr_error *err)
{
    if (setting_bool(s->settings, "add_prefix_space", true) && in.text.ptr[0] != ' ') {
        piece_writer spaced = piece_writer_for(out->arena, in);
        piece_put_char(&spaced, ' ', in.origins[0]);
        piece_put_slice(&spaced, in, 0, in.text.len);
        in = piece_written(&spaced);
    }
    piece_list words = {out->arena};
    MR_TRY(step_cut_at_matches(s, in, &words, err));
    for (const piece *word = words.items; word < words.items + words.count; word++) {
        piece_writer letters = piece_writer_for(out->arena, *word);
        for (size_t i = 0; i < word->text.len; i++)
            piece_put_char(&letters, letter_for((uint8_t)word->text.ptr[i]), word->origins[i]);
        piece_list_add(out, piece_written(&letters));
    }
    return MR_OK;
}

const step_kind pre_tokenizer_kinds[] = {
    {"BertPreTokenizer", bert},
    {"ByteLevel", byte_level, prepare_byte_level},
    {"Metaspace", metaspace},
    {"WhitespaceSplit", whitespace_split},
    {0},
};
