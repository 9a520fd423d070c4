/*
 * Integer keys have one order, so their rows are merged as they stream. Other keys come in the
 * order of a collation that only the database knows, and so a merge could not tell a child without
 * a parent from a parent without children: those children are spooled, and looked up by key.
 */
#include "connectors/database/join.h"

#include <glib.h>
#include <inttypes.h>

#include "connectors/database/spool.h"
#include "millrace/text.h"

/* The keys of one query, as they go by. */
typedef struct {
    const mr_query *query;
    mr_buf key;
    bool has_key;
    char *disorder; /* The first two keys that were out of order. */
} side;

struct mr_join {
    size_t number;
    size_t max_bytes;
    mr_arena *scratch;
    side parents;
    side children;
    mr_sql_type type; /* Of the first parent's key. */
    bool is_started;
    bool merges;
    mr_str row; /* The child whose key is `children.key`; absent after the last. */
    uint64_t read;
    uint64_t attached;
    mr_spool spool;
    int64_t last_position; /* Of the last child that was attached. */
};

mr_join *mr_join_new(const mr_queries *queries, size_t number, size_t max_bytes)
{
    mr_join *join = mr_alloc_apart(sizeof *join);
    *join =
        (mr_join){number, max_bytes, mr_arena_new(), {&queries->main}, {&queries->others[number]}};
    return join;
}

void mr_join_free(void *object)
{
    mr_join *join = object;
    mr_spool_close(&join->spool);
    mr_buf_free(&join->parents.key);
    mr_buf_free(&join->children.key);
    g_free(join->parents.disorder);
    g_free(join->children.disorder);
    mr_arena_free(join->scratch);
    free(join);
}

/* Keys */

static bool is_number(mr_sql_type type)
{
    return type == MR_SQL_INTEGER || type == MR_SQL_DECIMAL || type == MR_SQL_DOUBLE ||
           type == MR_SQL_FLOAT;
}

/* So that 007, 7 and 7.00 are one key. */
static mr_str plain_key(mr_sql_cell cell)
{
    mr_str text = cell.text;
    if (!is_number(cell.type))
        return text;
    while (text.len > 1 && text.ptr[0] == '0' && g_ascii_isdigit(text.ptr[1]))
        text = (mr_str){text.ptr + 1, text.len - 1};
    const char *point = memchr(text.ptr, '.', text.len);
    if (!point || memchr(text.ptr, 'e', text.len) || memchr(text.ptr, 'E', text.len))
        return text;
    while (text.ptr[text.len - 1] == '0')
        text.len--;
    text.len -= text.ptr + text.len - 1 == point;
    return text;
}

/* As text, since an unsigned one can pass 63 bits. */
static int compare_integers(mr_str a, mr_str b)
{
    bool is_negative = mr_str_starts_with(a, MR_STR("-"));
    if (is_negative != mr_str_starts_with(b, MR_STR("-")))
        return is_negative ? -1 : 1;
    int order = a.len == b.len ? memcmp(a.ptr, b.ptr, a.len) : a.len < b.len ? -1 : 1;
    return is_negative ? -order : order;
}

/* Whether nearly every collation puts `b` first: the two part at letters of one case, or digits. */
static bool plainly_descend(mr_str a, mr_str b)
{
    size_t i = 0;
    while (i < a.len && i < b.len && a.ptr[i] == b.ptr[i])
        i++;
    if (i == a.len || i == b.len)
        return i < a.len && g_ascii_isalnum(a.ptr[i]);
    char x = a.ptr[i];
    char y = b.ptr[i];
    return x > y && ((g_ascii_islower(x) && g_ascii_islower(y)) ||
                     (g_ascii_isupper(x) && g_ascii_isupper(y)) ||
                     (g_ascii_isdigit(x) && g_ascii_isdigit(y)));
}

static bool descend(const mr_join *join, mr_str a, mr_str b)
{
    if (join->merges)
        return compare_integers(a, b) > 0;
    if (is_number(join->type))
        return mr_value_as_double(mr_value_string(join->scratch, a)) >
               mr_value_as_double(mr_value_string(join->scratch, b));
    return plainly_descend(a, b);
}

static const char *label_of(const side *s)
{
    return s->query->columns.items[s->query->key].label.ptr;
}

static mr_status fail_as_unsorted(const side *s, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "the rows of %s are not sorted by '%s': %s; add ORDER BY",
                   s->query->name, label_of(s), s->disorder);
}

