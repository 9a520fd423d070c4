/* Finding the elements at one path of an XML file. */
#ifndef MR_FORMATS_XML_FRAMER_H
#define MR_FORMATS_XML_FRAMER_H

#include <glib.h>

#include "millrace/input.h"
#include "millrace/publisher.h"

typedef struct {
    mr_input *input;
    mr_str record_path; /* Such as "/catalog/book". */
    const mr_limits *limits;
    mr_buf doctype;   /* The declaration, once it has been passed. */
    mr_buf near_miss; /* The path of the first element that left `record_path`. */

    size_t at;       /* The scan's position in the window. */
    uint64_t line;   /* Of the start of the window. */
    bool is_keeping; /* The start of the window is the start of something wanted whole. */
    mr_buf path;     /* Of the open element. */
    size_t depth;
    bool has_root;
} mr_xml_framer;

typedef enum {
    MR_XML_RECORD, /* From its start tag to its end tag; what lies between is not validated. */
    MR_XML_TOO_LONG,
    MR_XML_END,
} mr_xml_frame;

/* The record's bytes last until the next call. MR_ERR_DOCUMENT means that the structure around the
   records is broken, at `record->line`. */
mr_status mr_xml_next_record(mr_xml_framer *framer, mr_xml_frame *frame, mr_record *record,
                             mr_error *err);
void mr_xml_framer_clear(mr_xml_framer *framer);

#endif
