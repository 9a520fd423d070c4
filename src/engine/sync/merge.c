#include "engine/sync/merge.h"

#include "engine/sync/journal.h"
#include "engine/sync/rivals.h"
#include "engine/sync/spill.h"

typedef struct {
    mr_merge *merge;
    mr_ledger *ledger;
    mr_unit_row *recent_unit;
    /* From the journal. */
    uint64_t entry_count;
    uint64_t sent_count;
    mr_spill *sent;
    GHashTable *failed_keys;
    mr_set *sent_keys;   /* Only when a document can be missed without being gone. */
    GHashTable *indexes; /* The ledger's next. */
    bool has_default_index;
    /* The part in hand. */
    mr_buf bytes;
    mr_rival *entries;
    size_t count;
    size_t capacity;
} merger;

static bool is_state(const merger *m)
{
    return m->merge->runs_before_expiration > 0;
}

static mr_unit_row *unit_of(merger *m, const mr_claim *claim)
{
    if (!m->recent_unit || m->recent_unit->key != claim->unit)
        m->recent_unit = mr_ledger_unit(m->ledger, claim->unit);
    return m->recent_unit;
}

/* The journal */

static mr_status take_entry(void *data, const mr_claim *claim, mr_error *err)
{
    merger *m = data;
    mr_unit_row *unit = unit_of(m, claim);
    m->entry_count++;
    if (!(unit->marks & MR_UNIT_OPENED))
        unit->version = 0;
    unit->marks |= MR_UNIT_OPENED;
    if (claim->flags & (MR_CLAIM_UNSURE | MR_CLAIM_UNREADABLE))
        unit->marks |= MR_UNIT_SPOILT;
    if (claim->flags & MR_CLAIM_UNREADABLE) {
        unit->marks |= MR_UNIT_DOUBTFUL;
        return MR_OK;
    }
    if (claim->flags & MR_CLAIM_UNIT_END) {
        unit->version = claim->fingerprint;
        unit->published = (int64_t)claim->key;
        mr_ledger_note(m->ledger, unit, claim->id);
        return MR_OK;
    }
    if (claim->flags & MR_CLAIM_UNSURE && !(claim->flags & MR_CLAIM_REPEATED) && m->merge->is_whole)
        g_hash_table_add(m->failed_keys, mr_hash_as_pointer(claim->key));
    m->sent_count += claim->flags & MR_CLAIM_FIRST;
    return mr_spill_add(m->sent, claim, err);
}

static mr_status add_sent_key(void *set, const mr_claim *claim, mr_error *err)
{
    if (claim->flags & MR_CLAIM_FIRST)
        mr_set_add(set, claim->key, 0);
    return MR_OK;
}

static bool any_unit(const mr_ledger *ledger, unsigned marks, bool has_one)
{
    for (guint i = 0; i < ledger->units->len; i++) {
        const mr_unit_row *unit = ledger->units->pdata[i];
        if (((unit->marks & marks) != 0) == has_one)
            return true;
    }
    return false;
}

static mr_status gather_sent_keys(merger *m, mr_error *err)
{
    bool can_miss = m->merge->has_gaps ||
                    any_unit(m->ledger, MR_UNIT_DOUBTFUL | MR_UNIT_PARTIAL | MR_UNIT_OMITTED, true);
    if (!can_miss || !m->merge->is_whole || !m->ledger->documents || is_state(m))
        return MR_OK;
    m->sent_keys = mr_set_new(m->sent_count);
    return mr_claims_scan(m->ledger->shelf, MR_BLOCK_JOURNAL, add_sent_key, m->sent_keys, err);
}

/* Fates */

static bool was_skipped(const mr_merge *merge, const mr_unit_row *unit, const mr_claim *claim)
{
    return unit->marks & MR_UNIT_SKIPPED || mr_set_was_seen(merge->skipped, claim->fingerprint);
}

static bool is_in_doubt(const mr_merge *merge, const mr_unit_row *unit)
{
    return merge->has_gaps || unit->marks & MR_UNIT_DOUBTFUL;
}

static bool may_exist(const mr_merge *merge, const mr_unit_row *unit, const mr_claim *claim)
{
    if (is_in_doubt(merge, unit))
        return true;
    if (unit->marks & MR_UNIT_IDS_LISTED)
        return mr_set_was_seen(merge->listed, mr_hash_pair(claim->key, claim->unit));
    return unit->marks & (MR_UNIT_PARTIAL | MR_UNIT_OMITTED);
}

