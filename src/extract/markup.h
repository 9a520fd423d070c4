/* Reading text and metadata out of XML, by tables of what each element means. */
#ifndef MR_EXTRACT_MARKUP_H
#define MR_EXTRACT_MARKUP_H

#include "extract/extract.h"

/* What an element does. Several can be combined. */
enum {
    MR_TEXT = 1 << 0,  /* The characters inside it are text, as they are. */
    MR_WORDS = 1 << 1, /* The same, but runs of white space count as one space. */
    MR_BLOCK = 1 << 2, /* It stands on lines of its own. */
    MR_CELL = 1 << 3,
    MR_APART = 1 << 4,         /* Its words do not join those around it. */
    MR_SKIP = 1 << 5,          /* Nothing inside it is text. */
    MR_PLACEHOLDER = 1 << 6,   /* On a slide master, it marks its shape as a prompt. */
    MR_DATE = 1 << 7,          /* Its metadata is a date. */
    MR_NAMED = 1 << 8,         /* Its `name` attribute completes its metadata's name. */
    MR_COUNTED = 1 << 9,       /* Its `c` attribute repeats what it writes. */
    MR_IN_ATTRIBUTE = 1 << 10, /* Its metadata is its attribute `writes`. */
};

/* An element's rows are adjacent. A table ends with `{0}`. */
typedef struct {
    const char *element; /* A local name. */
    unsigned effects;
    const char *metadata; /* The name under which its content is recorded. */
    const char *writes;   /* The text that it stands for. */
} mr_markup_rule;

typedef struct {
    mr_extraction *job;
    const mr_markup_rule *rules;
    unsigned by_default; /* The effects of an element that has no rule. */
    const char *prefix;  /* Optional: the rules are for elements with this prefix alone. */
    bool is_master;
    /* Private. */
    mr_buf open;
    mr_buf value;
    size_t skip_depth;
    size_t value_depth;
    const char *value_name;
} mr_markup;

/* Their data is an mr_markup, to be freed afterwards. */
extern const mr_xml_events mr_markup_events;
void mr_markup_free(mr_markup *markup);

#define OPEN_DOCUMENT "application/vnd.oasis.opendocument."

extern const mr_markup_rule mr_office_text_rules[];
extern const mr_markup_rule mr_open_document_text_rules[];
extern const mr_markup_rule mr_open_document_property_rules[];

#endif
