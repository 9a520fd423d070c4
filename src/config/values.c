/* Converting one config value to an option's type, and checking it. */
#include "config/bind.h"

#include "config/convert.h"
#include "config/secrets.h"
#include "millrace/json.h"
#include "millrace/text.h"

const char *const mr_update_mode_names[] = {
    [MR_UPDATE_OVERWRITE] = "overwrite",
    [MR_UPDATE_APPEND] = "append",
    [MR_UPDATE_SKIP] = "skip",
    NULL,
};

static const struct {
    const char *name;
    const char *wanted; /* Follows "must be". */
    size_t size;
    bool (*to_integer)(mr_str text, int64_t *number);
} types[] = {
    [MR_OPT_STRING] = {"string", "a string", sizeof(mr_str)},
    [MR_OPT_FIELD] = {"field name", "a field name", sizeof(mr_str)},
    [MR_OPT_BOOL] = {"boolean", "true or false", sizeof(bool)},
    [MR_OPT_INT] = {"integer", "an integer", sizeof(int64_t), mr_convert_int},
    [MR_OPT_NUMBER] = {"number", "a number", sizeof(double)},
    [MR_OPT_DURATION] = {"duration", "a duration such as 500 ms, 30 s, 5 m, 3 h or 1 d",
                         sizeof(int64_t), mr_convert_duration},
    [MR_OPT_SIZE] = {"size", "a size such as 1024, 500 kB or 64 MiB", sizeof(int64_t),
                     mr_convert_size},
    [MR_OPT_CHOICE] = {"one of", NULL, sizeof(int)},
    [MR_OPT_STRING_LIST] = {"list of strings", "a list of strings", sizeof(mr_str_list)},
    [MR_OPT_STRING_MAP] = {"map of strings", "a map of strings", sizeof(mr_str_map)},
    [MR_OPT_LIST] = {"list", "a list", sizeof(void *)},
    [MR_OPT_MAP] = {"map", "a map", sizeof(void *)},
    [MR_OPT_OBJECT] = {"object", "an object"},
    [MR_OPT_OBJECT_LIST] = {"list of objects", "a list of objects", sizeof(mr_object_list)},
    [MR_OPT_CONFIG] = {"object or list", "an object or a list", sizeof(void *)},
    [MR_OPT_GROUP] = {"group"},
};

const char *mr_option_type_name(const mr_option *option, mr_arena *arena)
{
    const char *name = types[option->type].name;
    for (size_t i = 0; option->type == MR_OPT_CHOICE && option->choices[i]; i++)
        name = mr_arena_printf(arena, "%s%s %s", name, i ? "," : "", option->choices[i]).ptr;
    return name;
}

size_t mr_option_member_size(const mr_option *option)
{
    return types[option->type].size;
}

/* Messages */

static mr_arena *arena_of(const mr_given *given)
{
    return mr_setup_arena(given->setup);
}

static bool is_secret(const mr_given *given)
{
    /* Such a string may hold a secret whose own option has yet to be bound. */
    return given->secret || given->node->substituted ||
           mr_key_suggests_secret(mr_str_from(given->path)) ||
           g_hash_table_contains(given->setup->workspace->secrets, given->node);
}

/* The value as a message may show it. */
static const char *shown(const mr_given *given)
{
    const mr_node *node = given->node;
    if (!mr_config_text(node).ptr || is_secret(given))
        return mr_node_kind_name(node);
    mr_excerpt excerpt = mr_text_excerpt(mr_without_credentials(arena_of(given), node->text));
    const char *quote = node->kind == MR_CONFIG_STRING ? "\"" : "";
    return mr_arena_printf(arena_of(given), "%s%s%s", quote, excerpt.text, quote).ptr;
}

static void refuse_with_advice(const mr_given *given, const char *wanted, const char *advice)
{
    mr_setup_report(given->setup, MR_PROBLEM_ERROR, given->place, "'%s' must be %s, not %s%s",
                    given->path, wanted, shown(given), advice);
}

/* Spells out the list that holds only the given value. */
static const char *advise_list(const mr_given *given)
{
    mr_buf item = {0};
    if (given->node->kind == MR_CONFIG_OBJECT)
        mr_buf_append(&item, MR_STR("{ ... }"));
    else if (is_secret(given) || given->node->text.len > sizeof(mr_excerpt) / 2)
        mr_buf_append(&item, MR_STR("\"...\""));
    else if (given->node->kind == MR_CONFIG_STRING)
        mr_json_write_string(&item, mr_without_credentials(arena_of(given), given->node->text));
    else
        mr_buf_append(&item, given->node->text);
    const char *dot = strrchr(given->path, '.');
    const char *origin = given->place.file;
    /* The place of an override has no line, and its value is always a string. */
    mr_str advice =
        origin && g_str_has_prefix(origin, "-D") && !given->place.line
            ? mr_arena_printf(arena_of(given), "; write %s.0=... for its first item", origin)
            : mr_arena_printf(arena_of(given), "; write %s: [%.*s]", dot ? dot + 1 : given->path,
                              MR_STR_ARG(mr_buf_str(&item)));
    mr_buf_free(&item);
    return advice.ptr;
}

