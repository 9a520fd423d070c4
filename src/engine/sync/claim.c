/* Words are eight bytes, the lowest first. A text follows its length, in seven bits a byte. */
#include "engine/sync/claim.h"

void mr_wire_add_word(mr_buf *out, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    mr_buf_append(out, (mr_str){(const char *)&word, sizeof word});
}

void mr_wire_add_text(mr_buf *out, mr_str text)
{
    size_t length = text.len;
    for (; length >= 0x80; length >>= 7)
        mr_buf_put(out, (char)(length | 0x80));
    mr_buf_put(out, (char)length);
    mr_buf_append(out, text);
}

static inline const char *take(mr_str *bytes, size_t count)
{
    const char *taken = MR_LIKELY(count <= bytes->len) ? bytes->ptr : NULL;
    *bytes = taken ? (mr_str){taken + count, bytes->len - count} : MR_STR_NONE;
    return taken;
}

static inline unsigned take_byte(mr_str *bytes)
{
    const char *taken = take(bytes, 1);
    return taken ? (unsigned char)*taken : 0;
}

uint64_t mr_wire_take_word(mr_str *bytes)
{
    uint64_t word = 0;
    const char *taken = take(bytes, sizeof word);
    if (taken)
        memcpy(&word, taken, sizeof word);
    return GUINT64_FROM_LE(word);
}

mr_str mr_wire_take_text(mr_str *bytes)
{
    size_t length = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_byte(bytes);
        length |= (size_t)(byte & 0x7F) << shift;
    }
    const char *text = take(bytes, length);
    return (mr_str){text, text ? length : 0};
}

mr_status mr_wire_check(mr_str bytes, mr_error *err)
{
    return MR_LIKELY(bytes.ptr != NULL)
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "the ledger is damaged; remove it to start afresh");
}

void mr_claim_aim(mr_claim *claim, const mr_item *operation)
{
    const mr_route *route = operation->route;
    if (route && route->kind == MR_OP_DELETE_BY_FIELD)
        return;
    claim->id = operation->id;
    if (!route)
        return;
    claim->flags |= route->kind == MR_OP_DELETE ? MR_CLAIM_DELETION : 0;
    claim->index = route->index;
    claim->routing = route->routing;
}

void mr_claim_write(mr_buf *out, const mr_claim *claim)
{
    bool is_routed = claim->index.len || claim->routing.len;
    mr_buf_put(out, (char)(claim->flags | (is_routed ? MR_CLAIM_ROUTED : 0)));
    mr_wire_add_word(out, claim->fingerprint);
    mr_wire_add_word(out, claim->key);
    mr_wire_add_word(out, claim->unit);
    mr_wire_add_text(out, claim->id);
    if (is_routed) {
        mr_wire_add_text(out, claim->index);
        mr_wire_add_text(out, claim->routing);
    }
}

mr_status mr_claim_read(mr_str *bytes, mr_claim *claim, mr_error *err)
{
    claim->flags = take_byte(bytes);
    claim->fingerprint = mr_wire_take_word(bytes);
    claim->key = mr_wire_take_word(bytes);
    claim->unit = mr_wire_take_word(bytes);
    claim->id = mr_wire_take_text(bytes);
    claim->index = claim->flags & MR_CLAIM_ROUTED ? mr_wire_take_text(bytes) : MR_STR_NONE;
    claim->routing = claim->flags & MR_CLAIM_ROUTED ? mr_wire_take_text(bytes) : MR_STR_NONE;
    return mr_wire_check(*bytes, err);
}

mr_status mr_claims_visit(mr_str bytes, mr_claim_visitor *visit, void *data, mr_error *err)
{
    for (mr_claim claim; bytes.len;) {
        MR_TRY(mr_claim_read(&bytes, &claim, err));
        MR_TRY(visit(data, &claim, err));
    }
    return MR_OK;
}

typedef struct {
    mr_claim_visitor *visit;
    void *data;
} scan;

static mr_status scan_block(void *data, mr_str block, mr_error *err)
{
    const scan *self = data;
    return mr_claims_visit(block, self->visit, self->data, err);
}

mr_status mr_claims_scan(mr_shelf *shelf, mr_block_kind kind, mr_claim_visitor *visit, void *data,
                         mr_error *err)
{
    return mr_shelf_read(shelf, kind, MR_ALL_PARTS, scan_block, &(scan){visit, data}, err);
}
