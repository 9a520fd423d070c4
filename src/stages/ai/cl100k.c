/* A pattern splits text into pieces; within each, the adjacent pair of lowest rank merges first. */
#include "stages/ai/cl100k.h"

#include <glib.h>
#include <xxhash.h>

#include "millrace/regex.h"
#include "millrace/text.h"

#define PIECE_PATTERN                                                                              \
    "(?U)'(?i:[sdmt]|ll|ve|re)|[^\\r\\n\\p{L}\\p{N}]?+\\p{L}++|\\p{N}{1,3}+"                       \
    "| ?[^\\s\\p{L}\\p{N}]++[\\r\\n]*+|\\s++\\z|\\s*[\\r\\n]|\\s+(?!\\S)|\\s"

typedef struct {
    mr_str bytes; /* First, so that a token is its own key. */
    uint32_t rank;
} token;

struct mr_cl100k {
    mr_arena *arena;
    GHashTable *tokens;
    size_t longest;
    mr_regex *pieces;
};

/* A part of a piece, kept at the offset of its first byte. `end` is 0 once it has been merged away.
 */
typedef struct {
    uint32_t previous;
    uint32_t end;
} part;

typedef struct {
    uint32_t rank;
    uint32_t start;
    uint32_t end;
} merge;

typedef struct {
    const mr_cl100k *tokenizer;
    mr_str piece;
    part *parts;
    merge *heap; /* Rescanning after each merge would be quadratic in a long run of letters. */
    size_t count;
} merger;

static guint hash_bytes(const void *key)
{
    return (guint)XXH3_64bits(((const mr_str *)key)->ptr, ((const mr_str *)key)->len);
}

static gboolean bytes_are_equal(const void *a, const void *b)
{
    return mr_str_equal(*(const mr_str *)a, *(const mr_str *)b);
}

static bool add_token(mr_cl100k *tokenizer, mr_str line)
{
    const char *space = memchr(line.ptr, ' ', line.len);
    token *added = mr_arena_zero(tokenizer->arena, sizeof *added);
    if (!space ||
        !mr_base64_decode(tokenizer->arena, mr_str_between(line.ptr, space), &added->bytes))
        return false;
    for (const char *p = space + 1; p < line.ptr + line.len; p++) {
        if (!g_ascii_isdigit(*p) || added->rank > UINT32_MAX / 20)
            return false;
        added->rank = added->rank * 10 + (uint32_t)(*p - '0');
    }
    tokenizer->longest = MAX(tokenizer->longest, added->bytes.len);
    g_hash_table_add(tokenizer->tokens, added);
    return true;
}

static mr_status add_tokens(mr_cl100k *tokenizer, mr_str ranks, mr_error *err)
{
    const char *end = ranks.ptr + ranks.len;
    size_t number = 1;
    for (const char *p = ranks.ptr; p < end; number++) {
        const char *line_end = memchr(p, '\n', (size_t)(end - p));
        mr_str line = mr_text_trim(mr_str_between(p, line_end ? line_end : end));
        if (line.len && !add_token(tokenizer, line))
            return mr_fail(err, MR_ERR_CONFIG,
                           "line %zu is not a token in base64, a space and a rank", number);
        p = line_end ? line_end + 1 : end;
    }
    return tokenizer->longest ? MR_OK : mr_fail(err, MR_ERR_CONFIG, "it holds no tokens");
}

mr_status mr_cl100k_new(mr_str ranks, mr_cl100k **made, mr_error *err)
{
    mr_cl100k *tokenizer = g_new(mr_cl100k, 1);
    *tokenizer = (mr_cl100k){mr_arena_new(), g_hash_table_new(hash_bytes, bytes_are_equal)};
    if (add_tokens(tokenizer, ranks, err) != MR_OK ||
        mr_regex_compile(MR_STR(PIECE_PATTERN), 0, &tokenizer->pieces, err) != MR_OK) {
        mr_cl100k_free(tokenizer);
        return err->status;
    }
    *made = tokenizer;
    return MR_OK;
}

void mr_cl100k_free(void *object)
{
    mr_cl100k *tokenizer = object;
    if (!tokenizer)
        return;
    if (tokenizer->pieces)
        mr_regex_free(tokenizer->pieces);
    g_hash_table_unref(tokenizer->tokens);
    mr_arena_free(tokenizer->arena);
    g_free(tokenizer);
}

