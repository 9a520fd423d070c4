/* DetectLanguage: name the language that a document's text is in. */

#include <math.h>

#include "cld2.h"
#include "millrace/stage.h"
#include "millrace/text.h"

typedef struct {
    mr_str_list source;
    mr_str language_field;
    mr_str confidence_field;
    int64_t min_length;
    int64_t max_length;
    double min_probability;
    mr_update_mode update_mode;
    mr_buf text;
} detect_language;

static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields to read. All of their values are joined into one text.",
     .offset = offsetof(detect_language, source)},
    {.name = "languageField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field for the language's code, such as en, he or zh-cn.",
     .offset = offsetof(detect_language, language_field)},
    {.name = "languageConfidenceField",
     .type = MR_OPT_FIELD,
     .default_value = "languageConfidence",
     .help = "Field for the confidence, from 0 to 1.",
     .offset = offsetof(detect_language, confidence_field)},
    {.name = "minLength",
     .type = MR_OPT_INT,
     .default_value = "50",
     .help = "Nothing is written for a text of fewer characters.",
     .offset = offsetof(detect_language, min_length)},
    {.name = "maxLength",
     .type = MR_OPT_INT,
     .default_value = "10000",
     .min = "0",
     .max = "10000000",
     .help = "Most characters to examine, from the start of the text.",
     .offset = offsetof(detect_language, max_length)},
    {.name = "minProbability",
     .type = MR_OPT_NUMBER,
     .default_value = "0.95",
     .help = "Nothing is written when the confidence is lower.",
     .offset = offsetof(detect_language, min_probability)},
    MR_UPDATE_MODE_OPTION(offsetof(detect_language, update_mode)),
    {0},
};

static mr_status stop(void *self, mr_error *err)
{
    detect_language *stage = self;
    mr_buf_free(&stage->text);
    return MR_OK;
}

/* Joins up to maxLength of the sources into `stage->text`. Returns whether they have minLength. */
static bool join_sources(detect_language *stage, mr_doc *doc)
{
    int64_t enough = stage->min_length > stage->max_length ? stage->min_length : stage->max_length;
    int64_t length = 0;
    stage->text.len = 0;
    for (size_t source = 0; source < stage->source.count && length < enough; source++) {
        const mr_value *values = mr_doc_get(doc, stage->source.items[source]);
        for (size_t i = 0; i < mr_value_count(values) && length < enough; i++) {
            mr_str text = mr_value_text(mr_value_at(values, i), mr_doc_arena(doc));
            if (text.len && length < stage->max_length)
                mr_buf_append(&stage->text,
                              mr_utf16_prefix(text, (size_t)(stage->max_length - length)));
            length += text.len ? (int64_t)mr_utf16_length(text) : 0;
        }
    }
    return length >= stage->min_length;
}

/* Where CLD2's code is not the one that Lucille writes, or is obsolete. It takes much Croatian for
   Bosnian. */
static mr_str usual_code(const char *code)
{
    static const char *const renamed[][2] = {
        {"bs", "hr"}, {"iw", "he"},    {"jw", "jv"},
        {"nn", "no"}, {"zh", "zh-cn"}, {"zh-Hant", "zh-tw"},
    };
    for (size_t i = 0; i < MR_COUNT(renamed); i++) {
        if (strcmp(code, renamed[i][0]) == 0)
            return mr_str_from(renamed[i][1]);
    }
    return mr_str_from(code);
}

/* CLD2 gives shares of the text, and names and borrowed words lower the main one. Cubing the odds
   lets clear text pass 0.95, and leaves an even mixture at 0.5. */
static double confidence_in(mr_cld2_result found)
{
    int unrecognised = 100 - found.percent - found.rival_percent;
    double in_favour = pow(found.percent, 3);
    double against = pow(found.rival_percent + unrecognised / 2.0, 3);
    return fmin(floor(100 * in_favour / (in_favour + against)), 99) / 100;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    detect_language *stage = self;
    if (!join_sources(stage, doc))
        return MR_OK;
    memset(mr_buf_reserve(&stage->text, MR_CLD2_PADDING), 0, MR_CLD2_PADDING);
    mr_cld2_result found = mr_cld2_detect(stage->text.data, (int)stage->text.len);
    if (!found.code || !found.percent)
        return MR_OK;
    double confidence = confidence_in(found);
    if (confidence < stage->min_probability)
        return MR_OK;
    mr_arena *arena = mr_doc_arena(doc);
    MR_TRY(mr_doc_update(doc, stage->language_field, stage->update_mode,
                         mr_value_string(arena, usual_code(found.code)), err));
    return mr_doc_update(doc, stage->confidence_field, stage->update_mode,
                         mr_value_double(arena, confidence), err);
}

static const mr_stage_def definition = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "DetectLanguage",
            .summary = "Write the language that a text is in, and a confidence.",
            .example = "source: [title, body], languageField: language",
            .options = options,
            .size = sizeof(detect_language),
        },
    .stop = stop,
    .process = process,
};

const mr_component *const mr_plugin_components[] = {&definition.component, NULL};
