/* JsonFileHandler's settings, which JSONConnector shares. */
#ifndef MR_FORMATS_JSON_HANDLER_H
#define MR_FORMATS_JSON_HANDLER_H

#include "formats/id_rule.h"
#include "millrace/handler.h"

typedef struct {
    mr_id_rule ids;
    mr_field_filter filter;
    mr_str encoding;
    mr_limits limits;
} mr_json_handler;

extern const mr_option mr_json_options[];
extern const mr_handler_def mr_handler_json;

#endif