static bool comes_before(merge a, merge b)
{
    return a.rank != b.rank ? a.rank < b.rank : a.start < b.start;
}

/* Queues the merge of the part at `start` with the next, if together they are a token. */
static void offer(merger *m, uint32_t start)
{
    uint32_t middle = m->parts[start].end;
    if (middle == m->piece.len)
        return;
    mr_str joined = {m->piece.ptr + start, m->parts[middle].end - start};
    const token *found = g_hash_table_lookup(m->tokenizer->tokens, &joined);
    if (!found)
        return;
    merge added = {found->rank, start, m->parts[middle].end};
    size_t at = m->count++;
    for (; at && comes_before(added, m->heap[(at - 1) / 2]); at = (at - 1) / 2)
        m->heap[at] = m->heap[(at - 1) / 2];
    m->heap[at] = added;
}

static merge take_first(merger *m)
{
    merge first = m->heap[0];
    merge last = m->heap[--m->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < m->count; at = child) {
        child += child + 1 < m->count && comes_before(m->heap[child + 1], m->heap[child]);
        if (!comes_before(m->heap[child], last))
            break;
        m->heap[at] = m->heap[child];
    }
    m->heap[at] = last;
    return first;
}

static void merge_parts(merger *m)
{
    for (uint32_t i = 0; i < m->piece.len; i++)
        m->parts[i] = (part){i - 1, i + 1};
    for (uint32_t i = 0; i < m->piece.len; i++)
        offer(m, i);
    while (m->count) {
        merge next = take_first(m);
        uint32_t middle = m->parts[next.start].end;
        if (!middle || middle == m->piece.len || m->parts[middle].end != next.end)
            continue;
        m->parts[middle].end = 0;
        m->parts[next.start].end = next.end;
        if (next.end < m->piece.len)
            m->parts[next.end].previous = next.start;
        offer(m, next.start);
        if (next.start)
            offer(m, m->parts[next.start].previous);
    }
}

/* Adds the piece's tokens to `*tokens` until that is `limit`, and returns how many bytes they
 * cover. */
static size_t take_tokens(const mr_cl100k *tokenizer, mr_str piece, size_t limit, size_t *tokens,
                          mr_arena *scratch)
{
    if (g_hash_table_contains(tokenizer->tokens, &piece)) {
        ++*tokens;
        return piece.len;
    }
    mr_arena_reset(scratch);
    merger m = {tokenizer, piece, mr_arena_alloc(scratch, piece.len * sizeof(part)),
                mr_arena_alloc(scratch, 2 * piece.len * sizeof(merge))};
    merge_parts(&m);
    size_t taken = 0;
    for (; taken < piece.len && *tokens < limit; ++*tokens)
        taken = m.parts[taken].end;
    return taken;
}

static mr_str whole_characters(mr_str text, size_t bytes)
{
    return (mr_str){text.ptr, mr_utf8_valid_prefix((mr_str){text.ptr, MIN(bytes, text.len)})};
}

static mr_status cut_once(const mr_cl100k *tokenizer, size_t limit, mr_str *text, size_t *tokens,
                          mr_error *err)
{
    mr_matcher *matcher = mr_matcher_new(tokenizer->pieces);
    mr_arena *scratch = mr_arena_new();
    mr_matcher_reset(matcher, *text);
    mr_status status = MR_OK;
    size_t taken = 0;
    *tokens = 0;
    for (bool found;
         *tokens < limit && (status = mr_matcher_find(matcher, &found, err)) == MR_OK && found;)
        taken += take_tokens(tokenizer, mr_matcher_group(matcher, 0), limit, tokens, scratch);
    *text = whole_characters(*text, taken);
    mr_arena_free(scratch);
    mr_matcher_free(matcher);
    return status;
}

mr_status mr_cl100k_cut(const mr_cl100k *tokenizer, size_t limit, mr_str *text, size_t *tokens,
                        mr_error *err)
{
    *text = whole_characters(*text, MIN(limit * tokenizer->longest, (size_t)INT32_MAX));
    /* What is left can split into other tokens than it did as part of the whole. */
    for (size_t before = 0; before != text->len;) {
        before = text->len;
        MR_TRY(cut_once(tokenizer, limit, text, tokens, err));
    }
    return MR_OK;
}
