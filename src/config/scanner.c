/* HOCON's words: white space, comments, strings and paths. */
#include "config/scanner.h"

#define RESERVED "$\"{}[]:=,+#`^?!@*&\\"

static bool fail(mr_scanner *scanner, const char *message)
{
    mr_loader_stop(scanner->loader, scanner->place, "%s", message);
    return false;
}

bool mr_scan_word(mr_scanner *scanner, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(scanner->at, word, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

/* Any white space but a line end. */
static bool is_space(const char *at)
{
    unsigned char c = (unsigned char)*at;
    if (c < 0x80)
        return c != '\n' && ((c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' '));
    gunichar character = g_utf8_get_char(at);
    return character == 0xFEFF || g_unichar_isspace(character);
}

static bool is_comment(const char *at)
{
    return *at == '#' || (at[0] == '/' && at[1] == '/');
}

static bool is_unquoted(const char *at)
{
    /* strchr finds the final NUL too. */
    return g_ascii_isalnum(*at) || !(strchr(RESERVED "\n", *at) || is_comment(at) || is_space(at));
}

static mr_str scan_while(mr_scanner *scanner, bool (*accepts)(const char *at))
{
    const char *start = scanner->at;
    while (accepts(scanner->at))
        scanner->at = g_utf8_next_char(scanner->at);
    return mr_str_between(start, scanner->at);
}

mr_str mr_scan_spaces(mr_scanner *scanner)
{
    return scan_while(scanner, is_space);
}

mr_str mr_scan_unquoted(mr_scanner *scanner)
{
    return scan_while(scanner, is_unquoted);
}

bool mr_scan_blank(mr_scanner *scanner)
{
    int first_line = scanner->place.line;
    for (;; scanner->at++, scanner->place.line++) {
        mr_scan_spaces(scanner);
        if (is_comment(scanner->at))
            scanner->at = strchrnul(scanner->at, '\n');
        if (*scanner->at != '\n')
            return scanner->place.line > first_line;
    }
}

bool mr_scan_expected(mr_scanner *scanner, const char *what)
{
    char next = *scanner->at;
    char symbol[] = {'\'', next, '\'', '\0'};
    /* Text is never shown, since it may be a secret. */
    const char *found = "text";
    if (!next)
        found = "the end of the file";
    else if (next == '\n' || is_comment(scanner->at))
        found = "the end of the line";
    else if (next == '"')
        found = "a quoted string";
    else if (strchr(RESERVED, next))
        found = symbol;
    bool needs_quotes = found == symbol && !strchr("{}[],", next);
    mr_loader_stop(scanner->loader, scanner->place, "expected %s, found %s%s", what, found,
                   needs_quotes ? "; text that holds this character needs double quotes" : "");
    return false;
}

static bool scan_hex(mr_scanner *scanner, gunichar *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        if (!g_ascii_isxdigit(*scanner->at))
            return false;
        *unit = *unit * 16 + (gunichar)g_ascii_xdigit_value(*scanner->at++);
    }
    return true;
}

bool mr_scan_unicode_escape(mr_scanner *scanner)
{
    gunichar character = 0;
    gunichar low = 0;
    scanner->at++;
    if (!scan_hex(scanner, &character))
        return fail(scanner, "\\u needs four hexadecimal digits; write a backslash as \\\\");
    if ((character & 0xFC00) == 0xD800 && mr_scan_word(scanner, "\\u") && scan_hex(scanner, &low) &&
        (low & 0xFC00) == 0xDC00)
        character = 0x10000 + ((character & 0x3FF) << 10) + (low & 0x3FF);
    if (!g_unichar_validate(character))
        return fail(scanner, "a \\u escape gives only half of a surrogate pair");
    scanner->text.len += (size_t)g_unichar_to_utf8(character, mr_buf_reserve(&scanner->text, 6));
    return true;
}

static bool scan_escape(mr_scanner *scanner)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (*scanner->at == 'u')
        return mr_scan_unicode_escape(scanner);
    const char *letter = memchr(letters, *scanner->at, sizeof letters - 1);
    if (!letter)
        return fail(scanner, "a string has an unknown escape; write a backslash as \\\\, or put "
                             "the string in \"\"\"triple quotes\"\"\"");
    mr_buf_put(&scanner->text, meanings[letter - letters]);
    scanner->at++;
    return true;
}

static bool scan_triple_quoted(mr_scanner *scanner)
{
    const char *end = scanner->at;
    int lines = 0;
    /* Quotes beyond the closing three belong to the string. */
    for (; !(end[0] == '"' && end[1] == '"' && end[2] == '"' && end[3] != '"'); end++) {
        if (!*end)
            return fail(scanner, "the triple-quoted string that starts here is never closed");
        lines += *end == '\n';
    }
    mr_buf_append(&scanner->text, mr_str_between(scanner->at, end));
    scanner->at = end + 3;
    scanner->place.line += lines;
    return true;
}

bool mr_scan_quoted(mr_scanner *scanner)
{
    if (mr_scan_word(scanner, "\"\"\""))
        return scan_triple_quoted(scanner);
    for (scanner->at++;;) {
        char c = *scanner->at;
        if (!c || c == '\n')
            return fail(scanner, "a string has no closing quote on this line");
        if ((unsigned char)c < ' ')
            return fail(scanner, "a string holds a control character; write it as an escape, "
                                 "such as \\t for a tab");
        scanner->at++;
        if (c == '"')
            return true;
        if (c != '\\')
            mr_buf_put(&scanner->text, c);
        else if (!scan_escape(scanner))
            return false;
    }
}

/* Reads one key of a path into `text`, and stops at a dot or at the path's end. */
static bool scan_key(mr_scanner *scanner, bool *found)
{
    scanner->text.len = 0;
    for (*found = false;; *found = true) {
        mr_str spaces = mr_scan_spaces(scanner);
        if (*scanner->at != '"' && !is_unquoted(scanner->at))
            return true;
        mr_buf_append(&scanner->text, spaces);
        if (*scanner->at == '.') {
            *found |= spaces.len > 0;
            return true;
        }
        if (*scanner->at == '"' && !mr_scan_quoted(scanner))
            return false;
        for (; *scanner->at != '.' && is_unquoted(scanner->at);) {
            const char *next = g_utf8_next_char(scanner->at);
            mr_buf_append(&scanner->text, mr_str_between(scanner->at, next));
            scanner->at = next;
        }
    }
}

bool mr_scan_path(mr_scanner *scanner, const char *what, mr_str_list *path)
{
    mr_arena *arena = scanner->loader->arena;
    mr_str keys[MR_CONFIG_MAX_DEPTH];
    size_t count = 0;
    mr_scan_spaces(scanner);
    do {
        bool found = false;
        if (!mr_loader_check_depth(scanner->loader, scanner->place, count + 1) ||
            !scan_key(scanner, &found))
            return false;
        if (!found && (count || *scanner->at == '.'))
            return fail(scanner, "a path starts or ends with a dot, or has two in a row; put a "
                                 "key that holds dots in double quotes");
        if (!found)
            return mr_scan_expected(scanner, what);
        keys[count++] = mr_arena_copy(arena, mr_buf_str(&scanner->text));
    } while (mr_scan_word(scanner, "."));
    size_t size = count * sizeof *keys;
    *path = (mr_str_list){memcpy(mr_arena_alloc(arena, size), keys, size), count};
    return true;
}
