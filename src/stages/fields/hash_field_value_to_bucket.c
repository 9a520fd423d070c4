/* HashFieldValueToBucket: choose one of a list of labels by a hash. */
#include <stdlib.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "millrace/stage.h"

typedef struct {
    mr_str field;
    mr_str dest;
    mr_str_list buckets;
} hash_field_value_to_bucket;

static const mr_option options[] = {
    {.name = "fieldName",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is hashed. Without one, the id is.",
     .offset = offsetof(hash_field_value_to_bucket, field)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that gets the bucket.",
     .offset = offsetof(hash_field_value_to_bucket, dest)},
    {.name = "buckets",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "The labels to choose from.",
     .offset = offsetof(hash_field_value_to_bucket, buckets)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const hash_field_value_to_bucket *stage = self;
    if (!mr_str_equal(stage->field, MR_STR("id")))
        mr_setup_warn(setup, "fieldName",
                      "Lucille hashes the id whatever fieldName says, so its buckets differ from "
                      "these; to keep them, write fieldName: id");
}

/* Java's String.hashCode, which is over UTF-16 units. */
static int32_t hash_code(mr_str text)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    uint32_t hash = 0;
    for (size_t at = 0; at < text.len;) {
        const uint8_t *p = bytes + at;
        if (text.len - at >= 4 && (p[0] | p[1] | p[2] | p[3]) < 0x80) {
            /* Four steps at once, so that they need not wait for each other. */
            hash = hash * (31U * 31 * 31 * 31) + p[0] * (31U * 31 * 31) + p[1] * (31U * 31) +
                   p[2] * 31U + p[3];
            at += 4;
            continue;
        }
        UChar32 c;
        U8_NEXT_UNSAFE(bytes, at, c);
        hash = 31 * hash + (U_IS_BMP(c) ? (uint32_t)c : U16_LEAD(c));
        if (!U_IS_BMP(c))
            hash = 31 * hash + U16_TRAIL(c);
    }
    return (int32_t)hash;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const hash_field_value_to_bucket *stage = self;
    mr_str text = mr_doc_text(doc, stage->field);
    int32_t remainder = hash_code(text.ptr ? text : mr_doc_id(doc)) % (int32_t)stage->buckets.count;
    return mr_doc_set_text(doc, stage->dest, stage->buckets.items[abs(remainder)], err);
}

const mr_stage_def mr_stage_hash_field_value_to_bucket = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "HashFieldValueToBucket",
            .summary = "Choose a bucket by Java's hash code of a field, so that equal values "
                       "always share one.",
            .example = "fieldName: id, dest: shard, buckets: [a, b, c]",
            .options = options,
            .size = sizeof(hash_field_value_to_bucket),
            .prepare = prepare,
        },
    .process = process,
};
