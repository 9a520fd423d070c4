/* Reading a collection's schema, to learn how a field can be matched. */
#include "indexers/solr/schema.h"

#include "millrace/text.h"

/* From this version of the schema's syntax, a field has docValues unless it says otherwise. */
#define DOC_VALUES_BY_DEFAULT 1.7

mr_status mr_solr_read_schema(const mr_solr_target *target, const mr_value **schema, mr_error *err)
{
    const mr_value *reply;
    MR_TRY(mr_solr_call(target, "/schema?wt=json", MR_STR_NONE, &reply, err));
    *schema = mr_solr_member(reply, "schema");
    return *schema ? MR_OK : mr_fail(err, MR_ERR_FATAL, "Solr's reply to /schema has no schema");
}

const mr_value *mr_solr_schema_entry(const mr_value *schema, const char *list, mr_str name,
                                     mr_arena *arena)
{
    const mr_value *entries = mr_solr_member(schema, list);
    for (size_t i = 0; i < mr_value_count(entries); i++)
        if (mr_str_equal(mr_solr_text(mr_value_at(entries, i), "name", arena), name))
            return mr_value_at(entries, i);
    return NULL;
}

/* A pattern may start or end with a star. */
static bool fits(mr_str name, mr_str pattern)
{
    if (!pattern.len || name.len + 1 < pattern.len)
        return false;
    size_t fixed = pattern.len - 1;
    if (pattern.ptr[0] == '*')
        return memcmp(name.ptr + name.len - fixed, pattern.ptr + 1, fixed) == 0;
    return pattern.ptr[fixed] == '*' ? memcmp(name.ptr, pattern.ptr, fixed) == 0
                                     : mr_str_equal(name, pattern);
}

/* Solr lists dynamic fields in the order in which it tries them. */
static const mr_value *find_field(const mr_value *schema, mr_str name, mr_arena *arena)
{
    const mr_value *field = mr_solr_schema_entry(schema, "fields", name, arena);
    const mr_value *dynamic = mr_solr_member(schema, "dynamicFields");
    for (size_t i = 0; !field && i < mr_value_count(dynamic); i++)
        if (fits(name, mr_solr_text(mr_value_at(dynamic, i), "name", arena)))
            field = mr_value_at(dynamic, i);
    return field;
}

static bool property(const mr_value *field, const mr_value *type, const char *name, bool otherwise)
{
    const mr_value *value = mr_solr_member(field, name);
    if (!value)
        value = mr_solr_member(type, name);
    return value ? mr_value_as_bool(value) : otherwise;
}

static bool changes_text(const mr_value *type, mr_arena *arena)
{
    const mr_value *analyzer = mr_solr_member(type, "indexAnalyzer");
    if (!analyzer)
        analyzer = mr_solr_member(type, "analyzer");
    if (!analyzer) {
        mr_str class_name = mr_solr_text(type, "class", arena);
        return fits(class_name, MR_STR("*TextField")) ||
               fits(class_name, MR_STR("*CollationField"));
    }
    const mr_value *tokenizer = mr_solr_member(analyzer, "tokenizer");
    bool keeps_whole =
        mr_str_equal_nocase(mr_solr_text(tokenizer, "name", arena), MR_STR("keyword")) ||
        fits(mr_solr_text(tokenizer, "class", arena), MR_STR("*.KeywordTokenizerFactory"));
    return !keeps_whole || mr_value_count(mr_solr_member(analyzer, "filters")) ||
           mr_value_count(mr_solr_member(analyzer, "charFilters"));
}

/* NULL if a term query on the field is exact. */
static const char *obstacle_in(const mr_value *schema, const mr_value *field, mr_arena *arena)
{
    const mr_value *type =
        mr_solr_schema_entry(schema, "fieldTypes", mr_solr_text(field, "type", arena), arena);
    if (changes_text(type, arena))
        return "is analysed text, in which other values would match too";
    const mr_value *version = mr_solr_member(schema, "version");
    bool has_doc_values = version && mr_value_as_double(version) >= DOC_VALUES_BY_DEFAULT;
    if (!property(field, type, "indexed", true) &&
        !property(field, type, "docValues", has_doc_values))
        return "is not indexed";
    return NULL;
}

static size_t java_length(mr_str text)
{
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        length += (size_t)((byte & 0xC0) != 0x80) + (byte >= 0xF0);
    }
    return length;
}

static size_t count_sources(const mr_value *copies, mr_str destination, mr_arena *arena)
{
    size_t count = 0;
    for (size_t i = 0; i < mr_value_count(copies); i++)
        count += fits(destination, mr_solr_text(mr_value_at(copies, i), "dest", arena));
    return count;
}

/* Such as the NAME_str that Solr adds beside a text field whose type it guessed. */
static mr_str find_exact_copy(const mr_value *schema, mr_str field, mr_str value, mr_arena *arena)
{
    const mr_value *copies = mr_solr_member(schema, "copyFields");
    for (size_t i = 0; i < mr_value_count(copies); i++) {
        const mr_value *copy = mr_value_at(copies, i);
        if (!mr_str_equal(mr_solr_text(copy, "source", arena), field))
            continue;
        mr_str name = mr_solr_text(copy, "dest", arena);
        const mr_value *destination = find_field(schema, name, arena);
        const mr_value *limit = mr_solr_member(copy, "maxChars");
        bool is_whole = !limit || (int64_t)java_length(value) < mr_value_as_int(limit);
        if (destination && is_whole && !obstacle_in(schema, destination, arena) &&
            count_sources(copies, name, arena) == 1)
            return name;
    }
    return MR_STR_NONE;
}

mr_status mr_solr_exact_field(const mr_value *schema, mr_str field, mr_str value, mr_arena *arena,
                              mr_str *exact, mr_error *err)
{
    const mr_value *found = find_field(schema, field, arena);
    const char *obstacle = found ? obstacle_in(schema, found, arena) : NULL;
    *exact = obstacle ? find_exact_copy(schema, field, value, arena) : found ? field : MR_STR_NONE;
    if (!obstacle || exact->ptr)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "cannot delete by the field '%s', which %s; give it the type 'string' in "
                   "Solr's schema",
                   mr_text_excerpt(field).text, obstacle);
}
