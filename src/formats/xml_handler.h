/* XMLFileHandler's settings, which XMLConnector shares. */
#ifndef MR_FORMATS_XML_HANDLER_H
#define MR_FORMATS_XML_HANDLER_H

#include "millrace/handler.h"

typedef struct {
    mr_str record_path;
    mr_str id_path;
    mr_str id_xpath;
    mr_str output_field;
    mr_str encoding;
    bool skip_empty_id;
    mr_str_list id_steps; /* `id_path` from the record's own element down. */
    mr_str id_prefix;
    mr_limits limits;
} mr_xml_handler;

extern const mr_option mr_xml_options[];
extern const mr_handler_def mr_handler_xml;

#endif
