/* Gathering a config's errors and warnings, and suggesting the word that was meant. */
#include "config/problems.h"

#include <stdarg.h>

enum {
    LONGEST_WORD = 96,
    /* One word begins the other, as `dest` does `destination`: worse than any typing slip. */
    PREFIX_DISTANCE = 4,
    SHORTEST_PREFIX = 4,
};

void mr_problems_add(mr_problems *problems, mr_severity severity, mr_place place,
                     const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    if (place.file && place.line)
        mr_buf_printf(&problems->text, "%s:%d: ", place.file, place.line);
    else if (place.file)
        mr_buf_printf(&problems->text, "%s: ", place.file);
    bool is_error = severity == MR_PROBLEM_ERROR;
    mr_buf_printf(&problems->text, "%s: %s\n", is_error ? "error" : "warning", message);
    ++*(is_error ? &problems->errors : &problems->warnings);
}

void mr_problems_error(mr_problems *problems, mr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mr_problems_add(problems, MR_PROBLEM_ERROR, place, format, arguments);
    va_end(arguments);
}

void mr_problems_warn(mr_problems *problems, mr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mr_problems_add(problems, MR_PROBLEM_WARNING, place, format, arguments);
    va_end(arguments);
}

void mr_problems_free(mr_problems *problems)
{
    mr_buf_free(&problems->text);
    *problems = (mr_problems){0};
}

/* Lower case, without the separators that spellings differ by. */
static mr_str fold(mr_str word, char room[LONGEST_WORD])
{
    size_t length = 0;
    for (size_t i = 0; i < word.len && length < LONGEST_WORD; i++)
        if (word.ptr[i] != '_' && word.ptr[i] != '-')
            room[length++] = g_ascii_tolower(word.ptr[i]);
    return (mr_str){room, length};
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b. */
static size_t edit_distance(mr_str a, mr_str b)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (a.ptr[i - 1] != b.ptr[j - 1]));
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.len][b.len];
}

void mr_suggestion_offer(mr_suggestion *suggestion, const char *candidate)
{
    char rooms[2][LONGEST_WORD];
    mr_str word = fold(suggestion->word, rooms[0]);
    mr_str other = fold(mr_str_from(candidate), rooms[1]);
    size_t distance = edit_distance(word, other);
    if (distance >= word.len || distance > CLAMP(word.len / 3, 1, PREFIX_DISTANCE - 1)) {
        size_t shorter = MIN(word.len, other.len);
        if (shorter < SHORTEST_PREFIX || memcmp(word.ptr, other.ptr, shorter) != 0)
            return;
        distance = PREFIX_DISTANCE;
    }
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *mr_suggestion_text(const mr_suggestion *suggestion, mr_arena *arena)
{
    if (!suggestion->best)
        return "";
    return mr_arena_printf(arena, "; did you mean '%s'?", suggestion->best).ptr;
}
