/*
 * Where a ledger is kept: one SQL table of binary blocks. A row for each document would cost more
 * than indexing it. One thread at a time may use a shelf.
 */
#ifndef MR_ENGINE_SYNC_SHELF_H
#define MR_ENGINE_SYNC_SHELF_H

#include "millrace/sql.h"

/* These numbers are stored. */
typedef enum {
    MR_BLOCK_HEADER = 1,
    MR_BLOCK_UNITS = 2,
    MR_BLOCK_CLAIMS = 3,
    MR_BLOCK_DOOMED = 4, /* Claims whose ids are still to be deleted from the index. */
    MR_BLOCK_JOURNAL = 5,
    MR_BLOCK_PROGRESS = 6,
    MR_BLOCK_HOLDER = 7,
    MR_BLOCK_VOYAGES = 8, /* See engine/kafka/voyage.h. */
} mr_block_kind;

enum {
    MR_ALL_PARTS = -1,
    MR_BLOCK_BYTES = 512 << 10, /* Writers start another block once they pass this. */
};

typedef struct mr_shelf mr_shelf;

/* Fails if another run has it open. A dry shelf creates nothing, and its changes are undone. */
mr_status mr_shelf_open(const mr_sql_database *database, mr_str table, bool is_dry,
                        mr_shelf **shelf, mr_error *err);
/* Undoes an open transaction. Takes NULL too. */
void mr_shelf_close(mr_shelf *shelf);

/* Transactions nest, and only the outermost counts. */
mr_status mr_shelf_begin(mr_shelf *shelf, mr_error *err);
mr_status mr_shelf_commit(mr_shelf *shelf, mr_error *err);
/* Undoes the outermost, and drops all later changes: the shelf is then only good for closing. */
void mr_shelf_abandon(mr_shelf *shelf);

mr_status mr_shelf_put(mr_shelf *shelf, mr_block_kind kind, int part, int64_t number, mr_str block,
                       mr_error *err);
mr_status mr_shelf_remove(mr_shelf *shelf, mr_block_kind kind, int part, mr_error *err);

/* `visit` gets the blocks in order, and must not use the shelf. */
typedef mr_status mr_block_visitor(void *data, mr_str block, mr_error *err);
mr_status mr_shelf_read(mr_shelf *shelf, mr_block_kind kind, int part, mr_block_visitor *visit,
                        void *data, mr_error *err);
/* Appends the blocks to `out`. */
mr_status mr_shelf_load(mr_shelf *shelf, mr_block_kind kind, int part, mr_buf *out, mr_error *err);

/* Replaces the blocks of one part: add whole records to `block`, calling mr_blocks_step after each.
 */
typedef struct {
    mr_shelf *shelf;
    mr_block_kind kind;
    int part;
    mr_buf block;
    int64_t count;
} mr_blocks;

mr_status mr_blocks_step(mr_blocks *blocks, mr_error *err);
/* Frees the buffer, and writes the rest if `status` is MR_OK. */
mr_status mr_blocks_finish(mr_blocks *blocks, mr_status status, mr_error *err);

#endif
