/* Moving files away once their documents have settled. */
#ifndef MR_CONNECTORS_MOVER_H
#define MR_CONNECTORS_MOVER_H

#include "millrace/publisher.h"

typedef struct {
    mr_str location; /* Absent when such files stay where they are. */
    const char *path;
    char *real_path;
} mr_move_folder;

typedef struct {
    mr_move_folder done;
    mr_move_folder failed;
    uint64_t clashes; /* Numbers the files whose name was taken. */
} mr_mover;

/* `moveToAfterProcessing` and `moveToErrorFolder`, for an MR_OPT_GROUP. */
extern const mr_option mr_mover_options[];

/* `block` is what comes before those keys: "" or "fileOptions.". */
void mr_mover_prepare(mr_mover *mover, mr_setup *setup, const char *block);
bool mr_mover_is_on(const mr_mover *mover);
/* From `pre_execute`: creates the folders. */
mr_status mr_mover_start(mr_mover *mover, mr_error *err);
bool mr_mover_owns(const mr_mover *mover, const char *real_path);
/* Moves the file by how all that was published since the last call settles. With a NULL `path`,
   that is held against no file. */
void mr_mover_settle(mr_mover *mover, mr_publisher *publisher, const char *path);

#endif
