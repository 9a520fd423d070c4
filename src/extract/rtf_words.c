#include "extract/rtf_words.h"

#include <glib.h>

#include "millrace/base.h"

static const struct word words[] = {
    {"par", ENDS_BLOCK},
    {"sect", ENDS_BLOCK},
    {"page", ENDS_BLOCK},
    {"column", ENDS_BLOCK},
    {"row", ENDS_BLOCK},
    {"nestrow", ENDS_BLOCK},
    {"cell", ENDS_CELL},
    {"nestcell", ENDS_CELL},
    {"line", WRITES, "\n"},
    {"tab", WRITES, "\t"},
    {"emdash", WRITES, "\u2014"},
    {"endash", WRITES, "\u2013"},
    {"emspace", WRITES, " "},
    {"enspace", WRITES, " "},
    {"qmspace", WRITES, " "},
    {"bullet", WRITES, "\u2022"},
    {"lquote", WRITES, "\u2018"},
    {"rquote", WRITES, "\u2019"},
    {"ldblquote", WRITES, "\u201C"},
    {"rdblquote", WRITES, "\u201D"},
    {"fonttbl", OPENS, .number = TO_FONTS},
    {"colortbl", OPENS, .number = SEALED},
    {"stylesheet", OPENS, .number = SEALED},
    {"pict", OPENS, .number = SEALED},
    {"shprslt", OPENS, .number = SEALED},
    {"nonesttables", OPENS, .number = SEALED},
    {"fldinst", OPENS, .number = SEALED},
    {"xe", OPENS, .number = SEALED},
    {"tc", OPENS, .number = SEALED},
    {"info", OPENS, .number = TO_NOTHING},
    {"shpinst", OPENS, .number = TO_NOTHING},
    {"do", OPENS, .number = TO_NOTHING},
    {"objdata", OPENS, .number = TO_OBJECT},
    {"nesttableprops", OPENS, .number = TO_TEXT},
    {"upr", SHADOWS, .number = true},
    {"ud", SHADOWS, .number = false},
    {"shptxt", OPENS, "\n", TO_TEXT},
    {"dptxbxtext", OPENS, "\n", TO_TEXT},
    {"footnote", OPENS, " ", TO_TEXT},
    {"annotation", OPENS, " ", TO_TEXT},
    {"title", PROPERTY, "dc:title"},
    {"author", PROPERTY, "dc:creator"},
    {"subject", PROPERTY, "dc:subject"},
    {"keywords", PROPERTY, "meta:keyword"},
    {"doccomm", PROPERTY, "dc:description"},
    {"operator", PROPERTY, "meta:last-author"},
    {"category", PROPERTY, "cp:category"},
    {"company", PROPERTY, "extended-properties:Company"},
    {"manager", PROPERTY, "extended-properties:Manager"},
    {"creatim", DATE, "dcterms:created"},
    {"revtim", DATE, "dcterms:modified"},
    {"yr", DATE_FIELD, .number = 0},
    {"mo", DATE_FIELD, .number = 1},
    {"dy", DATE_FIELD, .number = 2},
    {"hr", DATE_FIELD, .number = 3},
    {"min", DATE_FIELD, .number = 4},
    {"nofpages", NUMBER, "meta:page-count"},
    {"nofwords", NUMBER, "meta:word-count"},
    {"nofchars", NUMBER, "meta:character-count"},
};

const struct word *mr_rtf_find_word(const char *name)
{
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; i < MR_COUNT(words); i++)
            g_hash_table_insert(by_name, (void *)words[i].name, (void *)&words[i]);
    }
    return g_hash_table_lookup(by_name, name);
}

int mr_rtf_page_of_charset(int charset)
{
    static const int pages[][2] = {{0, 1252},   {77, 10000}, {128, 932},  {129, 949},  {134, 936},
                                   {136, 950},  {161, 1253}, {162, 1254}, {163, 1258}, {177, 1255},
                                   {178, 1256}, {186, 1257}, {204, 1251}, {222, 874},  {238, 1250},
                                   {254, 437},  {255, 850}};
    for (size_t i = 0; i < MR_COUNT(pages); i++) {
        if (pages[i][0] == charset)
            return pages[i][1];
    }
    return 0;
}
