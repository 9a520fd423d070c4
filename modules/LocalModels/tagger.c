/* A word takes the tag of its first token, and neighbouring words with one label are an entity. */
#include "tagger.h"

#include <glib.h>
#include <math.h>
#include <unicode/uchar.h>

#include "settings.h"

static tag parse_tag(mr_str name)
{
    if (mr_str_equal(name, MR_STR("O")))
        return (tag){0};
    if (name.len < 3 || name.ptr[1] != '-' || !strchr("BIESLU", name.ptr[0]))
        return (tag){name};
    return (tag){
        {name.ptr + 2, name.len - 2}, strchr("BSU", name.ptr[0]), strchr("ELSU", name.ptr[0])};
}

mr_status tagger_open(tagger *t, const model_source *source, mr_run *run, mr_error *err)
{
    model *m = &t->model;
    MR_TRY(model_open(m, source, GIVES_LABELS, run, err));
    const mr_value *names = setting(m->config, "id2label");
    tag *tags = mr_arena_alloc(m->arena, m->width * sizeof *tags);
    for (size_t i = 0; i < m->width; i++) {
        mr_str name = setting_text(names, mr_arena_printf(m->arena, "%zu", i).ptr);
        if (!name.len)
            return mr_fail(err, MR_ERR_CONFIG,
                           "config.json has no label for its output %zu, so it does not classify "
                           "tokens",
                           i);
        tags[i] = parse_tag(name);
    }
    t->tags = tags;
    return MR_OK;
}

typedef struct {
    const tag *tag;
    float score;
} verdict;

static verdict judge(const tagger *t, const float *logits)
{
    size_t best = 0;
    for (size_t i = 1; i < t->model.width; i++)
        best = logits[i] > logits[best] ? i : best;
    float sum = 0;
    for (size_t i = 0; i < t->model.width; i++)
        sum += expf(logits[i] - logits[best]);
    return (verdict){&t->tags[best], 1 / sum};
}

/* Judges the window's tokens from `first` on. */
static mr_status judge_window(const tagger *t, const token_list *window, size_t first,
                              verdict *verdicts, mr_error *err)
{
    mr_arena *scratch = mr_arena_new();
    size_t before = tokenizer_frame(t->model.tokenizer)->before.count;
    onnx_batch batch;
    mr_status status = model_run(&t->model, &window, 1, scratch, &batch, err);
    for (size_t i = first; status == MR_OK && i < window->count; i++)
        verdicts[i] = judge(t, batch.values + (before + i) * batch.width);
    mr_arena_free(scratch);
    return status;
}

/* Windows overlap by a quarter, and each token is judged in the one where it has more context. */
static mr_status judge_all(const tagger *t, const token_list *tokens, const mr_run *run,
                           verdict *verdicts, mr_error *err)
{
    size_t size = t->model.text_tokens, overlap = size / 4;
    for (size_t start = 0;; start += size - overlap) {
        if (mr_run_is_aborted(run))
            return mr_stopped(err);
        const token_list window = {tokens->items + start, MIN(size, tokens->count - start)};
        MR_TRY(judge_window(t, &window, start ? overlap / 2 : 0, verdicts + start, err));
        if (start + size >= tokens->count)
            return MR_OK;
    }
}

/* A letter, digit or mark of a script that puts spaces between words. */
static bool joins_words(const char *at)
{
    UChar32 c = (UChar32)g_utf8_get_char(at);
    int breaks = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
    return U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK | U_GC_M_MASK) &&
           breaks != U_LB_IDEOGRAPHIC && breaks != U_LB_COMPLEX_CONTEXT;
}

static mr_str without_spaces(const char *start, const char *end)
{
    while (start < end && u_isUWhiteSpace((UChar32)g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    return mr_str_between(start, end);
}

/* SentencePiece splits at spaces alone, which would make one word of "Paris," or of 東京に行く. */
static bool continues_word(const tagger *t, mr_str text, const token *next)
{
    if (next->starts_word)
        return false;
    const char *at = text.ptr + next->origin.start;
    return tokenizer_is_word_piece(t->model.tokenizer) ||
           next->origin.start < next[-1].origin.end ||
           (joins_words(at) && joins_words(g_utf8_prev_char(at)));
}

static size_t group(const tagger *t, mr_str text, const token_list *tokens, const verdict *verdicts,
                    entity *found)
{
    size_t count = 0, words = 0;
    const tag *previous = NULL;
    for (size_t first = 0, next; first < tokens->count; first = next) {
        next = first + 1;
        while (next < tokens->count && continues_word(t, text, &tokens->items[next]))
            next++;
        mr_str word = without_spaces(text.ptr + tokens->items[first].origin.start,
                                     text.ptr + tokens->items[next - 1].origin.end);
        const tag *current = verdicts[first].tag;
        if (!word.len)
            continue;
        if (current->label.ptr) {
            if (!count || !previous || previous->ends || current->begins ||
                !mr_str_equal(previous->label, current->label)) {
                found[count++] = (entity){word, current->label};
                words = 0;
            }
            entity *last = &found[count - 1];
            last->text = mr_str_between(last->text.ptr, word.ptr + word.len);
            last->score += (verdicts[first].score - last->score) / (float)++words;
        }
        previous = current;
    }
    return count;
}

mr_status tagger_find(const tagger *t, mr_str text, const mr_run *run, mr_arena *arena,
                      entity **found, size_t *count, mr_error *err)
{
    token_list tokens;
    *count = 0;
    MR_TRY(tokenize(t->model.tokenizer, arena, text, &tokens, err));
    if (!tokens.count)
        return MR_OK;
    verdict *verdicts = mr_arena_alloc(arena, tokens.count * sizeof *verdicts);
    MR_TRY(judge_all(t, &tokens, run, verdicts, err));
    *found = mr_arena_alloc(arena, tokens.count * sizeof **found);
    *count = group(t, text, &tokens, verdicts, *found);
    return MR_OK;
}
