/* The file handlers that are built in. */
#include "formats/handlers.h"

#include "formats/csv_handler.h"
#include "formats/json_handler.h"
#include "formats/video_handler.h"
#include "formats/xlsx_handler.h"
#include "formats/xml_handler.h"

const mr_component *const mr_builtin_handlers[] = {
    &mr_handler_csv.component,  &mr_handler_json.component, &mr_handler_video.component,
    &mr_handler_xlsx.component, &mr_handler_xml.component,  NULL,
};