static bool wants_list(const mr_option *option)
{
    return option->type == MR_OPT_STRING_LIST || option->type == MR_OPT_LIST ||
           option->type == MR_OPT_OBJECT_LIST;
}

static void refuse(const mr_given *given)
{
    const mr_option *option = given->option;
    const char *wanted = types[option->type].wanted;
    bool is_object = given->node->kind == MR_CONFIG_OBJECT;
    bool fits_as_item = wants_list(option) && is_object == (option->type == MR_OPT_OBJECT_LIST);
    refuse_with_advice(given, wanted ? wanted : mr_option_type_name(option, arena_of(given)),
                       fits_as_item ? advise_list(given) : "");
}

/* Fingerprints */

static void fingerprint(const mr_given *given, const void *bytes, size_t size)
{
    if (!given->secret && !given->tuning)
        mr_setup_fingerprint(given->setup, (mr_str){bytes, size});
}

static void fingerprint_tree(const mr_given *given, const mr_node *node)
{
    uint32_t shape[] = {(uint32_t)node->kind, node->count};
    fingerprint(given, shape, sizeof shape);
    fingerprint(given, node->text.ptr, node->text.len);
    for (size_t i = 0; i < node->count; i++) {
        const mr_member *member = &node->members[i];
        if (node->kind == MR_CONFIG_OBJECT)
            fingerprint(given, member->key.ptr, member->key.len);
        fingerprint_tree(given, member->value);
    }
}

/* Scalars */

/* A long double holds both an int64_t and a double exactly. */
static bool to_quantity(const mr_option *option, mr_str text, long double *quantity)
{
    int64_t integer = 0;
    double number = 0;
    bool is_number = option->type == MR_OPT_NUMBER;
    bool valid = text.ptr && (is_number ? mr_convert_number(text, &number)
                                        : types[option->type].to_integer(text, &integer));
    *quantity = is_number ? (long double)number : (long double)integer;
    return valid;
}

static void check_bound(const mr_given *given, long double quantity, const char *text, bool is_min)
{
    mr_str bound_text = mr_config_text(text ? mr_bind_parse(given, text) : NULL);
    long double bound = 0;
    if (!to_quantity(given->option, bound_text, &bound) ||
        (is_min ? quantity >= bound : quantity <= bound))
        return;
    g_autofree char *wanted = g_strconcat(is_min ? "at least " : "at most ", bound_text.ptr, NULL);
    refuse_with_advice(given, wanted, "");
}

static bool bind_quantity(const mr_given *given, void *member)
{
    long double quantity = 0;
    if (!to_quantity(given->option, given->node->text, &quantity))
        return false;
    check_bound(given, quantity, given->option->min, true);
    check_bound(given, quantity, given->option->max, false);
    if (given->option->type == MR_OPT_NUMBER)
        *(double *)member = (double)quantity;
    else
        *(int64_t *)member = (int64_t)quantity;
    return true;
}

static bool find_choice(const mr_option *option, mr_str text, int *index)
{
    for (int i = 0; option->choices[i]; i++) {
        if (mr_str_equal_nocase(text, mr_str_from(option->choices[i]))) {
            *index = i;
            return true;
        }
    }
    return false;
}

static void bind_choice(const mr_given *given, int *member)
{
    const mr_option *option = given->option;
    if (find_choice(option, given->node->text, member))
        return;
    mr_suggestion suggestion = {given->node->text};
    for (const char *const *choice = option->choices; *choice; choice++)
        mr_suggestion_offer(&suggestion, *choice);
    const char *wanted = mr_option_type_name(option, arena_of(given));
    const char *advice = mr_suggestion_text(&suggestion, arena_of(given));
    if (!option->lenient || !option->default_value) {
        refuse_with_advice(given, wanted, advice);
        return;
    }
    find_choice(option, mr_config_text(mr_bind_parse(given, option->default_value)), member);
    mr_setup_report(given->setup, MR_PROBLEM_WARNING, given->place,
                    "'%s' should be %s, not %s, so it is %s%s", given->path, wanted, shown(given),
                    option->choices[*member], advice);
}

static bool bind_scalar(const mr_given *given, void *member)
{
    mr_str text = given->node->text;
    bool valid = true;
    switch (given->option->type) {
    case MR_OPT_STRING:
    case MR_OPT_FIELD:
        *(mr_str *)member = text;
        /* A new password in an address changes no result. */
        if (strcasestr(given->option->name, "url") ||
            strstr(given->option->name, "connectionString"))
            text = mr_without_credentials(arena_of(given), text);
        fingerprint(given, text.ptr, text.len);
        return true;
    case MR_OPT_BOOL:
        valid = mr_convert_bool(text, member);
        break;
    case MR_OPT_CHOICE:
        bind_choice(given, member);
        break;
    default:
        valid = bind_quantity(given, member);
    }
    fingerprint(given, member, mr_option_member_size(given->option));
    return valid;
}

/* Lists, maps and objects */

