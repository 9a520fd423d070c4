/* The list of built-in stages: a new stage adds one line here. */
#include "stages/stages.h"

#define EACH_STAGE(X)                                                                              \
    X(add_random_boolean)                                                                          \
    X(add_random_date)                                                                             \
    X(add_random_double)                                                                           \
    X(add_random_int)                                                                              \
    X(add_random_nested_field)                                                                     \
    X(add_random_string)                                                                           \
    X(apply_file_handlers)                                                                         \
    X(apply_jsonata)                                                                               \
    X(apply_jsoup)                                                                                 \
    X(apply_ocr)                                                                                   \
    X(apply_regex)                                                                                 \
    X(base64_decode)                                                                               \
    X(chunk_text)                                                                                  \
    X(collapse_children_documents)                                                                 \
    X(compute_field_size)                                                                          \
    X(concatenate)                                                                                 \
    X(contains)                                                                                    \
    X(copy_fields)                                                                                 \
    X(create_children)                                                                             \
    X(create_static_teaser)                                                                        \
    X(delete_fields)                                                                               \
    X(dictionary_lookup)                                                                           \
    X(drop_document)                                                                               \
    X(drop_values)                                                                                 \
    X(elasticsearch_lookup)                                                                        \
    X(embedded_python)                                                                             \
    X(emit_docs_to_delete_by_prefix)                                                               \
    X(emit_nested_children)                                                                        \
    X(external_python)                                                                             \
    X(extract_entities)                                                                            \
    X(extract_entities_fst)                                                                        \
    X(extract_first_character)                                                                     \
    X(fetch_file_content)                                                                          \
    X(fetch_uri)                                                                                   \
    X(hash_field_value_to_bucket)                                                                  \
    X(length)                                                                                      \
    X(match_query)                                                                                 \
    X(normalize_field_names)                                                                       \
    X(normalize_text)                                                                              \
    X(openai_embed)                                                                                \
    X(parse_date)                                                                                  \
    X(parse_file_path)                                                                             \
    X(parse_floats)                                                                                \
    X(parse_json)                                                                                  \
    X(print)                                                                                       \
    X(prompt_ollama)                                                                               \
    X(query_database)                                                                              \
    X(query_opensearch)                                                                            \
    X(random_vector)                                                                               \
    X(remove_diacritics)                                                                           \
    X(remove_duplicate_values)                                                                     \
    X(remove_empty_fields)                                                                         \
    X(rename_fields)                                                                               \
    X(replace_patterns)                                                                            \
    X(set_static_values)                                                                           \
    X(skip_document)                                                                               \
    X(split_field_values)                                                                          \
    X(text_extractor)                                                                              \
    X(timestamp)                                                                                   \
    X(trim_whitespace)                                                                             \
    X(truncate_field)                                                                              \
    X(xpath_extractor)

#define DECLARE(name) extern const mr_stage_def mr_stage_##name;
#define LIST(name) &mr_stage_##name.component,

EACH_STAGE(DECLARE)

const mr_component *const mr_builtin_stages[] = {EACH_STAGE(LIST) NULL};
