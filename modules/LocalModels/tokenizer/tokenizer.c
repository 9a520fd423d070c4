/* Putting a tokenizer together from its description, and running text through its parts. */
#include <unicode/uchar.h>

#include "millrace/text.h"
#include "parts.h"

/* A text that is one token wherever it appears, such as [MASK]. */
typedef struct {
    mr_str text;
    int32_t id;
    const mr_value *settings;
} added_token;

/* Each is looked for in the text as given, or after the normalizers. */
typedef enum {
    RAW,
    NORMALIZED
} phase;

struct tokenizer {
    mr_arena *arena;
    GArray *normalizers, *pre_tokenizers;
    GArray *added[2];
    bool starts_added[2][256];
    vocabulary model;
    token_frame frame;
};

/* Running */

static mr_status run_steps(const GArray *steps, piece in, piece_list *pieces, mr_error *err)
{
    piece_list_add(pieces, in);
    for (guint i = 0; i < steps->len; i++) {
        const step *s = &g_array_index(steps, step, i);
        piece_list next = {pieces->arena};
        for (size_t p = 0; p < pieces->count; p++)
            MR_TRY(s->apply(s, pieces->items[p], &next, err));
        *pieces = next;
    }
    return MR_OK;
}

static bool is_word_character(const char *at)
{
    return *at == '_' || u_isalnum((UChar32)g_utf8_get_char(at));
}

static const added_token *added_at(const tokenizer *t, phase when, mr_str text, size_t at)
{
    if (!t->starts_added[when][(uint8_t)text.ptr[at]])
        return NULL;
    const added_token *longest = NULL;
    for (guint i = 0; i < t->added[when]->len; i++) {
        const added_token *a = &g_array_index(t->added[when], added_token, i);
        if (mr_str_starts_with((mr_str){text.ptr + at, text.len - at}, a->text) &&
            (!longest || a->text.len > longest->text.len))
            longest = a;
    }
    if (!longest || !setting_bool(longest->settings, "single_word", false))
        return longest;
    size_t end = at + longest->text.len;
    bool is_joined = (at && is_word_character(g_utf8_prev_char(text.ptr + at))) ||
                     (end < text.len && is_word_character(text.ptr + end));
    return is_joined ? NULL : longest;
}

typedef struct {
    const tokenizer *t;
    mr_arena *arena;
    token_list *out;
    mr_error *err;
} encoding;

static void mark_word(token_list *out, size_t first)
{
    if (first < out->count)
        out->items[first].starts_word = true;
}

/* Takes the added tokens out of a piece, and passes what lies between them to `encode_rest`. */
static mr_status encode_around_added(const encoding *e, phase when, piece in,
                                     mr_status (*encode_rest)(const encoding *, piece))
{
    size_t done = 0;
    for (size_t at = 0; at < in.text.len; at = MAX(at + 1, done)) {
        const added_token *added = added_at(e->t, when, in.text, at);
        if (!added)
            continue;
        size_t start = at, end = at + added->text.len;
        if (setting_bool(added->settings, "lstrip", false))
            start = piece_skip_space_back(in, start, done);
        if (setting_bool(added->settings, "rstrip", false))
            end = piece_skip_space(in, end);
        MR_TRY(encode_rest(e, piece_slice(in, done, start)));
        token_list_add(e->arena, e->out, added->id, piece_origin(in, start, end));
        mark_word(e->out, e->out->count - 1);
        done = end;
    }
    return encode_rest(e, piece_slice(in, done, in.text.len));
}

static mr_status encode_normalized(const encoding *e, piece in)
{
    piece_list words = {e->arena};
    MR_TRY(run_steps(e->t->pre_tokenizers, in, &words, e->err));
    for (size_t i = 0; i < words.count; i++) {
        size_t first = e->out->count;
        e->t->model.encode(&e->t->model, e->arena, words.items[i], e->out);
        mark_word(e->out, first);
    }
    return MR_OK;
}

static mr_status encode_raw(const encoding *e, piece in)
{
    piece_list normal = {e->arena};
    MR_TRY(run_steps(e->t->normalizers, in, &normal, e->err));
    return normal.count ? encode_around_added(e, NORMALIZED, normal.items[0], encode_normalized)
                        : MR_OK;
}

