/* Moving files away once their documents have settled. */
#ifndef MR_CONNECTORS_MOVER_H
#define MR_CONNECTORS_MOVER_H

#include "millrace/store.h"

typedef struct {
    mr_str location; /* Absent when such files stay where they are. */
    mr_store_path path;
    char *real_path; /* Of a local one. */
} mr_move_folder;

typedef struct {
    mr_move_folder done;
    mr_move_folder failed;
    _Atomic uint64_t clashes; /* Numbers the files whose name was taken. */
    mr_cancel *cancel;
    struct mr_thread_pool *threads; /* For an object store, where a move takes three requests. */
} mr_mover;

/* `moveToAfterProcessing` and `moveToErrorFolder`, for an MR_OPT_GROUP. */
extern const mr_option mr_mover_options[];

/* `block` is what comes before those keys: "" or "fileOptions.". The files are in `source`. */
void mr_mover_prepare(mr_mover *mover, mr_setup *setup, const char *block, const mr_store *source);
bool mr_mover_is_on(const mr_mover *mover);
/* From `pre_execute`: creates the folders. */
mr_status mr_mover_start(mr_mover *mover, mr_run *run, mr_error *err);
/* From `close`: waits for the moves that are under way. */
void mr_mover_finish(mr_mover *mover);
/* Whether files are moved to this folder. A local one is known by its `real_path`. */
bool mr_mover_owns(const mr_mover *mover, const mr_store_path *folder, const char *real_path);
bool mr_mover_owns_below(const mr_mover *mover, const mr_store_path *folder);
/* Moves the file by how all that was published since the last call settles. With a NULL `file`,
   that is held against no file. */
void mr_mover_settle(mr_mover *mover, mr_publisher *publisher, const mr_entry *file);

#endif
