/* Java's line ends and word boundaries, in PCRE2's syntax. */
#include "base/regex_syntax.h"

#define BREAKS_BUT_LF "\\r\\x{85}\\x{2028}\\x{2029}"
/* No anchor matches between a CR and its LF. */
#define LINE_BREAK "[" BREAKS_BUT_LF "]|(?<!\\r)\\n"

const char *mr_regex_line_start(unsigned flags)
{
    if (!(flags & MR_REGEX_MULTILINE))
        return "\\A";
    if (flags & MR_REGEX_UNIX_LINES)
        return "(?<![^\\n])(?!\\z)";
    return "(?<![^\\n" BREAKS_BUT_LF "])(?!\\z|(?<=\\r)\\n)";
}

const char *mr_regex_line_end(unsigned flags)
{
    if (flags & MR_REGEX_UNIX_LINES)
        return flags & MR_REGEX_MULTILINE ? "(?![^\\n])" : "(?=\\n?\\z)";
    if (flags & MR_REGEX_MULTILINE)
        return "(?=\\z|" LINE_BREAK ")";
    return "(?=(?:\\r\\n|" LINE_BREAK ")?\\z)";
}

const char *mr_regex_any_character(unsigned flags)
{
    if (flags & MR_REGEX_DOTALL)
        return ".";
    return flags & MR_REGEX_UNIX_LINES ? "[^\\n]" : "[^\\n" BREAKS_BUT_LF "]";
}

void mr_regex_write_word_boundary(GString *out, bool wanted, unsigned flags)
{
    if (!(flags & MR_REGEX_UNICODE_CLASSES)) {
        g_string_append(out, wanted ? "\\b" : "\\B");
        return;
    }
    g_autoptr(USet) set = uset_openEmpty();
    g_autoptr(GString) word = g_string_new("");
    mr_regex_shorthand(set, 'w', flags);
    mr_regex_write_set(word, set);
    g_string_append_printf(out, "(?(?<=%s)(?%c%s)|(?%c%s))", word->str, wanted ? '!' : '=',
                           word->str, wanted ? '=' : '!', word->str);
}
