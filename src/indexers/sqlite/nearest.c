/* Finding the vectors nearest to a query's, by comparing it with them all. */
#include "indexers/sqlite/database.h"
#include "indexers/sqlite/ranking.h"
#include "indexers/sqlite/search_text.h"
#include "indexers/sqlite/vectors.h"
#include "millrace/text.h"

enum {
    PASSAGE_LENGTH = 240
};

/* Each field's models that still have vectors, the one last written first. */
static const char models_sql[] = "SELECT rowid, field, settings FROM models WHERE EXISTS (SELECT 1 "
                                 "FROM vectors WHERE model = models.rowid)"
                                 " ORDER BY field, turn DESC";

static mr_status scan(sqlite3 *db, int64_t model, mr_str wanted, size_t limit, GArray *best,
                      mr_error *err)
{
    sqlite3_stmt *rows;
    MR_TRY(mr_sqlite_prepare(db, "SELECT vector, document, rowid FROM vectors WHERE model = ?1",
                             &rows, err));
    sqlite3_bind_int64(rows, 1, model);
    double worst_kept = -2;
    size_t other_length = 0;
    while (!other_length && sqlite3_step(rows) == SQLITE_ROW) {
        mr_str packed = mr_sqlite_column_bytes(rows, 0);
        other_length = packed.len == wanted.len ? 0 : packed.len;
        double cosine = packed.len == wanted.len ? mr_vector_cosine(wanted, packed) : worst_kept;
        if (cosine <= worst_kept)
            continue;
        mr_candidate found = {sqlite3_column_int64(rows, 1), cosine, sqlite3_column_int64(rows, 2)};
        g_array_append_val(best, found);
        if (best->len / 2 < limit)
            continue;
        mr_candidates_keep_best(best, limit);
        if (best->len == limit)
            worst_kept = g_array_index(best, mr_candidate, limit - 1).score;
    }
    MR_TRY(mr_sqlite_discard(rows, err));
    if (other_length)
        return mr_fail(err, MR_ERR_FATAL,
                       "the query's vector has %zu dimensions, and one in the index has %zu",
                       wanted.len / sizeof(int16_t), other_length / sizeof(int16_t));
    return MR_OK;
}

static mr_status rank_by_model(sqlite3_stmt *model, const mr_query *query, size_t limit,
                               mr_arena *arena, GArray *candidates, mr_error *err)
{
    mr_embedded_field field = {.name = mr_sqlite_column(model, 1),
                               .model = mr_sqlite_column(model, 2)};
    mr_embed_text text = {mr_text_trim(mr_str_from(query->text)), .is_query = true};
    MR_TRY(query->embed(query->data, &field, &text, arena, err));
    mr_buf packed = {0};
    mr_vector_pack(&packed, text.vector, text.dimensions);
    mr_status status = scan(sqlite3_db_handle(model), sqlite3_column_int64(model, 0),
                            mr_buf_str(&packed), limit, candidates, err);
    mr_buf_free(&packed);
    return status;
}

mr_status mr_nearest_rank(sqlite3 *db, const mr_query *query, size_t limit, GArray *candidates,
                          mr_error *err)
{
    sqlite3_stmt *models;
    MR_TRY(mr_sqlite_prepare(db, models_sql, &models, err));
    mr_arena *arena = mr_arena_new();
    mr_status status = MR_OK;
    for (mr_str last = MR_STR_NONE; status == MR_OK && sqlite3_step(models) == SQLITE_ROW;) {
        mr_str field = mr_arena_copy(arena, mr_sqlite_column(models, 1));
        if (mr_str_equal(field, last))
            mr_log(MR_LOG_WARN, "Search",
                   "Some vectors of '%s' are from an earlier model, and are not searched "
                   "until their documents are indexed again: %s",
                   field.ptr, mr_sqlite_column(models, 2).ptr);
        else
            status = rank_by_model(models, query, limit, arena, candidates, err);
        last = field;
    }
    mr_arena_free(arena);
    mr_candidates_keep_best(candidates, limit);
    mr_status ending = mr_sqlite_discard(models, status == MR_OK ? err : &(mr_error){0});
    return status == MR_OK ? ending : status;
}

static const mr_value *find_child(mr_doc *doc, mr_str id)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        const mr_value *list = mr_doc_get(doc, name);
        for (size_t i = 0; i < mr_value_count(list); i++) {
            const mr_value *its_id = mr_value_member(mr_value_at(list, i), MR_STR("id"));
            if (its_id && mr_str_equal(mr_value_text(its_id, mr_doc_arena(doc)), id))
                return mr_value_at(list, i);
        }
    }
    return NULL;
}

static mr_str start_of(mr_arena *arena, const mr_value *field)
{
    mr_str text = mr_value_count(field) ? mr_value_text(mr_value_at(field, 0), arena) : MR_STR_NONE;
    if (!text.len)
        return MR_STR("");
    text = mr_text_trim(text);
    mr_str kept = mr_utf16_prefix(text, PASSAGE_LENGTH);
    mr_buf line = {0};
    mr_search_text_append(&line, kept);
    mr_str passage =
        mr_arena_concat(arena, mr_buf_str(&line), mr_str_from(kept.len < text.len ? "..." : ""));
    mr_buf_free(&line);
    return passage;
}

mr_status mr_nearest_passage(sqlite3 *db, int64_t vector, mr_arena *arena, mr_hit *hit,
                             mr_error *err)
{
    mr_doc *doc;
    MR_TRY(mr_index_parse(arena, hit->json, &doc, err));
    sqlite3_stmt *row;
    MR_TRY(mr_sqlite_prepare(db,
                             "SELECT child, source FROM vectors JOIN models ON models.rowid = "
                             "model WHERE vectors.rowid = ?1",
                             &row, err));
    sqlite3_bind_int64(row, 1, vector);
    if (sqlite3_step(row) == SQLITE_ROW) {
        mr_str child = mr_sqlite_column(row, 0);
        mr_str source = mr_sqlite_column(row, 1);
        hit->child = mr_arena_copy(arena, child);
        hit->snippet = start_of(arena, child.ptr ? mr_value_member(find_child(doc, child), source)
                                                 : mr_doc_get(doc, source));
    }
    return mr_sqlite_discard(row, err);
}