static mr_fate fate_of(const merger *m, const mr_unit_row *unit, const mr_claim *claim)
{
    if (is_state(m))
        return unit->marks & MR_UNIT_EXPIRED ? MR_FATE_DROPPED : MR_FATE_KEPT;
    if (was_skipped(m->merge, unit, claim))
        return MR_FATE_SKIPPED;
    if (!m->merge->is_whole ||
        g_hash_table_contains(m->failed_keys, mr_hash_as_pointer(claim->key)))
        return MR_FATE_KEPT;
    if (!may_exist(m->merge, unit, claim) || mr_set_has(m->sent_keys, claim->key))
        return MR_FATE_DROPPED;
    m->merge->withheld += is_in_doubt(m->merge, unit) && claim->flags & MR_CLAIM_FIRST;
    return MR_FATE_KEPT;
}

/* A unit can be skipped only while its claims are exactly those of its version, and all sure. */
static bool spoils_unit(const mr_rival *entry)
{
    unsigned marks = entry->unit->marks;
    bool was_read = marks & MR_UNIT_OPENED && !(marks & MR_UNIT_PARTIAL);
    if (entry->fate == MR_FATE_REPLACED)
        return false;
    if (entry->fate < MR_FATE_KEPT)
        return !(marks & (MR_UNIT_OPENED | MR_UNIT_PARTIAL | MR_UNIT_SKIPPED));
    return entry->claim.flags & MR_CLAIM_UNSURE || (entry->fate == MR_FATE_KEPT && was_read);
}

/* Parts */

/* Stored claims are given as MR_FATE_KEPT, and judged here. */
static mr_status add_entries(merger *m, size_t from, size_t to, mr_fate fate, mr_error *err)
{
    for (mr_str bytes = {mr_buf_str(&m->bytes).ptr + from, to - from}; bytes.len; m->count++) {
        if (m->count == m->capacity) {
            m->capacity = MAX(64, 2 * m->capacity);
            m->entries = g_renew(mr_rival, m->entries, m->capacity);
        }
        mr_rival *entry = &m->entries[m->count];
        MR_TRY(mr_claim_read(&bytes, &entry->claim, err));
        entry->unit = unit_of(m, &entry->claim);
        entry->fate = fate == MR_FATE_KEPT ? fate_of(m, entry->unit, &entry->claim) : fate;
    }
    return MR_OK;
}

static void keep_index(merger *m, mr_str index)
{
    if (!index.len && m->has_default_index)
        return;
    m->has_default_index |= !index.len;
    g_autofree char *name = g_strndup(index.len ? index.ptr : "", index.len);
    if (g_hash_table_contains(m->indexes, name))
        return;
    const char *identity = g_hash_table_lookup(m->ledger->indexes, name);
    g_hash_table_insert(m->indexes, g_steal_pointer(&name), g_strdup(identity ? identity : ""));
}

static void account_for(merger *m, const mr_rival *entry)
{
    const mr_claim *claim = &entry->claim;
    if (!is_state(m) && spoils_unit(entry))
        entry->unit->marks |= MR_UNIT_SPOILT;
    m->ledger->doomed += entry->fate == MR_FATE_DOOMED;
    if (entry->fate < MR_FATE_KEPT)
        return;
    entry->unit->marks |= MR_UNIT_CLAIMED;
    m->ledger->documents += claim->flags & MR_CLAIM_FIRST;
    if (mr_claim_is_write(claim) && !(claim->flags & MR_CLAIM_UNSURE))
        keep_index(m, claim->index);
}

static mr_status write_entries(merger *m, mr_block_kind kind, int part, mr_error *err)
{
    mr_blocks blocks = {m->ledger->shelf, kind, part};
    mr_status status = MR_OK;
    for (size_t i = 0; i < m->count && status == MR_OK; i++) {
        mr_fate fate = m->entries[i].fate;
        if (kind == MR_BLOCK_DOOMED ? fate == MR_FATE_DOOMED : fate >= MR_FATE_KEPT)
            mr_claim_write(&blocks.block, &m->entries[i].claim);
        status = mr_blocks_step(&blocks, err);
    }
    return mr_blocks_finish(&blocks, status, err);
}

