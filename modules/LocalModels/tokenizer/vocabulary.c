/* A tokenizer's vocabulary, and the WordPiece and Unigram ways to cut a word into its entries. */
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "parts.h"

typedef struct {
    mr_str text;
    int32_t id;
} entry;

static guint hash_entry(gconstpointer key)
{
    const entry *e = key;
    return (guint)XXH3_64bits(e->text.ptr, e->text.len);
}

static gboolean entries_equal(gconstpointer a, gconstpointer b)
{
    return mr_str_equal(((const entry *)a)->text, ((const entry *)b)->text);
}

static void add_entry(vocabulary *v, mr_arena *arena, mr_str text, int64_t id)
{
    entry *added = mr_arena_alloc(arena, sizeof *added);
    *added = (entry){text, (int32_t)id};
    g_hash_table_add(v->ids, added);
    v->longest = MAX(v->longest, text.len);
}

int32_t vocabulary_find(const vocabulary *v, mr_str text)
{
    const entry *found = g_hash_table_lookup(v->ids, &(entry){text});
    return found ? found->id : NO_TOKEN;
}

/* The longest entry that the word has at `start`; `*end` is where it ends. */
static int32_t longest_entry(const vocabulary *v, char *key, mr_str word, size_t start, size_t *end)
{
    size_t prefix = start ? v->continuation.len : 0;
    size_t length = MIN(word.len - start, v->longest);
    memcpy(mempcpy(key, v->continuation.ptr, prefix), word.ptr + start, length);
    for (; length; length--) {
        int32_t id = vocabulary_find(v, (mr_str){key, prefix + length});
        if (id != NO_TOKEN) {
            *end = start + length;
            return id;
        }
    }
    return NO_TOKEN;
}

static void encode_word_piece(const vocabulary *v, mr_arena *arena, piece word, token_list *out)
{
    size_t characters = 0, first = out->count;
    for (size_t at = 0; at < word.text.len; characters++)
        piece_next(word, &at);
    bool is_known = characters <= v->max_word_characters;
    char *key = mr_arena_alloc(arena, v->continuation.len + MIN(word.text.len, v->longest));
    for (size_t start = 0, end = 0; is_known && start < word.text.len; start = end) {
        int32_t id = longest_entry(v, key, word.text, start, &end);
        is_known = id != NO_TOKEN;
        if (is_known)
            token_list_add(arena, out, id, piece_origin(word, start, end));
    }
    if (!is_known) {
        out->count = first;
        token_list_add(arena, out, v->unknown, piece_origin(word, 0, word.text.len));
    }
}

static mr_status load_word_piece(vocabulary *v, const mr_value *model, mr_error *err)
{
    v->encode = encode_word_piece;
    v->continuation = setting_text(model, "continuing_subword_prefix");
    v->max_word_characters = (size_t)setting_int(model, "max_input_chars_per_word", 100);
    v->unknown = vocabulary_find(v, setting_text(model, "unk_token"));
    if (v->unknown == NO_TOKEN)
        return mr_fail(err, MR_ERR_CONFIG, "the tokenizer's vocabulary lacks its unk_token");
    return MR_OK;
}

/* The best way found to spell a word up to some offset, by its last token. */
typedef struct {
    double score;
    size_t start;
    int32_t id;
    bool is_reached;
} path;

static void offer(path *best, size_t start, size_t end, int32_t id, double score)
{
    score += best[start].score;
    if (!best[end].is_reached || score > best[end].score)
        best[end] = (path){score, start, id, true};
}

static const path *best_paths(const vocabulary *v, mr_arena *arena, piece word)
{
    path *best = mr_arena_zero(arena, (word.text.len + 1) * sizeof *best);
    for (size_t start = 0, next = 0; start < word.text.len; start = next) {
        piece_next(word, &next);
        if (vocabulary_find(v, piece_slice(word, start, next).text) == NO_TOKEN)
            offer(best, start, next, v->unknown, v->unknown_score);
        for (size_t end = start; end < word.text.len && end - start < v->longest;) {
            piece_next(word, &end);
            int32_t id = vocabulary_find(v, piece_slice(word, start, end).text);
            if (id != NO_TOKEN)
                offer(best, start, end, id, v->scores[id]);
        }
    }
    return best;
}

