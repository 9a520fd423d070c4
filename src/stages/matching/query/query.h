/* Queries in Lucene's classic syntax, which test one document at a time. */
#ifndef MR_STAGES_QUERY_QUERY_H
#define MR_STAGES_QUERY_QUERY_H

#include "millrace/document.h"
#include "stages/matching/query/pattern.h"
#include "stages/matching/query/word_index.h"

enum {
    MR_QUERY_MOST_DEPTH = 64,
    MR_QUERY_MOST_EDITS = 2,
    MR_QUERY_LONGEST_PHRASE = 256,
    /* Wildcards, patterns, fuzzy terms and ranges: each reads all the words of its field. */
    MR_QUERY_MOST_SCANS = 1024,
};

typedef enum {
    MR_QUERY_ALL,
    MR_QUERY_GROUP,
    MR_QUERY_ANY_WORD,
    MR_QUERY_PHRASE,
    MR_QUERY_PATTERN,
    MR_QUERY_FUZZY,
    MR_QUERY_RANGE,
} mr_query_kind;

typedef enum {
    MR_CLAUSE_OPTIONAL,
    MR_CLAUSE_REQUIRED,
    MR_CLAUSE_PROHIBITED,
} mr_clause_role;

typedef struct {
    mr_str text;
    uint64_t hash;
    size_t earlier_twin; /* In a phrase: the last such word before it, or else its own index. */
} mr_query_word;

typedef struct {
    mr_str text; /* Absent for an open end. */
    bool included;
} mr_query_bound;

typedef struct mr_query {
    mr_query_kind kind;
    size_t field;          /* An index into the searched fields; their count for any other. */
    mr_clause_role role;   /* In its group. */
    struct mr_query *next; /* In its group. */
    union {
        const struct mr_query *clauses;
        struct {
            const mr_query_word *items;
            size_t count;
            int64_t slop;
        } words;
        const mr_pattern *pattern;
        struct {
            mr_str text;
            int edits;
        } fuzzy;
        struct {
            mr_query_bound low;
            mr_query_bound high;
        } range;
    };
} mr_query;

typedef struct {
    const mr_query *query;
    mr_str unsearched_field; /* One that the query names and `fields` lacks, or absent. */
} mr_parsed_query;

/* The first of `fields` is the default. Fails with MR_ERR_CONFIG, naming the place. */
mr_status mr_query_parse(mr_arena *arena, mr_str text, mr_str_list fields, mr_parsed_query *parsed,
                         mr_error *err);

/* A document under test. A field is indexed when a query first needs it. */
typedef struct {
    mr_doc *doc;
    mr_str_list fields;
    mr_word_index *indexes;
} mr_query_subject;

mr_query_subject mr_query_subject_of(mr_doc *doc, mr_str_list fields);
bool mr_query_matches(const mr_query *query, const mr_query_subject *subject);

#endif
