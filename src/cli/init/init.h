/*
 * `init` learns about a source by trial: it writes a draft of the config, previews it with the real
 * connector and handlers, and looks at the documents that come out.
 */
#ifndef MR_CLI_INIT_INIT_H
#define MR_CLI_INIT_INIT_H

#include "cli/cli.h"
#include "millrace/handler.h"

enum {
    MR_SAMPLE_SIZE = 100000 /* Records of each kind, and files of the survey. */
};

typedef enum {
    MR_FORMAT_CSV,
    MR_FORMAT_TSV,
    MR_FORMAT_JSON,
    MR_FORMAT_XLSX,
    MR_FORMAT_XML,
    MR_FORMAT_DOCUMENTS,
} mr_init_format;

typedef struct {
    uint64_t documents;
    uint64_t failures;
    const char *first_failure;
} mr_trial_result;

typedef struct {
    const char *field;
    const char *dest;
    const char *example;
    const char *pattern;
    const char *rival; /* Another pattern that reads the whole sample too, or NULL. */
} mr_date_field_plan;

typedef struct {
    const char *xpath;
    const char *field;
} mr_xml_field;

/* Files that one connector reads. */
typedef struct {
    mr_init_format format;
    const char *extension; /* NULL for documents, which have many. */
    uint64_t files;
    bool has_compressed;
    bool has_archived;
    mr_trial_result sample;
    const char *id;       /* A field's name or an XPath; NULL for ids from positions. */
    const char *maybe_id; /* One that the sample was too small to vouch for. */
    const char *xml_record;
    GArray *xml_fields; /* mr_xml_field */
    GArray *dates;      /* mr_date_field_plan */
} mr_file_group;

typedef struct {
    mr_registry *registry;
    mr_arena *arena;
    const char *source;
    const char *encoding;
    const char *stem; /* Names the config and the index. */
    const char *config_path;
    bool is_one_file; /* Neither a folder nor an archive, so nothing needs filtering. */
    GPtrArray *groups;
    GPtrArray *hidden_folders;
    GPtrArray *notes; /* What the user should know: for the config's top, and the terminal. */
    mr_buf demoted;   /* More extensions of documents, each after a `|`. */
} mr_draft;

/* trial.c */

typedef void mr_trial_look(void *data, mr_doc *doc);
/* Previews up to `most` documents of a config's connector. */
mr_status mr_trial(const mr_draft *draft, mr_str config, uint64_t most, mr_trial_look *look,
                   void *data, mr_trial_result *result, mr_error *err);
/* The same for a group as it now stands. */
mr_status mr_trial_of_group(const mr_draft *draft, const mr_file_group *group, mr_trial_look *look,
                            void *data, mr_trial_result *result, mr_error *err);
void mr_draft_note(mr_draft *draft, const char *format, ...) MR_PRINTF(2, 3);

/* survey.c */

extern const char mr_document_extensions[]; /* Separated by `|`. */
/* Sorts the source's files into groups. */
mr_status mr_survey(mr_draft *draft, mr_error *err);
/* Has a group's files read as documents, and removes it. */
void mr_survey_demote(mr_draft *draft, mr_file_group *group);

/* xml_outline.c */

/* Finds the record element and its fields. If the files have none in common, sets neither. */
mr_status mr_outline_xml(mr_draft *draft, mr_file_group *group, mr_error *err);

/* profile.c */

/* Samples the records, and chooses their id and their dates. */
mr_status mr_profile(mr_draft *draft, mr_file_group *group, mr_error *err);

/* dates.c: sets of date patterns, a bit for each. */

typedef struct mr_date_guesser mr_date_guesser;

mr_date_guesser *mr_date_guesser_new(mr_arena *arena);
void mr_date_guesser_free(mr_date_guesser *guesser);
/* Those of `patterns` that read all of `text`. */
uint32_t mr_date_guess(const mr_date_guesser *guesser, uint32_t patterns, mr_str text);
/* Takes the first pattern out of the set; NULL if it is empty. */
const char *mr_date_guess_take(uint32_t *patterns);

/* write.c */

void mr_draft_write(mr_buf *out, const mr_draft *draft);
/* A config of this group alone. */
void mr_draft_write_group(mr_buf *out, const mr_draft *draft, const mr_file_group *group);
/* A FileConnector's keys that choose the files: a group's, or given NULL all. */
void mr_draft_write_files(mr_buf *out, const mr_draft *draft, const mr_file_group *group);

#endif
