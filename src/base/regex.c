/* Compiling regular expressions with PCRE2, and searching with them in bounded time. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "base/clock.h"
#include "base/regex_syntax.h"
#include "millrace/simd.h"
#include "millrace/text.h"

/*
 * PCRE2 limits the steps taken from each starting position, but not their sum. So a search goes in
 * calls that are each cheap: a call covers a window of starting positions under a low step limit,
 * and reaching that limit doubles it and halves the window. Between calls a clock can end the
 * search. A short, ordinary text takes one call and never reads the clock.
 */
enum {
    FIRST_STEP_LIMIT = 4096,
    MIN_WINDOW =
        256, /* If each start reads the whole text, a call takes a part of the time allowed. */
    SHORT_TEXT = 1 << 13,
    WINDOW_WORK =
        SHORT_TEXT * SHORT_TEXT, /* Work is starting positions times the length of the text. */
    WORK_BETWEEN_CLOCKS = 1 << 28,
    BASE_NANOSECONDS = 500000000,
    NANOSECONDS_PER_BYTE = 1000,
    BASE_STACK = 1 << 20,
    STACK_PER_BYTE = 128,
    MAX_FIRST_RANGES = 3,
};

typedef struct {
    mr_lanes low, span; /* The same in every lane. */
} byte_range;

struct mr_regex {
    mr_translation translation;
    pcre2_code *code;
    __typeof__(&pcre2_match) match;
    uint32_t group_count;
    bool anchored; /* Only the first starting position can match. */
    /* The bytes that a match can start with, when a few ranges hold them. */
    byte_range first_ranges[MAX_FIRST_RANGES];
    size_t first_range_count;
};

struct mr_matcher {
    const mr_regex *regex;
    pcre2_match_data *data;
    pcre2_match_context *context;
    size_t *offsets;
    mr_buf pieces;
    mr_str text;
    size_t from; /* Where the next search starts; past the end when there is none. */
    size_t marks[MR_REGEX_MARKS];
    size_t window;
    uint32_t step_limit;
    uint64_t work;
    int64_t deadline; /* 0 until the clock is first read. */
    int64_t tick;     /* When it last was, by the coarse clock. */
};

/* PCRE2 looks for one of a set of first bytes a byte at a time; we can take a block at a time. */
static void note_first_bytes(mr_regex *regex)
{
    const uint8_t *bitmap = NULL;
    pcre2_pattern_info(regex->code, PCRE2_INFO_FIRSTBITMAP, (void *)&bitmap);
    if (!bitmap || regex->anchored)
        return;
    size_t count = 0;
    for (int byte = 0, previous = -2; byte < 256; byte++) {
        if (!(bitmap[byte / 8] >> byte % 8 & 1) || (byte & 0xC0) == 0x80)
            continue;
        if (byte == previous + 1)
            regex->first_ranges[count - 1].span += 1;
        else if (count == MAX_FIRST_RANGES)
            return;
        else
            regex->first_ranges[count++] = (byte_range){(mr_lanes){0} + (uint8_t)byte};
        previous = byte;
    }
    regex->first_range_count = count;
}

static mr_status compile_translation(mr_regex *regex, mr_error *err)
{
    const mr_translation *translation = &regex->translation;
    uint32_t options = PCRE2_UTF | PCRE2_DOTALL | PCRE2_USE_OFFSET_LIMIT;
    if (translation->has_callouts) /* These optimisations assume that a callout cannot fail. */
        options |= PCRE2_NO_AUTO_POSSESS | PCRE2_NO_DOTSTAR_ANCHOR;
    int code;
    size_t offset;
    regex->code = pcre2_compile((PCRE2_SPTR)translation->pcre->str, translation->pcre->len, options,
                                &code, &offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(code, reason, sizeof reason);
        return mr_fail(err, MR_ERR_CONFIG, "%s", (const char *)reason);
    }
    /* Some systems forbid generated code. */
    bool jit = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    regex->match = jit ? pcre2_jit_match : pcre2_match;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &options);
    regex->anchored = options & PCRE2_ANCHORED;
    note_first_bytes(regex);
    return MR_OK;
}

mr_status mr_regex_compile(mr_str pattern, unsigned flags, mr_regex **regex, mr_error *err)
{
    *regex = g_new0(mr_regex, 1);
    if (mr_regex_translate(pattern, flags, &(*regex)->translation, err) == MR_OK &&
        compile_translation(*regex, err) == MR_OK)
        return MR_OK;
    mr_regex_free(g_steal_pointer(regex));
    return mr_error_prefix(err, "invalid regular expression '%s'", mr_text_excerpt(pattern).text);
}

