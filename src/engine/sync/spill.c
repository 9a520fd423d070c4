#include "engine/sync/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 30 << 10
};

typedef struct {
    off_t offset;
    size_t length;
} piece;

struct mr_spill {
    int file;
    off_t size;
    struct spill_part {
        GArray *pieces; /* In the file. */
        mr_buf rest;
    } parts[MR_LEDGER_PARTS];
};

mr_spill *mr_spill_new(void)
{
    mr_spill *spill = g_new0(mr_spill, 1);
    spill->file = -1;
    for (size_t i = 0; i < MR_LEDGER_PARTS; i++)
        spill->parts[i].pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    return spill;
}

void mr_spill_free(mr_spill *spill)
{
    if (spill->file >= 0)
        close(spill->file);
    for (size_t i = 0; i < MR_LEDGER_PARTS; i++) {
        g_array_unref(spill->parts[i].pieces);
        mr_buf_free(&spill->parts[i].rest);
    }
    g_free(spill);
}

static mr_status check_transfer(ssize_t done, size_t wanted, mr_error *err)
{
    if (done == (ssize_t)wanted)
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL, "cannot use a temporary file in %s (TMPDIR): %s",
                   g_get_tmp_dir(), g_strerror(done < 0 ? errno : ENOSPC));
}

static mr_status write_piece(mr_spill *spill, struct spill_part *part, mr_error *err)
{
    if (spill->file < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "millrace-XXXXXX", NULL);
        if ((spill->file = mkostemp(path, O_CLOEXEC)) < 0)
            return check_transfer(-1, 0, err);
        unlink(path);
    }
    piece added = {spill->size, part->rest.len};
    g_array_append_val(part->pieces, added);
    spill->size += (off_t)added.length;
    part->rest.len = 0;
    return check_transfer(pwrite(spill->file, part->rest.data, added.length, added.offset),
                          added.length, err);
}

mr_status mr_spill_add(mr_spill *spill, const mr_claim *claim, mr_error *err)
{
    struct spill_part *part = &spill->parts[mr_claim_target(claim) % MR_LEDGER_PARTS];
    mr_claim_write(&part->rest, claim);
    return part->rest.len < PIECE_BYTES ? MR_OK : write_piece(spill, part, err);
}

mr_status mr_spill_load(mr_spill *spill, int part, mr_buf *out, mr_error *err)
{
    const GArray *pieces = spill->parts[part].pieces;
    for (guint i = 0; i < pieces->len; i++) {
        piece next = g_array_index(pieces, piece, i);
        ssize_t done =
            pread(spill->file, mr_buf_reserve(out, next.length), next.length, next.offset);
        MR_TRY(check_transfer(done, next.length, err));
        out->len += next.length;
    }
    mr_buf_append(out, mr_buf_str(&spill->parts[part].rest));
    return MR_OK;
}