mr_status tokenize(const tokenizer *t, mr_arena *arena, mr_str text, token_list *tokens,
                   mr_error *err)
{
    enum {
        MAX_MEBIBYTES = 16
    }; /* The work takes up to a hundred times the text's size. */
    *tokens = (token_list){0};
    if (text.len > (size_t)MAX_MEBIBYTES << 20)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the text is longer than %d MiB; split it first, with ChunkText",
                       MAX_MEBIBYTES);
    return encode_around_added(&(encoding){t, arena, tokens, err}, RAW, piece_of_text(arena, text),
                               encode_raw);
}

mr_status tokenize_start(const tokenizer *t, mr_arena *arena, mr_str text, size_t limit,
                         token_list *tokens, bool *was_cut, mr_error *err)
{
    /* A cut in the text changes no token that lies this many bytes before it. */
    enum {
        MARGIN = 1024,
        USUAL_TOKEN_BYTES = 6
    };
    for (size_t size = limit * USUAL_TOKEN_BYTES + MARGIN;; size *= 2) {
        mr_str start = {text.ptr, MIN(size, text.len)};
        start.len = mr_utf8_valid_prefix(start);
        MR_TRY(tokenize(t, arena, start, tokens, err));
        *was_cut = tokens->count > limit;
        if (size >= text.len || (*was_cut && tokens->items[limit].origin.end + MARGIN <= size))
            break;
    }
    tokens->count = MIN(tokens->count, limit);
    return MR_OK;
}

const token_frame *tokenizer_frame(const tokenizer *t)
{
    return &t->frame;
}

bool tokenizer_is_word_piece(const tokenizer *t)
{
    return t->model.continuation.ptr;
}

/* Loading */

mr_status refuse_tokenizer_part(const char *part, mr_str name, mr_error *err)
{
    return mr_fail(err, MR_ERR_CONFIG, "the tokenizer's %s '%s' is not supported", part,
                   mr_text_excerpt(name).text);
}

typedef struct {
    const char *name;
    const char *sequence_key;
    const step_kind *kinds;
} step_family;

static mr_status load_steps(tokenizer *t, const step_family *family, const mr_value *settings,
                            GArray *steps, mr_error *err)
{
    if (!settings)
        return MR_OK;
    if (setting_is(settings, "type", "Sequence")) {
        const mr_value *list = setting(settings, family->sequence_key);
        for (size_t i = 0; i < mr_value_count(list); i++)
            MR_TRY(load_steps(t, family, mr_value_at(list, i), steps, err));
        return MR_OK;
    }
    for (const step_kind *kind = family->kinds; kind->type; kind++) {
        if (!setting_is(settings, "type", kind->type))
            continue;
        step added = {kind->apply, settings};
        if (kind->prepare)
            MR_TRY(kind->prepare(&added, t->arena, err));
        g_array_append_val(steps, added);
        return MR_OK;
    }
    return refuse_tokenizer_part(family->name, setting_text(settings, "type"), err);
}

static mr_status load_added_token(tokenizer *t, const mr_value *settings, mr_error *err)
{
    added_token added = {setting_text(settings, "content"), (int32_t)setting_int(settings, "id", 0),
                         settings};
    phase when = setting_bool(settings, "normalized", true) ? NORMALIZED : RAW;
    if (when == NORMALIZED) {
        piece_list normal = {t->arena};
        MR_TRY(run_steps(t->normalizers, piece_of_text(t->arena, added.text), &normal, err));
        added.text = normal.count ? normal.items[0].text : MR_STR("");
    }
    if (added.text.len) {
        t->starts_added[when][(uint8_t)added.text.ptr[0]] = true;
        g_array_append_val(t->added[when], added);
    }
    return MR_OK;
}

static void add_to_frame(tokenizer *t, token_list *side, const mr_value *id)
{
    token_list_add(t->arena, side, (int32_t)mr_value_as_int(id), (span){0});
}

/* A pair is a token's text and its id, which vocab.txt leaves to be looked up. */
static void add_pair_to_frame(tokenizer *t, token_list *side, const mr_value *pair)
{
    if (mr_value_count(pair) == 1)
        token_list_add(t->arena, side, vocabulary_find(&t->model, text_of(mr_value_at(pair, 0))),
                       (span){0});
    else if (mr_value_count(pair))
        add_to_frame(t, side, mr_value_at(pair, 1));
}

