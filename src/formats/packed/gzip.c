/* gzip, through ISA-L, which is more than twice as fast as zlib. */
#include <glib.h>
#include <isa-l/igzip_lib.h>

#include "formats/packed/packed.h"

enum {
    LONGEST_HEADER = 1 << 20,
    FIXED_HEADER = 10,
    HAS_CHECKSUM = 2,
    HAS_EXTRA = 4,
    HAS_NAME = 8,
    HAS_COMMENT = 16,
};

typedef struct {
    mr_input *packed;
    mr_allowance allowance;
    bool is_in_member;
    struct inflate_state inflater;
} gunzip;

/* More than `bytes.len` if the header does not end within them. */
static size_t header_length(mr_str bytes)
{
    const uint8_t *header = (const uint8_t *)bytes.ptr;
    size_t length = FIXED_HEADER;
    if (bytes.len < length + 2)
        return SIZE_MAX;
    if (header[3] & HAS_EXTRA)
        length += 2 + header[length] + (size_t)header[length + 1] * 256;
    for (int text = HAS_NAME; text <= HAS_COMMENT && length <= bytes.len; text *= 2) {
        if (header[3] & text)
            length += strnlen(bytes.ptr + length, bytes.len - length) + 1;
    }
    return length + (header[3] & HAS_CHECKSUM ? 2 : 0);
}

/* ISA-L 2.30 loses its place in a header that arrives in two parts, so it is not shown one. */
static mr_status skip_header(mr_input *packed, mr_error *err)
{
    MR_TRY(mr_input_want(packed, FIXED_HEADER, err));
    mr_str bytes = mr_input_window(packed);
    if (bytes.len > 2 && !mr_str_starts_with(bytes, MR_STR("\x1F\x8B\x08")))
        return mr_fail_damaged("it holds bytes that are not gzip data", err);
    while (header_length(bytes) > bytes.len) {
        if (mr_input_ended(packed) || bytes.len > LONGEST_HEADER)
            return mr_fail_damaged("a gzip header does not end", err);
        MR_TRY(mr_input_fill(packed, err));
        bytes = mr_input_window(packed);
    }
    mr_input_consume(packed, header_length(bytes));
    return MR_OK;
}

/* A file is any number of members, and tape drivers pad it with zeros. */
static mr_status start_member(gunzip *self, bool *ended, mr_error *err)
{
    for (;; mr_input_consume(self->packed, 1)) {
        MR_TRY(mr_input_want(self->packed, 1, err));
        mr_str bytes = mr_input_window(self->packed);
        *ended = !bytes.len;
        if (*ended)
            return MR_OK;
        if (bytes.ptr[0])
            break;
    }
    MR_TRY(skip_header(self->packed, err));
    isal_inflate_init(&self->inflater);
    self->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->is_in_member = true;
    return MR_OK;
}

static mr_status inflate_some(gunzip *self, char *bytes, size_t capacity, size_t *count,
                              mr_error *err)
{
    struct inflate_state *inflater = &self->inflater;
    MR_TRY(mr_input_want(self->packed, 1, err));
    mr_str offered = mr_input_window(self->packed);
    offered.len = MIN(offered.len, INT32_MAX);
    inflater->next_in = (uint8_t *)offered.ptr;
    inflater->avail_in = (uint32_t)offered.len;
    inflater->next_out = (uint8_t *)bytes;
    inflater->avail_out = (uint32_t)MIN(capacity, INT32_MAX);
    int result = isal_inflate(inflater);
    if (result != ISAL_DECOMP_OK)
        return mr_fail_damaged(result == ISAL_INCORRECT_CHECKSUM ? "its gzip checksum is wrong"
                                                                 : "its gzip data is invalid",
                               err);
    mr_input_consume(self->packed, offered.len - inflater->avail_in);
    *count = (size_t)((char *)inflater->next_out - bytes);
    self->is_in_member = inflater->block_state != ISAL_BLOCK_FINISH;
    if (self->is_in_member && !offered.len && !*count)
        return mr_fail_damaged("its gzip data ends too soon", err);
    return mr_allowance_spend(&self->allowance, *count, err);
}

static mr_status read_gzip(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                           mr_error *err)
{
    gunzip *self = state;
    for (*count = 0; !*count && !*ended;)
        MR_TRY(self->is_in_member ? inflate_some(self, bytes, capacity, count, err)
                                  : start_member(self, ended, err));
    return MR_OK;
}

mr_stream mr_gunzip(mr_input *packed, mr_allowance allowance)
{
    gunzip *self = g_new(gunzip, 1);
    self->packed = packed;
    self->allowance = allowance;
    self->is_in_member = false;
    return (mr_stream){read_gzip, g_free, self};
}
