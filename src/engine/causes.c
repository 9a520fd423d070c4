#include "engine/causes.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/log.h"
#include "document/json_put.h"

enum {
    MOST_GROUPS = 200,
    MOST_SHOWN = 10,
};

typedef struct {
    mr_cause_key key;
    mr_buf example;
    uint64_t count;
} group;

struct mr_causes {
    pthread_mutex_t lock;
    GPtrArray *groups;
    uint64_t ungrouped; /* Failures that came after there were too many groups. */
};

static void free_group(void *argument)
{
    group *g = argument;
    mr_buf_free(&g->example);
    g_free(g);
}

mr_causes *mr_causes_new(void)
{
    mr_causes *causes = g_new(mr_causes, 1);
    *causes = (mr_causes){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(free_group)};
    return causes;
}

void mr_causes_free(mr_causes *causes)
{
    g_ptr_array_unref(causes->groups);
    g_free(causes);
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

mr_cause_key mr_cause_key_of(const mr_failure *failure)
{
    mr_buf pattern = {0};
    mr_buf_printf(&pattern, "%s %.*s ", failure->phase, MR_STR_ARG(failure->stage));
    for (const char *at = failure->cause; *at;) {
        const char *end = skip_data(failure->cause, at);
        mr_buf_put(&pattern, (char)(end > at ? '#' : *at));
        at = MAX(end, at + 1);
    }
    /* As a dead letter has it, so that one can be matched to its cause. */
    g_autofree char *valid = g_utf8_make_valid(pattern.data, (gssize)pattern.len);
    mr_buf_free(&pattern);
    mr_cause_key key;
    g_snprintf(key.text, sizeof key.text, "%016" PRIx64, XXH3_64bits(valid, strlen(valid)));
    return key;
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

static group *find_group(const mr_causes *causes, mr_cause_key key)
{
    for (guint i = 0; i < causes->groups->len; i++) {
        group *g = causes->groups->pdata[i];
        if (g_str_equal(g->key.text, key.text))
            return g;
    }
    return NULL;
}

void mr_causes_add(mr_causes *causes, const mr_failure *failure)
{
    mr_cause_key key = mr_cause_key_of(failure);
    pthread_mutex_lock(&causes->lock);
    group *g = find_group(causes, key);
    if (!g && causes->groups->len < MOST_GROUPS) {
        g = g_new0(group, 1);
        g->key = key;
        write_example(&g->example, failure);
        g_ptr_array_add(causes->groups, g);
    }
    ++*(g ? &g->count : &causes->ungrouped);
    pthread_mutex_unlock(&causes->lock);
}

uint64_t mr_causes_total(mr_causes *causes)
{
    pthread_mutex_lock(&causes->lock);
    uint64_t total = causes->ungrouped;
    for (guint i = 0; i < causes->groups->len; i++)
        total += ((const group *)causes->groups->pdata[i])->count;
    pthread_mutex_unlock(&causes->lock);
    return total;
}

static int commonest_first(const void *one, const void *other)
{
    const group *a = *(const group *const *)one;
    const group *b = *(const group *const *)other;
    return (a->count < b->count) - (a->count > b->count);
}

void mr_causes_write(mr_causes *causes, mr_buf *out)
{
    pthread_mutex_lock(&causes->lock);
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
    pthread_mutex_unlock(&causes->lock);
}

void mr_causes_write_json(mr_causes *causes, mr_buf *out)
{
    pthread_mutex_lock(&causes->lock);
    g_ptr_array_sort(causes->groups, commonest_first);
    mr_json_put_open(out, "causes", '[');
    for (guint i = 0; i < causes->groups->len; i++) {
        const group *g = causes->groups->pdata[i];
        mr_json_put_open(out, NULL, '{');
        mr_json_put_string(out, "key", g->key.text);
        mr_json_put_count(out, "count", g->count);
        mr_json_put_text(out, "example", mr_buf_str(&g->example));
        mr_buf_put(out, '}');
    }
    mr_buf_put(out, ']');
    mr_json_put_count(out, "otherCauses", causes->ungrouped);
    pthread_mutex_unlock(&causes->lock);
}
