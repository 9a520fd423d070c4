/*
 * Translating Java's regular expressions into PCRE2's.
 *
 * The two dialects give different meanings to flags, anchors and classes, so none is passed on:
 * every class becomes an explicit set of code points, and every anchor a look-around.
 */
#ifndef MR_BASE_REGEX_SYNTAX_H
#define MR_BASE_REGEX_SYNTAX_H

#include <glib.h>
#include <unicode/uset.h>

#include "millrace/regex.h"

/* Flags that only a pattern can set, continuing the public ones. */
enum {
    MR_REGEX_UNIX_LINES = 1 << 8,
    MR_REGEX_COMMENTS = 1 << 9,
    MR_REGEX_UNICODE_CASE = 1 << 10,
    MR_REGEX_UNICODE_CLASSES = 1 << 11,
};

/*
 * A translation's callouts work on numbered marks: callout 2n sets mark n to the current position,
 * and callout 2n+1 matches only there. Mark 0 is the end of the previous match.
 */
enum {
    MR_REGEX_MARKS = 8
};

typedef struct {
    GString *pcre;    /* To be compiled with PCRE2_UTF and PCRE2_DOTALL. */
    GString *literal; /* The one text that the pattern matches; NULL if it is not that simple. */
    bool has_callouts;
} mr_translation;

/* Clear the translation whatever the result. */
mr_status mr_regex_translate(mr_str pattern, unsigned flags, mr_translation *result, mr_error *err);
void mr_translation_clear(mr_translation *translation);

/* The position in a pattern, and the flags in force there. */
typedef struct {
    const char *at;
    const char *end;
    unsigned flags;
    int depth;
    mr_error *err;
} mr_regex_reader;

enum {
    MR_REGEX_END = -1
};

/* These three pass over white space and comments when the flags allow those. */
UChar32 mr_regex_peek(mr_regex_reader *reader);
UChar32 mr_regex_next(mr_regex_reader *reader);
bool mr_regex_accept(mr_regex_reader *reader, char c);
/* Reads up to and over `close`; absent when there is none. */
mr_str mr_regex_read_until(mr_regex_reader *reader, char close);
mr_status mr_regex_reject(mr_regex_reader *reader, const char *reason);
/* Counts a level of nesting, which the caller takes off `depth` again. */
mr_status mr_regex_descend(mr_regex_reader *reader);
/* Reads flag letters, as in `(?im)`. */
unsigned mr_regex_read_flags(mr_regex_reader *reader);
/* Replaces each \Q...\E, or all of a `literal` pattern, with escapes. */
GString *mr_regex_expand_quotes(mr_str pattern, bool literal);

/* After a backslash: reads one character into `*c`, or adds a class to `set` and sets `*c` to
   MR_REGEX_END. */
mr_status mr_regex_read_escape(mr_regex_reader *reader, UChar32 *c, USet *set);
/* After a `[`: fills the empty `set`. */
mr_status mr_regex_read_class(mr_regex_reader *reader, USet *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(USet, uset_close)

/* Adds a range, with its other letter cases if the flags ignore case. */
void mr_regex_add_range(USet *set, UChar32 first, UChar32 last, unsigned flags);
/* Fills `set` with the class `\<letter>`, for a lower-case letter; false if there is none. */
bool mr_regex_shorthand(USet *set, char letter, unsigned flags);
/* Fills `set` with the class `\p{<name>}`; false if there is none. */
bool mr_regex_property(USet *set, mr_str name, unsigned flags);
/* Appends a single PCRE2 item that matches one member of the set. */
void mr_regex_write_set(GString *out, const USet *set);

/* PCRE2's forms of `^`, `$`, `.` and `\b` (or `\B`, when a boundary is not `wanted`). */
const char *mr_regex_line_start(unsigned flags);
const char *mr_regex_line_end(unsigned flags);
const char *mr_regex_any_character(unsigned flags);
void mr_regex_write_word_boundary(GString *out, bool wanted, unsigned flags);

#endif
