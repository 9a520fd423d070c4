/* Ranking by keywords, by vectors or by both, and reporting the hits. */
#include <math.h>

#include "indexers/sqlite/database.h"
#include "indexers/sqlite/ranking.h"
#include "indexers/sqlite/search_text.h"
#include "millrace/text.h"

#define KEYWORD_WEIGHT 0.5

enum {
    HYBRID_DEPTH = 100 /* The fewest candidates that each ranking offers. */
};

typedef struct {
    sqlite3 *db;
    const mr_query *query;
    GStrv phrases;
    GArray *best;
    mr_arena *arena;
} search;

static int best_first(const void *a, const void *b)
{
    const mr_candidate *first = a;
    const mr_candidate *second = b;
    return first->score != second->score
               ? (first->score < second->score ? 1 : -1)
               : (first->document > second->document) - (first->document < second->document);
}

void mr_candidates_keep_best(GArray *candidates, size_t limit)
{
    g_array_sort(candidates, best_first);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint kept = 0;
    for (guint i = 0; i < candidates->len && kept < limit; i++) {
        mr_candidate *place = &g_array_index(candidates, mr_candidate, kept);
        *place = g_array_index(candidates, mr_candidate, i);
        if (!g_hash_table_contains(seen, &place->document))
            kept += (guint)g_hash_table_add(seen, &place->document);
    }
    g_array_set_size(candidates, kept);
}

/* Each model has its own range of cosines, so the candidates' is stretched to run from 0 to 1. */
static void weigh_cosines(GArray *nearest)
{
    double highest = g_array_index(nearest, mr_candidate, 0).score;
    double lowest = g_array_index(nearest, mr_candidate, nearest->len - 1).score;
    for (guint i = 0; i < nearest->len; i++) {
        double *score = &g_array_index(nearest, mr_candidate, i).score;
        *score =
            (1 - KEYWORD_WEIGHT) * (highest > lowest ? (*score - lowest) / (highest - lowest) : 1);
    }
}

/* BM25 counts as a share of what matching the whole query would give. So an exact term weighs
   fully, while a few common words of a paraphrase barely disturb the order by meaning. */
static mr_status add_keyword_scores(search *s, size_t depth, mr_error *err)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(mr_candidate));
    double full;
    MR_TRY(mr_keyword_rank(s->db, s->phrases, depth, matches, err));
    MR_TRY(mr_keyword_full_score(s->db, s->phrases, &full, err));
    g_autoptr(GHashTable) nearest = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < s->best->len; i++)
        g_hash_table_add(nearest, &g_array_index(s->best, mr_candidate, i));
    for (guint i = 0; i < matches->len; i++) {
        mr_candidate *match = &g_array_index(matches, mr_candidate, i);
        const mr_candidate *near = g_hash_table_lookup(nearest, match);
        full = fmax(full, fmax(match->score, 1));
        match->score = KEYWORD_WEIGHT * match->score / full + (near ? near->score : 0);
        match->vector = near ? near->vector : 0;
    }
    g_array_append_vals(s->best, matches->data, matches->len);
    return MR_OK;
}

static mr_status rank(search *s, mr_error *err)
{
    size_t limit = (size_t)s->query->limit;
    mr_search_mode mode = s->query->mode;
    size_t depth = mode == MR_SEARCH_VECTOR ? limit : MAX(limit, HYBRID_DEPTH);
    if (mode != MR_SEARCH_KEYWORD)
        MR_TRY(mr_nearest_rank(s->db, s->query, depth, s->best, err));
    if (!s->best->len && (mode == MR_SEARCH_KEYWORD || mode == MR_SEARCH_ANY))
        return mr_keyword_rank(s->db, s->phrases, limit, s->best, err);
    if (!s->best->len)
        return mr_fail(
            err, MR_ERR_FATAL,
            "the index has no vectors; they come from the 'dest' field of an embedding stage");
    if (mode == MR_SEARCH_VECTOR)
        return MR_OK;
    weigh_cosines(s->best);
    MR_TRY(add_keyword_scores(s, depth, err));
    mr_candidates_keep_best(s->best, limit);
    return MR_OK;
}

static mr_status read_document(search *s, int64_t document, mr_hit *hit, mr_error *err)
{
    sqlite3_stmt *row;
    MR_TRY(mr_sqlite_prepare(s->db, "SELECT id, index_name, json FROM documents WHERE rowid = ?1",
                             &row, err));
    sqlite3_bind_int64(row, 1, document);
    if (sqlite3_step(row) == SQLITE_ROW) {
        hit->id = mr_arena_copy(s->arena, mr_sqlite_column(row, 0));
        hit->index = mr_arena_copy(s->arena, mr_sqlite_column(row, 1));
        hit->json = mr_arena_copy(s->arena, mr_sqlite_column(row, 2));
    }
    MR_TRY(mr_sqlite_discard(row, err));
    return hit->id.ptr
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "row %" G_GINT64_FORMAT " is missing", document);
}

static mr_status report(search *s, const mr_candidate *candidate, mr_error *err)
{
    mr_arena_reset(s->arena);
    mr_hit hit = {.score = candidate->score};
    MR_TRY(read_document(s, candidate->document, &hit, err));
    g_autoptr(GString) snippet = g_string_new(NULL);
    if (candidate->vector)
        MR_TRY(mr_nearest_passage(s->db, candidate->vector, s->arena, &hit, err));
    else
        MR_TRY(mr_keyword_snippet(s->db, s->phrases, candidate->document, snippet, err));
    g_string_append(snippet, hit.snippet.len ? hit.snippet.ptr : "");
    g_string_replace(snippet, MR_WORD_BREAK, "", 0);
    hit.snippet = (mr_str){snippet->str, snippet->len};
    s->query->on_hit(s->query->data, &hit);
    return MR_OK;
}

static mr_status find_hits(search *s, mr_error *err)
{
    /* One transaction, so that a run cannot change the index between the steps. */
    MR_TRY(mr_sqlite_execute(s->db, "BEGIN", err));
    MR_TRY(rank(s, err));
    for (guint i = 0; i < s->best->len; i++)
        MR_TRY(report(s, &g_array_index(s->best, mr_candidate, i), err));
    return MR_OK;
}

mr_status mr_index_search(const char *path, const mr_query *query, mr_error *err)
{
    sqlite3 *db;
    MR_TRY(mr_index_open(path, false, &db, err));
    g_auto(GStrv) phrases = mr_keyword_phrases(query->text);
    g_autoptr(GArray) best = g_array_new(FALSE, FALSE, sizeof(mr_candidate));
    search s = {db, query, phrases, best, mr_arena_new()};
    mr_status status = mr_text_is_blank(mr_str_from(query->text)) ? MR_OK : find_hits(&s, err);
    mr_arena_free(s.arena);
    mr_index_close(db);
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "%s", path);
}