static mr_status take_key(const mr_join *join, side *s, mr_sql_cell cell, mr_error *err)
{
    if (!cell.text.ptr)
        return mr_fail(err, MR_ERR_FATAL,
                       "the join column '%s' of %s is NULL in a row; leave such rows out",
                       label_of(s), s->query->name);
    mr_str key = plain_key(cell);
    if (cell.type != join->type &&
        (join->merges || !is_number(cell.type) || !is_number(join->type)))
        return mr_fail(err, MR_ERR_FATAL,
                       "the key '%s' in column '%s' of %s differs in type from the ids; use CAST",
                       mr_text_excerpt(key).text, label_of(s), s->query->name);
    if (s->has_key && !s->disorder && descend(join, mr_buf_str(&s->key), key))
        s->disorder = g_strdup_printf("'%s' comes after '%s'", mr_text_excerpt(key).text,
                                      mr_text_excerpt(mr_buf_str(&s->key)).text);
    s->has_key = true;
    s->key.len = 0;
    mr_buf_append(&s->key, key);
    return s->disorder && join->merges ? fail_as_unsorted(s, err) : MR_OK;
}

/* Children */

static mr_status advance(mr_join *join, mr_error *err)
{
    const mr_query *query = join->children.query;
    if (mr_sql_next(query->statement, &join->row, err) != MR_OK)
        return mr_error_prefix(err, "%s", query->name);
    if (!join->row.ptr)
        return MR_OK;
    mr_arena_reset(join->scratch);
    mr_sql_cell key = mr_query_key(query, join->row, join->scratch);
    if (!join->read++)
        join->merges = join->type == MR_SQL_INTEGER && key.type == MR_SQL_INTEGER;
    return take_key(join, &join->children, key, err);
}

static void attach(mr_join *join, mr_str row, mr_buf *record)
{
    join->attached++;
    if (record->len <= join->max_bytes)
        mr_record_add_child(record, join->number, row);
}

static mr_status merge(mr_join *join, mr_buf *record, mr_error *err)
{
    while (join->row.ptr) {
        int order =
            compare_integers(mr_buf_str(&join->children.key), mr_buf_str(&join->parents.key));
        if (order > 0)
            break;
        if (order == 0)
            attach(join, join->row, record);
        MR_TRY(advance(join, err));
    }
    return MR_OK;
}

/* Ties, and queries with different collations, also put the two results out of step. That loses
   nothing, so it is an error only when one of them is plainly unsorted. */
static mr_status look_up(mr_join *join, mr_buf *record, mr_error *err)
{
    const side *suspect = join->children.disorder ? &join->children : &join->parents;
    mr_spool_find(&join->spool, mr_buf_str(&join->parents.key));
    for (mr_str row;;) {
        int64_t position;
        MR_TRY(mr_spool_next(&join->spool, &row, &position, err));
        if (!row.ptr)
            return MR_OK;
        if (position <= join->last_position && suspect->disorder)
            return fail_as_unsorted(suspect, err);
        join->last_position = position;
        attach(join, row, record);
    }
}

static mr_status start(mr_join *join, mr_sql_type type, mr_error *err)
{
    join->is_started = true;
    join->type = type;
    MR_TRY(advance(join, err));
    if (join->merges)
        return MR_OK;
    MR_TRY(mr_spool_open(&join->spool, err));
    while (join->row.ptr) {
        MR_TRY(mr_spool_add(&join->spool, mr_buf_str(&join->children.key), join->row, err));
        MR_TRY(advance(join, err));
    }
    return MR_OK;
}

mr_status mr_join_add_children(mr_join *join, mr_sql_cell parent_key, mr_buf *record, mr_error *err)
{
    if (!join->is_started)
        MR_TRY(start(join, parent_key.type, err));
    /* Of rows with one id, which are there to be collapsed, the first takes the children. */
    if (!join->read || (join->parents.has_key &&
                        mr_str_equal(plain_key(parent_key), mr_buf_str(&join->parents.key))))
        return MR_OK;
    mr_arena_reset(join->scratch);
    MR_TRY(take_key(join, &join->parents, parent_key, err));
    return (join->merges ? merge : look_up)(join, record, err);
}

mr_status mr_join_finish(mr_join *join, mr_error *err)
{
    while (join->row.ptr)
        MR_TRY(advance(join, err));
    if (join->read > join->attached)
        mr_log(MR_LOG_WARN, "DatabaseConnector",
               "%" PRIu64 " of the %" PRIu64 " rows of %s have a key that is no row's id.",
               join->read - join->attached, join->read, join->children.query->name);
    return MR_OK;
}