static mr_status merge_part(merger *m, int part, bool had_doomed, mr_error *err)
{
    m->count = m->bytes.len = 0;
    if (had_doomed)
        MR_TRY(mr_shelf_load(m->ledger->shelf, MR_BLOCK_DOOMED, part, &m->bytes, err));
    size_t doomed_end = m->bytes.len;
    MR_TRY(mr_shelf_load(m->ledger->shelf, MR_BLOCK_CLAIMS, part, &m->bytes, err));
    size_t stored_end = m->bytes.len;
    MR_TRY(mr_spill_load(m->sent, part, &m->bytes, err));
    MR_TRY(add_entries(m, 0, doomed_end, MR_FATE_DROPPED, err));
    MR_TRY(add_entries(m, doomed_end, stored_end, MR_FATE_KEPT, err));
    MR_TRY(add_entries(m, stored_end, m->bytes.len, MR_FATE_SENT, err));

    uint64_t doomed_before = m->ledger->doomed;
    bool has_changed = m->bytes.len > stored_end;
    mr_settle_rivals(m->merge, m->entries, m->count);
    for (size_t i = 0; i < m->count; i++) {
        account_for(m, &m->entries[i]);
        has_changed |= m->entries[i].fate < MR_FATE_KEPT || m->entries[i].earlier;
    }
    if (doomed_end || m->ledger->doomed > doomed_before)
        MR_TRY(write_entries(m, MR_BLOCK_DOOMED, part, err));
    return has_changed ? write_entries(m, MR_BLOCK_CLAIMS, part, err) : MR_OK;
}

/* Units */

/* Returns whether any count has changed. */
static bool count_misses(merger *m)
{
    bool has_changed = false;
    for (guint i = 0; i < m->ledger->units->len; i++) {
        mr_unit_row *unit = m->ledger->units->pdata[i];
        has_changed |= unit->misses || !(unit->marks & MR_UNIT_SEEN);
        if (unit->marks & MR_UNIT_SEEN)
            unit->misses = 0;
        else if (m->merge->is_whole && !m->merge->has_gaps &&
                 ++unit->misses >= m->merge->runs_before_expiration)
            unit->marks |= MR_UNIT_EXPIRED | MR_UNIT_SPOILT;
        m->merge->expired += (unit->marks & MR_UNIT_EXPIRED) != 0;
    }
    return has_changed;
}

static bool is_needed(const mr_unit_row *unit)
{
    return unit->marks & (MR_UNIT_SEEN | MR_UNIT_CLAIMED);
}

static mr_status save_units(merger *m, mr_error *err)
{
    for (guint i = 0; i < m->ledger->units->len; i++) {
        mr_unit_row *unit = m->ledger->units->pdata[i];
        unit->version = unit->marks & MR_UNIT_SPOILT ? 0 : unit->version;
    }
    return mr_ledger_save_units(m->ledger, is_state(m) || !m->merge->is_whole ? NULL : is_needed,
                                err);
}

static mr_status merge_all(merger *m, mr_error *err)
{
    mr_ledger *ledger = m->ledger;
    MR_TRY(mr_journal_read(ledger, take_entry, m, err));
    if (!m->entry_count && !m->merge->is_whole)
        return MR_OK;
    bool has_missed = is_state(m) ? count_misses(m) : any_unit(ledger, MR_UNIT_SKIPPED, false);
    if (!m->entry_count && !has_missed && !ledger->doomed)
        return MR_OK;

    MR_TRY(gather_sent_keys(m, err));
    MR_TRY(mr_journal_remove(ledger, err));
    bool had_doomed = ledger->doomed > 0;
    ledger->documents = ledger->doomed = 0;
    for (int part = 0; part < MR_LEDGER_PARTS; part++)
        MR_TRY(merge_part(m, part, had_doomed, err));
    g_hash_table_unref(ledger->indexes);
    ledger->indexes = g_hash_table_ref(m->indexes);
    if (m->merge->is_whole)
        ledger->baseline = ledger->documents;
    MR_TRY(save_units(m, err));
    return mr_ledger_save_header(ledger, err);
}

mr_status mr_merge_run(mr_merge *merge, mr_ledger *ledger, mr_error *err)
{
    merger m = {merge, ledger, .sent = mr_spill_new(), .failed_keys = g_hash_table_new(NULL, NULL),
                .indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    mr_status status = merge_all(&m, err);
    for (guint i = 0; i < ledger->units->len; i++)
        ((mr_unit_row *)ledger->units->pdata[i])->marks &= MR_UNIT_EXPIRED;
    mr_spill_free(m.sent);
    g_hash_table_unref(m.failed_keys);
    g_hash_table_unref(m.indexes);
    mr_set_free(m.sent_keys);
    mr_buf_free(&m.bytes);
    g_free(m.entries);
    return status;
}