static mr_given given_at(const mr_given *parent, size_t index)
{
    const mr_member *member = &parent->node->members[index];
    mr_given item = *parent;
    item.node = member->value;
    item.place = mr_member_place(member);
    item.path = parent->node->kind == MR_CONFIG_OBJECT
                    ? mr_bind_path(parent, member->key)
                    : mr_arena_printf(arena_of(parent), "%s[%zu]", parent->path, index).ptr;
    return item;
}

static mr_str_map read_strings(const mr_given *given)
{
    const mr_node *node = given->node;
    bool is_map = node->kind == MR_CONFIG_OBJECT;
    mr_str *keys = mr_arena_alloc(arena_of(given), (node->count + 1) * sizeof *keys);
    mr_str *values = mr_arena_alloc(arena_of(given), (node->count + 1) * sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++) {
        const mr_node *value = node->members[i].value;
        if (mr_config_text(value).ptr) {
            keys[count] = node->members[i].key;
            values[count++] = value->text;
        } else if (!is_map || value->kind != MR_CONFIG_NULL) {
            mr_given item = given_at(given, i);
            bool dotted = is_map && value->kind == MR_CONFIG_OBJECT;
            refuse_with_advice(&item, "a string",
                               dotted ? "; put a key that holds dots in double quotes" : "");
        }
    }
    return (mr_str_map){keys, values, count};
}

static mr_object_list read_objects(const mr_given *given)
{
    size_t count = given->node->count;
    size_t size = given->option->item_size;
    char *items = mr_arena_zero(arena_of(given), (count + 1) * size);
    fingerprint(given, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        mr_given item = given_at(given, i);
        if (item.node->kind == MR_CONFIG_OBJECT)
            mr_bind_object(&item, items + i * size);
        else
            refuse_with_advice(&item, "an object", "");
    }
    return (mr_object_list){items, count};
}

/* Returns the number of items or members that count as given. */
static size_t bind_structure(const mr_given *given, void *member)
{
    mr_option_type type = given->option->type;
    mr_str_map strings = {.count = given->node->count};
    if (type == MR_OPT_STRING_LIST || type == MR_OPT_STRING_MAP)
        strings = read_strings(given);
    if (type != MR_OPT_OBJECT && type != MR_OPT_OBJECT_LIST)
        fingerprint_tree(given, given->node);

    if (type == MR_OPT_STRING_LIST)
        *(mr_str_list *)member = (mr_str_list){strings.values, strings.count};
    else if (type == MR_OPT_STRING_MAP)
        *(mr_str_map *)member = strings;
    else if (type == MR_OPT_OBJECT)
        mr_bind_object(given, member);
    else if (type == MR_OPT_OBJECT_LIST)
        *(mr_object_list *)member = read_objects(given);
    else if (type == MR_OPT_CONFIG)
        *(const mr_config **)member = given->node;
    else
        *(const mr_value **)member =
            mr_config_to_value(arena_of(given), given->node, given->option->is_data);
    return type == MR_OPT_STRING_MAP ? strings.count : given->node->count;
}

static bool has_wanted_shape(const mr_option *option, const mr_node *node)
{
    if (option->type <= MR_OPT_CHOICE)
        return mr_node_is_scalar(node);
    if (option->type == MR_OPT_CONFIG)
        return !mr_node_is_scalar(node);
    return node->kind == (wants_list(option) ? MR_CONFIG_LIST : MR_CONFIG_OBJECT);
}

static bool bind_lone_string(const mr_given *given, mr_str_list *member)
{
    if (given->option->type != MR_OPT_STRING_LIST || !given->option->lenient ||
        given->node->kind != MR_CONFIG_STRING)
        return false;
    mr_setup_report(given->setup, MR_PROBLEM_WARNING, given->place,
                    "'%s' is read as a list of one%s", given->path, advise_list(given));
    fingerprint_tree(given, given->node);
    *member = (mr_str_list){&given->node->text, 1};
    return true;
}

void mr_bind_value(const mr_given *original, void *member)
{
    mr_given given = *original;
    const mr_option *option = given.option;
    mr_workspace *workspace = given.setup->workspace;
    if (given.secret)
        g_hash_table_add(workspace->secrets, (mr_node *)given.node);
    if (wants_list(option))
        given.node = mr_node_as_list(workspace->arena, given.node);
    fingerprint(&given, option->name, strlen(option->name));
    if (bind_lone_string(&given, member))
        return;

    size_t earlier_errors = workspace->problems.errors;
    bool is_scalar = mr_node_is_scalar(given.node);
    if (!has_wanted_shape(option, given.node) || (is_scalar && !bind_scalar(&given, member))) {
        refuse(&given);
        return;
    }
    size_t size = is_scalar ? given.node->text.len : bind_structure(&given, member);
    bool non_empty = option->non_empty || option->type == MR_OPT_FIELD;
    if (!size && non_empty && workspace->problems.errors == earlier_errors)
        mr_setup_report(given.setup, MR_PROBLEM_ERROR, given.place, "'%s' must not be empty",
                        given.path);
}
