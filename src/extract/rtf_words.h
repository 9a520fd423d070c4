/* The control words of RTF that bear on its text and metadata. */
#ifndef MR_EXTRACT_RTF_WORDS_H
#define MR_EXTRACT_RTF_WORDS_H

typedef enum {
    TO_TEXT,
    TO_NOTHING, /* But a group inside may have text again. */
    TO_FONTS,
    TO_PROPERTY,
    TO_DATE,
    TO_OBJECT,
    SEALED, /* Nothing inside has text. */
} destination;

typedef enum {
    WRITES,
    ENDS_BLOCK,
    ENDS_CELL,
    OPENS,
    SHADOWS,
    PROPERTY,
    DATE,
    DATE_FIELD,
    NUMBER
} meaning;

/* NOLINTNEXTLINE(*Padding): this order suits the table's rows. */
struct word {
    const char *name;
    meaning means;
    const char *text;
    int number;
};

/* NULL for any other word. */
const struct word *mr_rtf_find_word(const char *name);
/* The code page of an \fcharset, or 0. */
int mr_rtf_page_of_charset(int charset);

#endif