void mr_regex_free(void *regex)
{
    mr_regex *compiled = regex;
    if (!compiled)
        return;
    pcre2_code_free(compiled->code);
    mr_translation_clear(&compiled->translation);
    g_free(compiled);
}

size_t mr_regex_group_count(const mr_regex *regex)
{
    return regex->group_count;
}

size_t mr_regex_group_named(const mr_regex *regex, const char *name)
{
    int group = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
    return group > 0 ? (size_t)group : 0;
}

static int use_mark(pcre2_callout_block *callout, void *marks)
{
    size_t *mark = (size_t *)marks + callout->callout_number / 2;
    if (callout->callout_number % 2 == 0)
        *mark = callout->current_position;
    return *mark != callout->current_position;
}

mr_matcher *mr_matcher_new(const mr_regex *regex)
{
    mr_matcher *matcher = g_new0(mr_matcher, 1);
    matcher->regex = regex;
    matcher->data = pcre2_match_data_create_from_pattern(regex->code, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->context)
        g_error("out of memory");
    matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
    pcre2_set_callout(matcher->context, use_mark, matcher->marks);
    return matcher;
}

void mr_matcher_free(mr_matcher *matcher)
{
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    mr_buf_free(&matcher->pieces);
    g_free(matcher);
}

void mr_matcher_reset(mr_matcher *matcher, mr_str text)
{
    matcher->text = text.ptr ? text : MR_STR("");
    matcher->from = 0;
    matcher->marks[0] = 0;
    matcher->window = text.len < SHORT_TEXT ? SHORT_TEXT : MAX(WINDOW_WORK / text.len, MIN_WINDOW);
    matcher->step_limit = FIRST_STEP_LIMIT;
    matcher->work = 0;
    matcher->deadline = 0;
}

static int64_t read_clock(clockid_t id)
{
    struct timespec clock;
    clock_gettime(id, &clock);
    return clock.tv_sec * MR_SECOND + clock.tv_nsec;
}

/* Processor time, so that a busy machine fails no document. That takes a system call, so it is read
   only once in a tick of the cheapest clock. */
static MR_NOINLINE bool is_out_of_time(mr_matcher *matcher)
{
    matcher->work = 0;
    int64_t tick = read_clock(CLOCK_MONOTONIC_COARSE);
    if (tick == matcher->tick)
        return false;
    matcher->tick = tick;
    int64_t now = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (!matcher->deadline)
        matcher->deadline =
            now + BASE_NANOSECONDS + (int64_t)matcher->text.len * NANOSECONDS_PER_BYTE;
    return now > matcher->deadline;
}

static int call_pcre(mr_matcher *matcher)
{
    return matcher->regex->match(matcher->regex->code, (PCRE2_SPTR)matcher->text.ptr,
                                 matcher->text.len, matcher->from, PCRE2_NO_UTF_CHECK,
                                 matcher->data, matcher->context);
}

/* A repeated group takes stack for each repetition. Only the part that is used becomes memory. */
static MR_NOINLINE int call_pcre_with_large_stack(mr_matcher *matcher)
{
    pcre2_jit_stack *stack =
        pcre2_jit_stack_create(BASE_STACK, BASE_STACK + matcher->text.len * STACK_PER_BYTE, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, stack);
    int result = call_pcre(matcher);
    pcre2_jit_stack_assign(matcher->context, NULL, NULL);
    pcre2_jit_stack_free(stack);
    return result;
}

/* The first character boundary after `offset`, which is past the end when `offset` is the end. */
static size_t boundary_after(mr_str text, size_t offset)
{
    do
        offset++;
    while (offset < text.len && (text.ptr[offset] & 0xC0) == 0x80);
    return offset;
}

/* Moves to the next byte that can start a match, or past the end. */
static void skip_to_first_byte(mr_matcher *matcher)
{
    const mr_regex *regex = matcher->regex;
    mr_str text = matcher->text;
    for (size_t at = matcher->from; at < text.len; at += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(text.ptr + at, text.ptr + text.len);
        uint32_t mask = 0;
        size_t i = 0;
        do {
            byte_range range = regex->first_ranges[i];
            mask |= MR_BLOCK_WHERE(block, bytes, bytes - range.low <= range.span);
        } while (++i < regex->first_range_count);
        if (mask) {
            matcher->from = at + mr_mask_first(mask);
            return;
        }
    }
    matcher->from = text.len + 1;
}

