/* The document that stands for a whole file. */
#ifndef MR_CONNECTORS_FILE_DOCUMENT_H
#define MR_CONNECTORS_FILE_DOCUMENT_H

#include "millrace/input.h"
#include "millrace/publisher.h"

/* Without its content. It borrows `uri`. */
mr_status mr_file_document(mr_arena *arena, mr_str id_prefix, mr_str uri, const mr_file_info *info,
                           mr_doc **doc, mr_error *err);
/* `content` may be absent. */
mr_status mr_file_publish_document(mr_publisher *publisher, mr_str id_prefix, mr_str uri,
                                   const mr_file_info *info, mr_str content, mr_error *err);

#endif
