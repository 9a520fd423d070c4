/* Writing a document's embedding. The usual one is checked as text, and never decoded. */
#include "indexers/vector.h"

#include <glib.h>
#include <math.h>

#include "millrace/json.h"
#include "millrace/simd.h"

void mr_vector_prepare(mr_setup *setup, const char *key, mr_str field)
{
    if (field.ptr && !mr_setup_need_field(setup, field))
        mr_setup_error(setup, key, "'%s' holds the vector, but is on indexer.blacklist", field.ptr);
}

/* The length of a JSON list of numbers that have no positive exponent; 0 for other JSON. */
static size_t count_plain_numbers(mr_str json)
{
    if (json.ptr[0] != '[' || json.len == strlen("[]"))
        return 0;
    const char *end = json.ptr + json.len - 1;
    size_t commas = 0;
    uint64_t exponents = 0;
    for (const char *p = json.ptr + 1; p < end; p += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(p, end);
        uint32_t letters = MR_BLOCK_WHERE(block, bytes, (bytes | 0x20) == 'e');
        uint32_t numeric = MR_BLOCK_WHERE(block, bytes, (bytes - ',') <= '9' - ',');
        exponents = exponents >> MR_BLOCK_SIZE | (uint64_t)letters << 1;
        if ((letters | numeric) != block.valid || (uint32_t)exponents & ~mr_block_equal(block, '-'))
            return 0;
        commas += (size_t)__builtin_popcount(mr_block_equal(block, ','));
    }
    return commas + 1;
}

static bool is_number(const mr_value *value)
{
    mr_kind kind = mr_value_kind(value);
    return kind == MR_INT || kind == MR_FLOAT || kind == MR_DOUBLE;
}

static mr_status check_each_number(mr_doc *doc, mr_str field, mr_vector *vector, mr_error *err)
{
    const mr_value *list = mr_doc_get(doc, field);
    *vector = (mr_vector){.is_zero = true};
    if (!list || mr_value_kind(list) == MR_NULL)
        return MR_OK;
    if (mr_value_kind(list) != MR_ARRAY)
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%.*s' is %s, expected a list of numbers",
                       MR_STR_ARG(field), mr_value_type_name(list));

    vector->dimension = mr_value_count(list);
    for (size_t i = 0; i < vector->dimension; i++) {
        const mr_value *item = mr_value_at(list, i);
        if (!is_number(item))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "item %zu of field '%.*s' is %s, expected a number", i + 1,
                           MR_STR_ARG(field), mr_value_type_name(item));
        float number = (float)mr_value_as_double(item);
        if (!isfinite(number))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "item %zu of field '%.*s' is not a finite 32-bit float", i + 1,
                           MR_STR_ARG(field));
        vector->is_zero &= number == 0;
    }
    return MR_OK;
}

mr_status mr_vector_write(mr_buf *out, mr_doc *doc, mr_str field, mr_vector *vector, mr_error *err)
{
    size_t start = out->len;
    mr_json_write_field(out, doc, field);
    mr_str json = {out->data + start, out->len - start};
    *vector = (mr_vector){.dimension = count_plain_numbers(json)};
    if (MR_LIKELY(vector->dimension && (float)g_ascii_strtod(json.ptr + 1, NULL) != 0))
        return MR_OK;
    return check_each_number(doc, field, vector, err);
}
