/* Byte-pair encoding: a word starts as characters, and the best-ranked neighbours merge in turn. */
#include "parts.h"

typedef struct {
    int32_t left, right, merged;
    size_t rank;
} merge;

typedef struct symbol {
    int32_t id; /* NO_TOKEN once it has merged into the one before. */
    span origin;
    struct symbol *previous, *next;
} symbol;

typedef struct {
    symbol *left;
    const merge *rule;
} candidate;

static guint hash_merge(gconstpointer key)
{
    const merge *m = key;
    return (guint)m->left * 0x9E3779B1U + (guint)m->right;
}

static gboolean merges_equal(gconstpointer a, gconstpointer b)
{
    const merge *x = a, *y = b;
    return x->left == y->left && x->right == y->right;
}

static int compare_candidates(gconstpointer a, gconstpointer b, gpointer unused)
{
    const candidate *x = a, *y = b;
    if (x->rule->rank != y->rule->rank)
        return x->rule->rank < y->rule->rank ? -1 : 1;
    return (x->left > y->left) - (x->left < y->left);
}

static const merge *merge_after(const vocabulary *v, const symbol *left)
{
    if (!left || !left->next || left->id == NO_TOKEN)
        return NULL;
    return g_hash_table_lookup(v->merges, &(merge){left->id, left->next->id});
}

static void consider(const vocabulary *v, mr_arena *arena, GSequence *queue, symbol *left)
{
    const merge *rule = merge_after(v, left);
    if (!rule)
        return;
    candidate *added = mr_arena_alloc(arena, sizeof *added);
    *added = (candidate){left, rule};
    g_sequence_insert_sorted(queue, added, compare_candidates, NULL);
}

static symbol *characters_of(const vocabulary *v, mr_arena *arena, piece word)
{
    symbol *symbols = mr_arena_alloc(arena, word.text.len * sizeof *symbols);
    size_t count = 0;
    for (size_t start = 0, end = 0; start < word.text.len; start = end) {
        piece_next(word, &end);
        int32_t id = vocabulary_find(v, piece_slice(word, start, end).text);
        if (id == NO_TOKEN && v->unknown == NO_TOKEN)
            continue;
        symbols[count] = (symbol){id == NO_TOKEN ? v->unknown : id, word.origins[start]};
        if (count) {
            symbols[count].previous = &symbols[count - 1];
            symbols[count - 1].next = &symbols[count];
        }
        count++;
    }
    return count ? symbols : NULL;
}

static void merge_all(const vocabulary *v, mr_arena *arena, symbol *first)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (symbol *s = first; s; s = s->next)
        consider(v, arena, queue, s);
    while (!g_sequence_is_empty(queue)) {
        GSequenceIter *head = g_sequence_get_begin_iter(queue);
        const candidate *best = g_sequence_get(head);
        g_sequence_remove(head);
        symbol *left = best->left, *right = left->next;
        const merge *rule = merge_after(v, left);
        if (!rule || rule != best->rule)
            continue; /* One of the two has since merged with another. */
        left->id = rule->merged;
        left->origin.end = right->origin.end;
        left->next = right->next;
        if (left->next)
            left->next->previous = left;
        right->id = NO_TOKEN;
        consider(v, arena, queue, left->previous);
        consider(v, arena, queue, left);
    }
}

static void encode(const vocabulary *v, mr_arena *arena, piece word, token_list *out)
{
    int32_t whole = v->ignores_merges ? vocabulary_find(v, word.text) : NO_TOKEN;
    if (whole != NO_TOKEN) {
        token_list_add(arena, out, whole, piece_origin(word, 0, word.text.len));
        return;
    }
    symbol *first = characters_of(v, arena, word);
    merge_all(v, arena, first);
    for (const symbol *s = first; s; s = s->next)
        token_list_add(arena, out, s->id, s->origin);
}

/* A rule is "left right" or ["left", "right"]. */
static merge read_merge(const vocabulary *v, mr_arena *arena, const mr_value *rule, size_t rank)
{
    mr_str left = text_of(rule), right = MR_STR("");
    const char *space = memchr(left.ptr, ' ', left.len);
    if (space) {
        right = mr_str_between(space + 1, left.ptr + left.len);
        left = mr_str_between(left.ptr, space);
    } else if (mr_value_count(rule) == 2) {
        left = text_of(mr_value_at(rule, 0));
        right = text_of(mr_value_at(rule, 1));
    }
    return (merge){vocabulary_find(v, left), vocabulary_find(v, right),
                   vocabulary_find(v, mr_arena_concat(arena, left, right)), rank};
}

mr_status bpe_load(vocabulary *v, mr_arena *arena, const mr_value *model, mr_error *err)
{
    static const char *const unsupported[] = {"continuing_subword_prefix", "end_of_word_suffix",
                                              "fuse_unk"};
    for (size_t i = 0; i < MR_COUNT(unsupported); i++) {
        if (setting_text(model, unsupported[i]).len || setting_bool(model, unsupported[i], false))
            return refuse_tokenizer_part("BPE setting", mr_str_from(unsupported[i]), err);
    }
    v->encode = encode;
    v->unknown = vocabulary_find(v, setting_text(model, "unk_token"));
    v->ignores_merges = setting_bool(model, "ignore_merges", false);
    v->merges = g_hash_table_new(hash_merge, merges_equal);
    const mr_value *rules = setting(model, "merges");
    for (size_t rank = 0; rank < mr_value_count(rules); rank++) {
        merge *added = mr_arena_alloc(arena, sizeof *added);
        *added = read_merge(v, arena, mr_value_at(rules, rank), rank);
        if (added->left == NO_TOKEN || added->right == NO_TOKEN || added->merged == NO_TOKEN)
            return mr_fail(err, MR_ERR_CONFIG, "merge %zu is not in the tokenizer's vocabulary",
                           rank);
        g_hash_table_add(v->merges, added);
    }
    return MR_OK;
}
