/* VideoFileHandler. */
#ifndef MR_FORMATS_VIDEO_HANDLER_H
#define MR_FORMATS_VIDEO_HANDLER_H

#include "millrace/handler.h"

extern const mr_handler_def mr_handler_video;

#endif
