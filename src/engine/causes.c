#include "engine/causes.h"

#include <inttypes.h>

#include "base/log.h"

enum {
    MOST_GROUPS = 200,
    MOST_SHOWN = 10,
};

typedef struct {
    mr_buf pattern;
    mr_buf example;
    uint64_t count;
} group;

static void free_group(void *argument)
{
    group *g = argument;
    mr_buf_free(&g->pattern);
    mr_buf_free(&g->example);
    g_free(g);
}

void mr_causes_init(mr_causes *causes)
{
    *causes = (mr_causes){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(free_group)};
}

void mr_causes_clear(mr_causes *causes)
{
    g_ptr_array_unref(causes->groups);
}

static bool follows(const char *message, const char *at, const char *words)
{
    return (size_t)(at - message) >= strlen(words) &&
           g_ascii_strncasecmp(at - strlen(words), words, strlen(words)) == 0;
}

/* The end of the data that starts here, a number or a quotation; or `at` itself. The name of a
   field and a status tell causes apart, so they are no data. */
static const char *skip_data(const char *message, const char *at)
{
    if (follows(message, at, "field ") || follows(message, at, "status ") ||
        follows(message, at, "HTTP "))
        return at;
    if (at > message && g_ascii_isalnum(at[-1]))
        return at;
    if (g_ascii_isdigit(*at))
        return at + strspn(at, "0123456789abcdefABCDEFx.");
    const char *close = strchr("'\"[", *at) ? strchr(at + 1, *at == '[' ? ']' : *at) : NULL;
    return close ? close + 1 : at;
}

static void write_pattern(mr_buf *out, const mr_failure *failure)
{
    mr_buf_printf(out, "%s %.*s ", failure->phase, MR_STR_ARG(failure->stage));
    for (const char *at = failure->cause; *at;) {
        const char *end = skip_data(failure->cause, at);
        mr_buf_put(out, (char)(end > at ? '#' : *at));
        at = MAX(end, at + 1);
    }
}

static void write_example(mr_buf *out, const mr_failure *failure)
{
    mr_buf text = {0};
    if (failure->id.len)
        mr_buf_printf(&text, "'%.*s': ", MR_STR_ARG(failure->id));
    mr_failure_describe(&text, failure);
    mr_append_printable(out, mr_buf_str(&text));
    mr_buf_free(&text);
}

static group *find_group(const mr_causes *causes, mr_str pattern)
{
    for (guint i = 0; i < causes->groups->len; i++) {
        group *g = causes->groups->pdata[i];
        if (mr_str_equal(mr_buf_str(&g->pattern), pattern))
            return g;
    }
    return NULL;
}

void mr_causes_add(mr_causes *causes, const mr_failure *failure)
{
    mr_buf pattern = {0};
    write_pattern(&pattern, failure);
    pthread_mutex_lock(&causes->lock);
    group *g = find_group(causes, mr_buf_str(&pattern));
    if (!g && causes->groups->len < MOST_GROUPS) {
        g = g_new0(group, 1);
        mr_buf_append(&g->pattern, mr_buf_str(&pattern));
        write_example(&g->example, failure);
        g_ptr_array_add(causes->groups, g);
    }
    ++*(g ? &g->count : &causes->ungrouped);
    pthread_mutex_unlock(&causes->lock);
    mr_buf_free(&pattern);
}

static int commonest_first(const void *one, const void *other)
{
    const group *a = *(const group *const *)one;
    const group *b = *(const group *const *)other;
    return (a->count < b->count) - (a->count > b->count);
}

void mr_causes_write(const mr_causes *causes, mr_buf *out)
{
    uint64_t others = causes->ungrouped;
    g_ptr_array_sort(causes->groups, commonest_first);
    if (causes->groups->len)
        mr_buf_append(out, MR_STR("Failures by cause:\n"));
    for (guint i = 0; i < causes->groups->len; i++) {
        const group *g = causes->groups->pdata[i];
        if (i < MOST_SHOWN)
            mr_buf_printf(out, "%7" PRIu64 " like %.*s\n", g->count,
                          MR_STR_ARG(mr_buf_str(&g->example)));
        else
            others += g->count;
    }
    if (others)
        mr_buf_printf(out, "%7" PRIu64 " with other causes\n", others);
}
