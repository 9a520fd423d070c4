/* The state of an extraction, and what every format's reader uses to report what it finds. */
#ifndef MR_EXTRACT_EXTRACT_H
#define MR_EXTRACT_EXTRACT_H

#include <glib.h>
#include <stdio.h>

#include "formats/html/tree.h"
#include "formats/xml_parser.h"
#include "millrace/text.h"

/* What XLSXFileHandler asks for. */
typedef struct {
    bool is_formatted;
    const char *const *names; /* Ends with NULL. With none, the visible sheets. */
} mr_sheets_wanted;

typedef struct {
    size_t enough_text; /* Reading stops here, without an error. */
    size_t max_text;
    size_t max_depth;
    int64_t memory_limit;
    const char *const *ignored_types;
    mr_xml_parser *xml;
    mr_html_parser *html;
    FILE *replies;
    mr_sheets_wanted sheets;

    /* The rest is for one file. */
    mr_arena *arena; /* An embedded file has its own. */
    mr_buf text;
    size_t cell_start;
    mr_builder metadata;
    GHashTable *metadata_names;
    mr_builder warnings;
    const char *first_excuse; /* The first embedded file that could not be read, and why. */
    size_t nesting;           /* How many files the present one is inside. */
    uint64_t unpack_budget;   /* The bytes that decompression may still give. */
    bool met_limit;           /* The failure is the whole file's, even if an embedded one met it. */
} mr_extraction;

/* The hints can be empty. They choose only among the formats that are text. */
typedef struct {
    mr_str bytes;
    const char *name;
    const char *type;
    const char *charset;
    bool is_declared_text;
} mr_file;

/* A reader gives MR_ERR_STOPPED once there is enough text. */
typedef mr_status mr_reader(mr_extraction *job, const mr_file *file, mr_error *err);

/* Finds the format and reads it. */
mr_reader mr_extract;
/* The same for a file inside this one. Pictures are passed over. */
mr_reader mr_extract_inner;
/* The same again, but a fault of its own is only a warning. */
mr_reader mr_extract_embedded;
/* Turns `status`, which reading the embedded file `name` gave, into a warning if it can be one. */
mr_status mr_extract_excuse(mr_extraction *job, const char *name, mr_status status, mr_error *err);

mr_reader mr_read_pdf, mr_read_zip, mr_read_archive, mr_read_entries, mr_read_compressed,
    mr_read_rtf, mr_read_html, mr_read_xml, mr_read_mail, mr_read_mailbox, mr_read_plain,
    mr_read_compound, mr_read_rtf_object;

/* Sends a workbook's sheets, as formats/xlsx_handler.h says. */
void mr_send_sheets(mr_extraction *job, const mr_file *file);
/* Writes one message to the channel. */
bool mr_extract_reply(FILE *channel, mr_str message);

#define MR_COMPOUND_MAGIC "\xD0\xCF\x11\xE0"

/* Records the file's type. False if its text is not wanted. */
bool mr_extract_accept(mr_extraction *job, const char *type);
void mr_extract_warn(mr_extraction *job, const char *text);
/* Counts decompressed bytes against the budget. */
mr_status mr_extract_unpack(mr_extraction *job, uint64_t bytes, mr_error *err);
/* Whether an embedded file of this size can be held in memory. */
mr_status mr_extract_check_size(const mr_extraction *job, uint64_t size, mr_error *err);
mr_status mr_extract_check_room(const mr_extraction *job, mr_error *err);

/* Text */

void mr_put_text(mr_extraction *job, mr_str text);
/* Each run of white space becomes one space, and none starts a line or a cell. */
void mr_put_words(mr_extraction *job, mr_str text);
/* Ends the line, unless it is empty. */
void mr_end_block(mr_extraction *job);
void mr_put_block(mr_extraction *job, mr_str text);
/* A row is a line, with a tab between its cells. */
void mr_start_cell(mr_extraction *job);
void mr_end_cell(mr_extraction *job);

/* Metadata, under Tika's names. A blank value, and all that of embedded files, is left out. */

void mr_put_metadata(mr_extraction *job, const char *name, mr_str value);
/* As an instant in UTC when it is ISO 8601 with a zone; else as it is. */
void mr_put_date(mr_extraction *job, const char *name, mr_str value);
void mr_put_instant(mr_extraction *job, const char *name, GDateTime *instant);
/* Adds what an XMP packet has, under the names that have no value yet. */
void mr_put_xmp(mr_extraction *job, mr_str packet);
bool mr_has_metadata(const mr_extraction *job, const char *name);

#endif
