/* Sets of code points: those that Java's regular expressions name, and their PCRE2 form. */
#include <unicode/uchar.h>
#include <unicode/ustring.h>

#include "base/regex_syntax.h"

#define UNICODE_WORD "[[:Alphabetic:][:M:][:Nd:][:Pc:][:Join_Control:]]"
#define UNICODE_CASED "[[:Lowercase:][:Uppercase:][:Lt:]]"
#define IGNORABLE "\\x00-\\x08\\x0e-\\x1b\\x7f-\\x9f[:Cf:]"

/* Sets are in ICU's notation. */
typedef struct {
    const char *name;
    const char *set;
    const char *unicode; /* Replaces `set` under (?U). */
} named_set;

static const named_set shorthands[] = {
    {"d", "[0-9]", "[:Nd:]"},
    {"s", "[\\x09-\\x0d\\x20]", "[:White_Space:]"},
    {"w", "[a-zA-Z0-9_]", UNICODE_WORD},
    {"h", "[\\x09\\x20\\xa0\\u1680\\u180e\\u2000-\\u200a\\u202f\\u205f\\u3000]"},
    {"v", "[\\x0a-\\x0d\\x85\\u2028\\u2029]"},
    {0},
};

static const named_set properties[] = {
    {"Lower", "[a-z]", "[:Lowercase:]"},
    {"Upper", "[A-Z]", "[:Uppercase:]"},
    {"Alpha", "[a-zA-Z]", "[:Alphabetic:]"},
    {"Digit", "[0-9]", "[:Nd:]"},
    {"Alnum", "[a-zA-Z0-9]", "[:alnum:]"},
    {"Punct", "[\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e]", "[:P:]"},
    {"Graph", "[\\x21-\\x7e]", "[:graph:]"},
    {"Print", "[\\x20-\\x7e]", "[:print:]"},
    {"Blank", "[\\x09\\x20]", "[:blank:]"},
    {"Cntrl", "[\\x00-\\x1f\\x7f]", "[:Cc:]"},
    {"XDigit", "[0-9a-fA-F]", "[:xdigit:]"},
    {"Space", "[\\x09-\\x0d\\x20]", "[:White_Space:]"},
    {"ASCII", "[\\x00-\\x7f]"},
    {"L1", "[\\x00-\\xff]"},
    {"LD", "[[:L:][:Nd:]]"},
    {"all", "[:Any:]"},
    {"javaLowerCase", "[:Lowercase:]"},
    {"javaUpperCase", "[:Uppercase:]"},
    {"javaTitleCase", "[:Lt:]"},
    {"javaAlphabetic", "[:Alphabetic:]"},
    {"javaIdeographic", "[:Ideographic:]"},
    {"javaDigit", "[:Nd:]"},
    {"javaDefined", "[:Assigned:]"},
    {"javaLetter", "[:L:]"},
    {"javaLetterOrDigit", "[[:L:][:Nd:]]"},
    {"javaJavaIdentifierStart", "[[:L:][:Nl:][:Sc:][:Pc:]]"},
    {"javaJavaIdentifierPart", "[[:L:][:Nl:][:Sc:][:Pc:][:Nd:][:Mc:][:Mn:]" IGNORABLE "]"},
    {"javaUnicodeIdentifierStart", "[[:ID_Start:]\\u2e2f]"},
    {"javaUnicodeIdentifierPart", "[[:ID_Continue:]\\u2e2f" IGNORABLE "]"},
    {"javaIdentifierIgnorable", "[" IGNORABLE "]"},
    {"javaSpaceChar", "[:Z:]"},
    {"javaWhitespace", "[[[:Z:]-[\\xa0\\u2007\\u202f]]\\x09-\\x0d\\x1c-\\x1f]"},
    {"javaISOControl", "[:Cc:]"},
    {"javaMirrored", "[:Bidi_Mirrored:]"},
    {0},
};

/* What may follow `Is`, in any letter case, where ICU lacks the name or means something else. */
static const named_set binary_properties[] = {
    {"Word", UNICODE_WORD},
    {"Titlecase", "[:Lt:]"},
    {"HexDigit", "[:xdigit:]"},
    {"Hex_Digit", "[:xdigit:]"},
    {0},
};

static bool apply(USet *set, const char *notation)
{
    g_autofree gunichar2 *wide = g_utf8_to_utf16(notation, -1, NULL, NULL, NULL);
    UErrorCode status = U_ZERO_ERROR;
    uset_applyPattern(set, wide, -1, 0, &status);
    return U_SUCCESS(status);
}

static bool apply_named(USet *set, const named_set *table, const char *name, unsigned flags)
{
    int (*compare)(const char *, const char *) =
        table == binary_properties ? g_ascii_strcasecmp : strcmp;
    for (; table->name; table++) {
        if (compare(table->name, name) == 0)
            return apply(set, table->unicode && (flags & MR_REGEX_UNICODE_CLASSES) ? table->unicode
                                                                                   : table->set);
    }
    return false;
}

/* `prefix` is empty, or names a property: "sc=". */
static bool apply_unicode(USet *set, const char *prefix, const char *value)
{
    if (value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_- ")])
        return false;
    g_autofree char *notation = g_strdup_printf("[:%s%s:]", prefix, value);
    return apply(set, notation);
}

static bool apply_property(USet *set, const char *name, unsigned flags)
{
    static const char *const prefixes[][2] = {
        {"sc=", "sc="},     {"script=", "sc="}, {"blk=", "blk="},
        {"block=", "blk="}, {"gc=", "gc="},     {"general_category=", "gc="},
    };
    for (size_t i = 0; i < MR_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i][0]);
        if (g_ascii_strncasecmp(name, prefixes[i][0], length) == 0)
            return apply_unicode(set, prefixes[i][1], name + length);
    }
    if (g_str_has_prefix(name, "In"))
        return apply_unicode(set, "blk=", name + 2);
    if (g_str_has_prefix(name, "Is"))
        return apply_named(set, binary_properties, name + 2, 0) ||
               apply_named(set, properties, name + 2, MR_REGEX_UNICODE_CLASSES) ||
               apply_unicode(set, "", name + 2);
    return apply_named(set, properties, name, flags) ||
           (strlen(name) <= 2 && g_ascii_isupper(name[0]) && apply_unicode(set, "gc=", name));
}