static void encode_unigram(const vocabulary *v, mr_arena *arena, piece word, token_list *out)
{
    const path *best = best_paths(v, arena, word);
    size_t first = out->count;
    for (size_t end = word.text.len, start; end; end = start) {
        start = best[end].start;
        /* A run of unknown characters is one token. */
        while (best[end].id == v->unknown && start && best[start].id == v->unknown)
            start = best[start].start;
        token_list_add(arena, out, best[end].id, piece_origin(word, start, end));
    }
    for (size_t last = out->count - 1; first < last; first++, last--) {
        token swapped = out->items[first];
        out->items[first] = out->items[last];
        out->items[last] = swapped;
    }
}

static mr_status load_unigram(vocabulary *v, mr_arena *arena, const mr_value *model, mr_error *err)
{
    enum {
        UNKNOWN_PENALTY = 10
    };
    const mr_value *entries = setting(model, "vocab");
    size_t count = mr_value_count(entries);
    v->encode = encode_unigram;
    v->scores = mr_arena_alloc(arena, count * sizeof *v->scores);
    for (size_t id = 0; id < count; id++) {
        const mr_value *pair = mr_value_at(entries, id);
        if (mr_value_count(pair) != 2)
            return mr_fail(err, MR_ERR_CONFIG, "entry %zu of the vocabulary is damaged", id);
        add_entry(v, arena, text_of(mr_value_at(pair, 0)), (int64_t)id);
        v->scores[id] = mr_value_as_double(mr_value_at(pair, 1));
        v->unknown_score = fmin(v->unknown_score, v->scores[id] - UNKNOWN_PENALTY);
    }
    v->unknown = (int32_t)setting_int(model, "unk_id", NO_TOKEN);
    if (v->unknown < 0)
        return mr_fail(err, MR_ERR_CONFIG, "the tokenizer's vocabulary lacks its unk_id");
    return MR_OK;
}

/* Older files leave the type to be told from the keys. */
static mr_str type_of(const mr_value *model)
{
    if (setting(model, "type"))
        return setting_text(model, "type");
    if (setting(model, "merges"))
        return MR_STR("BPE");
    if (setting(model, "max_input_chars_per_word"))
        return MR_STR("WordPiece");
    return setting(model, "unk_id") ? MR_STR("Unigram") : MR_STR("WordLevel");
}

mr_status vocabulary_load(vocabulary *v, mr_arena *arena, const mr_value *model, mr_error *err)
{
    v->ids = g_hash_table_new(hash_entry, entries_equal);
    const mr_value *entries = setting(model, "vocab");
    for (size_t i = 0; i < mr_value_member_count(entries); i++)
        add_entry(v, arena, mr_value_member_name(entries, i),
                  mr_value_as_int(mr_value_member_at(entries, i)));

    mr_str type = type_of(model);
    if (setting_bool(model, "byte_fallback", false))
        return refuse_tokenizer_part("setting", MR_STR("byte_fallback"), err);
    if (mr_str_equal(type, MR_STR("WordPiece")))
        return load_word_piece(v, model, err);
    if (mr_str_equal(type, MR_STR("Unigram")))
        return load_unigram(v, arena, model, err);
    if (mr_str_equal(type, MR_STR("BPE")))
        return bpe_load(v, arena, model, err);
    return refuse_tokenizer_part("model", type, err);
}

void vocabulary_clear(vocabulary *v)
{
    g_clear_pointer(&v->ids, g_hash_table_unref);
    g_clear_pointer(&v->merges, g_hash_table_unref);
}