static void load_template(tokenizer *t, const mr_value *settings)
{
    const mr_value *template = setting(settings, "single");
    token_list *side = &t->frame.before;
    for (size_t i = 0; i < mr_value_count(template); i++) {
        const mr_value *special = setting(mr_value_at(template, i), "SpecialToken");
        const mr_value *ids = setting(
            mr_value_member(setting(settings, "special_tokens"), setting_text(special, "id")),
            "ids");
        if (!special)
            side = &t->frame.after;
        for (size_t k = 0; k < mr_value_count(ids); k++)
            add_to_frame(t, side, mr_value_at(ids, k));
    }
}

static mr_status load_frame(tokenizer *t, const mr_value *settings, mr_error *err)
{
    if (setting_is(settings, "type", "Sequence")) {
        const mr_value *list = setting(settings, "processors");
        for (size_t i = 0; i < mr_value_count(list); i++)
            MR_TRY(load_frame(t, mr_value_at(list, i), err));
    } else if (setting_is(settings, "type", "TemplateProcessing")) {
        load_template(t, settings);
    } else if (setting_is(settings, "type", "BertProcessing") ||
               setting_is(settings, "type", "RobertaProcessing")) {
        add_pair_to_frame(t, &t->frame.before, setting(settings, "cls"));
        add_pair_to_frame(t, &t->frame.after, setting(settings, "sep"));
    } else if (settings && !setting_is(settings, "type", "ByteLevel")) {
        return refuse_tokenizer_part("post-processor", setting_text(settings, "type"), err);
    }
    return MR_OK;
}

static mr_status load_parts(tokenizer *t, const char *folder, mr_error *err)
{
    static const step_family normalizers = {"normalizer", "normalizers", normalizer_kinds};
    static const step_family splitters = {"pre-tokenizer", "pretokenizers", pre_tokenizer_kinds};
    const mr_value *json;
    MR_TRY(model_read_json(t->arena, folder, "tokenizer.json", &json, err));
    if (!json)
        MR_TRY(describe_bert_tokenizer(t->arena, folder, &json, err));
    if (!json)
        return mr_fail(err, MR_ERR_CONFIG, "there is neither tokenizer.json nor vocab.txt");
    MR_TRY(load_steps(t, &normalizers, setting(json, "normalizer"), t->normalizers, err));
    MR_TRY(load_steps(t, &splitters, setting(json, "pre_tokenizer"), t->pre_tokenizers, err));
    MR_TRY(vocabulary_load(&t->model, t->arena, setting(json, "model"), err));
    const mr_value *added = setting(json, "added_tokens");
    for (size_t i = 0; i < mr_value_count(added); i++)
        MR_TRY(load_added_token(t, mr_value_at(added, i), err));
    return load_frame(t, setting(json, "post_processor"), err);
}

static void clear_step(void *item)
{
    g_clear_pointer(&((step *)item)->pattern, mr_regex_free);
}

static GArray *new_steps(void)
{
    GArray *steps = g_array_new(false, false, sizeof(step));
    g_array_set_clear_func(steps, clear_step);
    return steps;
}

mr_status tokenizer_load(const char *folder, tokenizer **loaded, mr_error *err)
{
    tokenizer *t = g_new0(tokenizer, 1);
    t->arena = mr_arena_new();
    t->normalizers = new_steps();
    t->pre_tokenizers = new_steps();
    t->added[RAW] = g_array_new(false, false, sizeof(added_token));
    t->added[NORMALIZED] = g_array_new(false, false, sizeof(added_token));
    mr_status status = load_parts(t, folder, err);
    if (status != MR_OK)
        g_clear_pointer(&t, tokenizer_free);
    *loaded = t;
    return status;
}

void tokenizer_free(tokenizer *t)
{
    vocabulary_clear(&t->model);
    g_array_unref(t->normalizers);
    g_array_unref(t->pre_tokenizers);
    g_array_unref(t->added[RAW]);
    g_array_unref(t->added[NORMALIZED]);
    mr_arena_free(t->arena);
    g_free(t);
}