/* When case is ignored, a class of one letter case stands for all three. */
static void widen_letter_case(USet *set, const char *name)
{
    static const char *const wider[][2] = {
        {"[a-z]", "[a-zA-Z]"},
        {"[A-Z]", "[a-zA-Z]"},
        {"[:Ll:]", "[:LC:]"},
        {"[:Lu:]", "[:LC:]"},
        {"[:Lowercase:]", UNICODE_CASED},
        {"[:Uppercase:]", UNICODE_CASED},
        {"[:Lt:]", "[:LC:]"},
    };
    g_autoptr(USet) narrow = uset_openEmpty();
    for (size_t i = 0; i < MR_COUNT(wider); i++) {
        if (apply(narrow, wider[i][0]) && uset_equals(set, narrow))
            apply(set, strstr(name, "Title") ? UNICODE_CASED : wider[i][1]);
    }
}

bool mr_regex_property(USet *set, mr_str name, unsigned flags)
{
    g_autofree char *text = g_strndup(name.ptr, name.len);
    if (!apply_property(set, text, flags))
        return false;
    if (flags & MR_REGEX_IGNORE_CASE)
        widen_letter_case(set, text);
    return true;
}

bool mr_regex_shorthand(USet *set, char letter, unsigned flags)
{
    return apply_named(set, shorthands, (char[]){letter, '\0'}, flags);
}

static void add_unicode_cases(USet *set, UChar32 first, UChar32 last)
{
    g_autoptr(USet) cases = uset_open(first, last);
    uset_closeOver(cases, USET_CASE_INSENSITIVE);
    uset_removeAllStrings(cases);
    /* Java takes the Turkish dotted and dotless letters as cases of i. */
    g_autoptr(USet) letter_i = uset_openEmpty();
    apply(letter_i, "[iI\\u0130\\u0131]");
    if (uset_containsSome(cases, letter_i))
        uset_addAll(cases, letter_i);
    uset_addAll(set, cases);
}

void mr_regex_add_range(USet *set, UChar32 first, UChar32 last, unsigned flags)
{
    uset_addRange(set, first, last);
    if (!(flags & MR_REGEX_IGNORE_CASE))
        return;
    if (flags & MR_REGEX_UNICODE_CASE) {
        add_unicode_cases(set, first, last);
        return;
    }
    for (UChar32 c = MAX(first, 'A'); c <= MIN(last, 'z'); c++) {
        if (g_ascii_isalpha(c))
            uset_add(set, c ^ 0x20);
    }
}

typedef struct {
    const USet *set;
    uint32_t *categories;
} coverage;

static UBool note_coverage(const void *context, UChar32 start, UChar32 limit, UCharCategory type)
{
    const coverage *covered = context;
    if (!uset_containsRange(covered->set, start, limit - 1))
        *covered->categories &= ~U_MASK(type);
    return true;
}

/* PCRE2 tries ranges one by one but looks a category up, so whole categories are written by name
   and taken out of the set. */
static void extract_categories(GString *out, USet *set)
{
    uint32_t categories = U_MASK(U_CHAR_CATEGORY_COUNT) - 1;
    u_enumCharTypes(note_coverage, &(coverage){set, &categories});
    for (int type = 0; type < U_CHAR_CATEGORY_COUNT; type++) {
        if (categories & U_MASK(type))
            g_string_append_printf(
                out, "\\p{%s}",
                u_getPropertyValueName(UCHAR_GENERAL_CATEGORY, type, U_SHORT_PROPERTY_NAME));
    }
    g_autoptr(USet) named = uset_openEmpty();
    UErrorCode status = U_ZERO_ERROR;
    uset_applyIntPropertyValue(named, UCHAR_GENERAL_CATEGORY_MASK, (int32_t)categories, &status);
    uset_removeAll(set, named);
}

static void write_class(GString *out, USet *members, bool negated)
{
    enum {
        FEW_RANGES = 16
    };
    g_string_append(out, negated ? "[^" : "[");
    if (uset_getItemCount(members) > FEW_RANGES)
        extract_categories(out, members);
    for (int32_t i = 0; i < uset_getItemCount(members); i++) {
        UChar32 first;
        UChar32 last;
        UErrorCode status = U_ZERO_ERROR;
        uset_getItem(members, i, &first, &last, NULL, 0, &status);
        g_string_append_printf(out, "\\x{%x}", first);
        if (last > first)
            g_string_append_printf(out, "-\\x{%x}", last);
    }
    g_string_append_c(out, ']');
}

void mr_regex_write_set(GString *out, const USet *set)
{
    g_autoptr(USet) members = uset_clone(set);
    bool negated = uset_contains(members, UCHAR_MAX_VALUE);
    if (negated)
        uset_complement(members);
    uset_removeRange(members, 0xD800, 0xDFFF); /* UTF-8 has no surrogates. */

    if (uset_isEmpty(members))
        g_string_append(out, negated ? "." : "[^\\x{0}-\\x{10ffff}]");
    else if (!negated && uset_size(members) == 1)
        g_string_append_printf(out, "\\x{%x}", uset_charAt(members, 0));
    else
        write_class(out, members, negated);
}
