/* Files that any number of stages and workers add whole lines to. */
#ifndef MR_STAGES_LINE_FILE_H
#define MR_STAGES_LINE_FILE_H

#include "millrace/stage.h"

typedef struct mr_line_files mr_line_files;
typedef struct mr_line_file mr_line_file;

/* The job's set of files, which stay open until it ends. */
mr_line_files *mr_line_files_of(mr_setup *setup);
/* Only the first call for a path opens it, and so can `truncate` it. Errors are fatal. */
mr_status mr_line_file_open(mr_line_files *files, const char *path, bool truncate,
                            mr_line_file **file, mr_error *err);
/* `line` includes its line break. It is in the file when this returns. */
mr_status mr_line_file_write(mr_line_file *file, mr_str line, mr_error *err);

#endif