/* Tries one window of starting positions, and moves past those that are done with. */
static int search_window(mr_matcher *matcher)
{
    mr_str text = matcher->text;
    size_t last = matcher->regex->anchored ? text.len : matcher->from + matcher->window - 1;
    last = MIN(last, text.len);
    pcre2_set_offset_limit(matcher->context, last);
    pcre2_set_match_limit(matcher->context, matcher->step_limit);
    int result = call_pcre(matcher);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = call_pcre_with_large_stack(matcher);

    size_t tried = (result > 0 ? matcher->offsets[0] : last) - matcher->from + 1;
    matcher->work += tried * MAX(text.len, matcher->step_limit);
    if (result == PCRE2_ERROR_NOMATCH) {
        matcher->from = boundary_after(text, last);
    } else if (result == PCRE2_ERROR_MATCHLIMIT && matcher->step_limit <= UINT32_MAX / 2) {
        matcher->step_limit *= 2;
        matcher->window = (MIN(matcher->window, text.len + 1) + 1) / 2;
        matcher->work = WORK_BETWEEN_CLOCKS;
        return PCRE2_ERROR_NOMATCH;
    }
    return result;
}

static MR_NOINLINE mr_status search(mr_matcher *matcher, bool *found, mr_error *err)
{
    int result = PCRE2_ERROR_NOMATCH;
    while (result == PCRE2_ERROR_NOMATCH) {
        if (matcher->regex->first_range_count)
            skip_to_first_byte(matcher);
        if (matcher->from > matcher->text.len)
            return MR_OK;
        bool expired = matcher->work >= WORK_BETWEEN_CLOCKS && is_out_of_time(matcher);
        result = expired ? PCRE2_ERROR_MATCHLIMIT : search_window(matcher);
    }
    if (result < 0)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the regular expression backtracks too much on a text of %zu bytes",
                       matcher->text.len);
    *found = true;
    return MR_OK;
}

static bool search_literal(mr_matcher *matcher, const GString *literal)
{
    const char *start = matcher->text.ptr + matcher->from;
    size_t left = matcher->text.len - matcher->from;
    const char *match = literal->len == 1 ? memchr(start, literal->str[0], left)
                                          : memmem(start, left, literal->str, literal->len);
    if (!match)
        return false;
    matcher->offsets[0] = (size_t)(match - matcher->text.ptr);
    matcher->offsets[1] = matcher->offsets[0] + literal->len;
    return true;
}

static MR_ALWAYS_INLINE mr_status find(mr_matcher *matcher, bool *found, mr_error *err)
{
    const GString *literal = matcher->regex->translation.literal;
    *found = false;
    if (literal)
        *found = search_literal(matcher, literal);
    else
        MR_TRY(search(matcher, found, err));
    if (*found) {
        size_t end = matcher->offsets[1];
        matcher->marks[0] = end;
        matcher->from = end > matcher->offsets[0] ? end : boundary_after(matcher->text, end);
    }
    return MR_OK;
}

mr_status mr_matcher_find(mr_matcher *matcher, bool *found, mr_error *err)
{
    return find(matcher, found, err);
}

mr_str mr_matcher_group(const mr_matcher *matcher, size_t group)
{
    const size_t *offsets = matcher->offsets + 2 * group;
    if (offsets[0] == PCRE2_UNSET)
        return MR_STR_NONE;
    return (mr_str){matcher->text.ptr + offsets[0], offsets[1] - offsets[0]};
}

static void add_piece(mr_matcher *matcher, size_t start, size_t end)
{
    mr_str piece = {matcher->text.ptr + start, end - start};
    mr_buf_append(&matcher->pieces, (mr_str){(const char *)&piece, sizeof piece});
}

mr_status mr_matcher_split(mr_matcher *matcher, mr_str text, mr_str_list *pieces, mr_error *err)
{
    mr_matcher_reset(matcher, text);
    matcher->pieces.len = 0;
    size_t start = 0;
    for (;;) {
        bool found;
        MR_TRY(find(matcher, &found, err));
        if (!found)
            break;
        if (matcher->offsets[1] > 0) /* An empty match at the very start cuts nothing off. */
            add_piece(matcher, start, matcher->offsets[0]);
        start = matcher->offsets[1];
    }
    add_piece(matcher, start, text.len);

    *pieces = (mr_str_list){(void *)matcher->pieces.data, matcher->pieces.len / sizeof(mr_str)};
    while (start > 0 && pieces->count > 0 && pieces->items[pieces->count - 1].len == 0)
        pieces->count--;
    return MR_OK;
}

mr_status mr_regex_test(const mr_regex *regex, mr_str text, bool *found, mr_error *err)
{
    g_autofree char *repaired = NULL;
    if (mr_utf8_valid_prefix(text) < text.len) {
        repaired = g_utf8_make_valid(text.ptr, (gssize)text.len);
        text = mr_str_from(repaired);
    }
    mr_matcher *matcher = mr_matcher_new(regex);
    mr_matcher_reset(matcher, text);
    mr_status status = mr_matcher_find(matcher, found, err);
    mr_matcher_free(matcher);
    return status;
}
