/* String functions. Lengths and positions count code points. */
#include "formats/jsonata/library/library.h"
#include "millrace/simd.h"

size_t jn_char_count(mr_str text)
{
    size_t count = text.len;
    for (size_t at = 0; at < text.len; at += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(text.ptr + at, text.ptr + text.len);
        if (mr_block_non_ascii(block))
            count -= (size_t)__builtin_popcount(MR_BLOCK_WHERE(block, b, (b & 0xC0) == 0x80));
    }
    return count;
}

mr_str jn_char_prefix(mr_str text, size_t count)
{
    if (count >= text.len)
        return text;
    size_t bytes = 0;
    /* A character takes a byte at least, so so many bytes never overshoot. */
    while (count > 0 && bytes < text.len) {
        size_t step = MIN(count, text.len - bytes);
        count -= jn_char_count((mr_str){text.ptr + bytes, step});
        for (bytes += step; bytes < text.len && (text.ptr[bytes] & 0xC0) == 0x80;)
            bytes++;
    }
    return (mr_str){text.ptr, bytes};
}

static jn_value fn_string(jn_run *run, const jn_call *call)
{
    return jn_from_text(run, jn_stringify(run, call->args[0], jn_truth(run, call->args[1])));
}

static jn_value fn_length(jn_run *run, const jn_call *call)
{
    return jn_from_number(run, (double)jn_char_count(jn_text(run, call->args[0])));
}

static jn_value fn_substring(jn_run *run, const jn_call *call)
{
    mr_str text = jn_text(run, call->args[0]);
    int64_t start = jn_whole(call->args[1]);
    if (start < 0)
        start += (int64_t)jn_char_count(text);
    text = jn_after(text, jn_char_prefix(text, (size_t)MAX(start, 0)).len);
    if (call->args[2])
        text = jn_char_prefix(text, (size_t)MAX(jn_whole(call->args[2]), 0));
    return jn_from_text(run, text);
}

static jn_value beside(jn_run *run, const jn_call *call, bool after)
{
    mr_str text = jn_text(run, call->args[0]), mark = jn_text(run, call->args[1]);
    const char *found = call->args[1] ? memmem(text.ptr, text.len, mark.ptr, mark.len) : NULL;
    if (!found)
        return call->args[0];
    return jn_from_text(run, after ? mr_str_between(found + mark.len, text.ptr + text.len)
                                   : mr_str_between(text.ptr, found));
}

static jn_value fn_substring_before(jn_run *run, const jn_call *call)
{
    return beside(run, call, false);
}

static jn_value fn_substring_after(jn_run *run, const jn_call *call)
{
    return beside(run, call, true);
}

static jn_value fn_uppercase(jn_run *run, const jn_call *call)
{
    return jn_from_text(run, mr_text_upper(run->arena, jn_text(run, call->args[0])));
}

static jn_value fn_lowercase(jn_run *run, const jn_call *call)
{
    return jn_from_text(run, mr_text_lower(run->arena, jn_text(run, call->args[0])));
}

static jn_value fn_trim(jn_run *run, const jn_call *call)
{
    mr_str text = jn_text(run, call->args[0]);
    char *out = jn_alloc(run, text.len + 1);
    size_t length = 0;
    bool after_space = true;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool is_space = (c == ' ') | (c == '\t') | (c == '\n') | (c == '\r');
        out[length] = (char)(is_space ? ' ' : c);
        length += !(is_space & after_space);
        after_space = is_space;
    }
    return jn_from_text(run, (mr_str){out, length - (length && after_space)});
}

static jn_value fn_pad(jn_run *run, const jn_call *call)
{
    mr_str text = jn_text(run, call->args[0]), filler = jn_text(run, call->args[2]);
    int64_t width = jn_whole(call->args[1]);
    int64_t missing = ABS(width) - (int64_t)jn_char_count(text);
    jn_writer out = {0};
    JN_RESERVE(run, &out, text.len + (size_t)MAX(missing, 0));
    if (width > 0)
        jn_write(run, &out, text);
    for (mr_str rest = filler; missing > 0; missing--) {
        rest = rest.len ? rest : filler;
        jn_write_char(run, &out, rest.len ? jn_take_char(&rest) : ' ');
    }
    if (width <= 0)
        jn_write(run, &out, text);
    return jn_written(run, &out);
}

static jn_value fn_join(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0];
    mr_str separator = jn_text(run, call->args[1]);
    jn_writer out = {0};
    for (size_t i = 0; i < array->len; i++) {
        if (i > 0)
            jn_write(run, &out, separator);
        jn_write(run, &out, jn_text(run, &array->items[i]));
    }
    return jn_written(run, &out);
}

const jn_builtin jn_string_functions[] = {
    {"string", "<x-b?>", fn_string},
    {"length", "<s->", fn_length},
    {"substring", "<s-nn?>", fn_substring},
    {"substringBefore", "<s-s>", fn_substring_before},
    {"substringAfter", "<s-s>", fn_substring_after},
    {"uppercase", "<s->", fn_uppercase},
    {"lowercase", "<s->", fn_lowercase},
    {"trim", "<s->", fn_trim},
    {"pad", "<s-ns?>", fn_pad},
    {"join", "<a<s>s?>", fn_join},
    {0},
};
