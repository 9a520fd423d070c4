#include "engine/sync/ledger.h"

#include <inttypes.h>

enum {
    FORMAT_VERSION = 1
};

/* The header */

static mr_status read_header(void *data, mr_str bytes, mr_error *err)
{
    mr_ledger *ledger = data;
    uint64_t version = mr_wire_take_word(&bytes);
    if (bytes.ptr && version != FORMAT_VERSION)
        return mr_fail(err, MR_ERR_FATAL,
                       "the ledger has format version %" PRIu64
                       ", and this millrace reads version %d",
                       version, FORMAT_VERSION);
    ledger->salt = mr_wire_take_word(&bytes);
    ledger->documents = mr_wire_take_word(&bytes);
    ledger->baseline = mr_wire_take_word(&bytes);
    ledger->doomed = mr_wire_take_word(&bytes);
    while (bytes.len) {
        mr_str name = mr_wire_take_text(&bytes);
        mr_str identity = mr_wire_take_text(&bytes);
        MR_TRY(mr_wire_check(bytes, err));
        g_hash_table_insert(ledger->indexes, g_strndup(name.ptr, name.len),
                            g_strndup(identity.ptr, identity.len));
    }
    return mr_wire_check(bytes, err);
}

static void write_index(void *name, void *identity, void *out)
{
    mr_wire_add_text(out, mr_str_from(name));
    mr_wire_add_text(out, mr_str_from(identity));
}

mr_status mr_ledger_save_header(mr_ledger *ledger, mr_error *err)
{
    MR_TRY(mr_shelf_begin(ledger->shelf, err));
    mr_blocks header = {ledger->shelf, MR_BLOCK_HEADER};
    const uint64_t words[] = {FORMAT_VERSION, ledger->salt, ledger->documents, ledger->baseline,
                              ledger->doomed};
    for (size_t i = 0; i < MR_COUNT(words); i++)
        mr_wire_add_word(&header.block, words[i]);
    g_hash_table_foreach(ledger->indexes, write_index, &header.block);
    MR_TRY(mr_blocks_finish(&header, MR_OK, err));
    return mr_shelf_commit(ledger->shelf, err);
}

/* Units */

mr_unit_row *mr_ledger_find_unit(const mr_ledger *ledger, uint64_t key)
{
    return g_hash_table_lookup(ledger->units_by_key, &key);
}

mr_unit_row *mr_ledger_unit(mr_ledger *ledger, uint64_t key)
{
    mr_unit_row *unit = mr_ledger_find_unit(ledger, key);
    if (!unit) {
        unit = mr_arena_zero(ledger->arena, sizeof *unit);
        unit->key = key;
        g_ptr_array_add(ledger->units, unit);
        g_hash_table_add(ledger->units_by_key, unit);
    }
    return unit;
}

void mr_ledger_note(mr_ledger *ledger, mr_unit_row *unit, mr_str note)
{
    if (!mr_str_equal(mr_str_from(unit->note), note))
        unit->note = mr_arena_copy(ledger->arena, note).ptr;
}

static mr_status read_units(void *data, mr_str bytes, mr_error *err)
{
    while (bytes.len) {
        mr_unit_row *unit = mr_ledger_unit(data, mr_wire_take_word(&bytes));
        unit->version = mr_wire_take_word(&bytes);
        unit->published = (int64_t)mr_wire_take_word(&bytes);
        unit->misses = (uint32_t)mr_wire_take_word(&bytes);
        mr_ledger_note(data, unit, mr_wire_take_text(&bytes));
    }
    return mr_wire_check(bytes, err);
}

static void forget_units(mr_ledger *ledger, bool (*stays)(const mr_unit_row *))
{
    guint count = 0;
    for (guint i = 0; i < ledger->units->len; i++) {
        mr_unit_row *unit = ledger->units->pdata[i];
        if (stays(unit))
            ledger->units->pdata[count++] = unit;
        else
            g_hash_table_remove(ledger->units_by_key, unit);
    }
    g_ptr_array_set_size(ledger->units, (gint)count);
}

