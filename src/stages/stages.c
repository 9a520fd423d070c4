/* The list of built-in stages: a new stage adds one line here. */
#include "stages/stages.h"

#define EACH_STAGE(X)                                                                              \
    X(apply_file_handlers)                                                                         \
    X(apply_regex)                                                                                 \
    X(concatenate)                                                                                 \
    X(create_children)                                                                             \
    X(dictionary_lookup)                                                                           \
    X(drop_document)                                                                               \
    X(emit_docs_to_delete_by_prefix)                                                               \
    X(emit_nested_children)                                                                        \
    X(fetch_file_content)                                                                          \
    X(normalize_text)                                                                              \
    X(parse_date)                                                                                  \
    X(print)                                                                                       \
    X(rename_fields)                                                                               \
    X(set_static_values)                                                                           \
    X(skip_document)                                                                               \
    X(split_field_values)                                                                          \
    X(trim_whitespace)

#define DECLARE(name) extern const mr_stage_def mr_stage_##name;
#define LIST(name) &mr_stage_##name.component,

EACH_STAGE(DECLARE)

const mr_component *const mr_builtin_stages[] = {EACH_STAGE(LIST) NULL};