mr_status mr_ledger_save_units(mr_ledger *ledger, bool (*stays)(const mr_unit_row *), mr_error *err)
{
    if (stays)
        forget_units(ledger, stays);
    MR_TRY(mr_shelf_begin(ledger->shelf, err));
    mr_blocks units = {ledger->shelf, MR_BLOCK_UNITS};
    mr_status status = MR_OK;
    for (guint i = 0; i < ledger->units->len && status == MR_OK; i++) {
        const mr_unit_row *unit = ledger->units->pdata[i];
        mr_wire_add_word(&units.block, unit->key);
        mr_wire_add_word(&units.block, unit->version);
        mr_wire_add_word(&units.block, (uint64_t)unit->published);
        mr_wire_add_word(&units.block, unit->misses);
        mr_wire_add_text(&units.block, mr_str_from(unit->note));
        status = mr_blocks_step(&units, err);
    }
    MR_TRY(mr_blocks_finish(&units, status, err));
    return mr_shelf_commit(ledger->shelf, err);
}

/* The whole */

mr_status mr_ledger_open(mr_ledger *ledger, const mr_sql_database *database, mr_str table,
                         bool is_dry, mr_error *err)
{
    *ledger = (mr_ledger){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          .units = g_ptr_array_new(),
                          .units_by_key = g_hash_table_new(g_int64_hash, g_int64_equal),
                          .arena = mr_arena_new()};
    MR_TRY(mr_shelf_open(database, table, is_dry, &ledger->shelf, err));
    if (mr_shelf_read(ledger->shelf, MR_BLOCK_HEADER, 0, read_header, ledger, err) != MR_OK ||
        mr_shelf_read(ledger->shelf, MR_BLOCK_UNITS, 0, read_units, ledger, err) != MR_OK)
        return mr_error_prefix(err, "%s", mr_sql_name(database));
    if (ledger->salt)
        return MR_OK;
    ledger->salt = 1;
    return mr_ledger_save_header(ledger, err);
}

void mr_ledger_close(mr_ledger *ledger)
{
    mr_shelf_close(ledger->shelf);
    g_hash_table_unref(ledger->indexes);
    g_hash_table_unref(ledger->units_by_key);
    g_ptr_array_unref(ledger->units);
    mr_arena_free(ledger->arena);
}

mr_status mr_ledger_empty(mr_ledger *ledger, mr_error *err)
{
    for (mr_block_kind kind = MR_BLOCK_UNITS; kind <= MR_BLOCK_PROGRESS; kind++)
        MR_TRY(mr_shelf_remove(ledger->shelf, kind, MR_ALL_PARTS, err));
    g_hash_table_remove_all(ledger->units_by_key);
    g_ptr_array_set_size(ledger->units, 0);
    g_hash_table_remove_all(ledger->indexes);
    ledger->documents = ledger->baseline = ledger->doomed = 0;
    return mr_ledger_save_header(ledger, err);
}

/* Sets */

static mr_status add_to_set(mr_set *set, uint64_t hash, unsigned marks, mr_error *err)
{
    return mr_set_add(set, hash, marks) ? MR_OK : mr_stopped(err);
}

static mr_status add_fingerprint(void *set, const mr_claim *claim, mr_error *err)
{
    if (claim->flags & MR_CLAIM_UNSURE)
        return add_to_set(set, claim->fingerprint, MR_SET_BARRED, err);
    return claim->flags & MR_CLAIM_FIRST ? add_to_set(set, claim->fingerprint, 0, err) : MR_OK;
}

static mr_status add_key(void *set, const mr_claim *claim, mr_error *err)
{
    return claim->flags & MR_CLAIM_FIRST ? add_to_set(set, claim->key, 0, err) : MR_OK;
}

static mr_status add_key_and_unit(void *set, const mr_claim *claim, mr_error *err)
{
    return claim->flags & MR_CLAIM_FIRST
               ? add_to_set(set, mr_hash_pair(claim->key, claim->unit), 0, err)
               : MR_OK;
}

mr_status mr_ledger_gather(mr_ledger *ledger, mr_gathering by, mr_set **set, mr_error *err)
{
    static mr_claim_visitor *const adders[] = {add_fingerprint, add_key, add_key_and_unit};
    /* A power cut can leave claims from Kafka whose documents were never counted. */
    for (size_t most = ledger->documents;; most = 2 * most + 1024) {
        *set = mr_set_new(most);
        mr_status status = mr_claims_scan(ledger->shelf, MR_BLOCK_CLAIMS, adders[by], *set, err);
        if (status != MR_ERR_STOPPED)
            return status;
        mr_set_free(*set);
    }
}
