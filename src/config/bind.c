/* Matching the keys of a block with the rows of option tables. */
#include "config/bind.h"

#include "millrace/text.h"

enum {
    /* Where unknown keys are allowed, only one this close to a known key is worth a warning. */
    SLIP_DISTANCE = 2
};

/* A block's tables, with their groups opened. */
typedef struct {
    const mr_option *option;
    void *member;
} row;

static void collect_rows(GArray *rows, const mr_option *options, void *target)
{
    for (const mr_option *option = options; option && option->type; option++) {
        row found = {option, (char *)target + option->offset};
        if (option->type == MR_OPT_GROUP)
            collect_rows(rows, option->options, found.member);
        else
            g_array_append_val(rows, found);
    }
}

const char *mr_bind_path(const mr_given *parent, mr_str key)
{
    return mr_arena_printf(mr_setup_arena(parent->setup), "%s%s%s", parent->path,
                           *parent->path ? "." : "", mr_text_excerpt(key).text)
        .ptr;
}

const mr_node *mr_bind_parse(const mr_given *given, const char *text)
{
    mr_workspace *workspace = given->setup->workspace;
    g_autofree char *field = g_strconcat("value = ", text, NULL);
    g_autofree char *name = g_strconcat("the definition of option ", given->option->name, NULL);
    const mr_node *root =
        mr_config_parse(workspace->arena, mr_str_from(field), name, &workspace->problems);
    return mr_config_get(root, "value");
}

static const mr_member *find_member(const mr_node *object, const mr_option *option)
{
    const mr_member *member = mr_key_find(object, mr_str_from(option->name));
    return member || !option->alias ? member : mr_key_find(object, mr_str_from(option->alias));
}

static bool spells(mr_str key, const mr_option *option)
{
    return mr_key_matches(key, mr_str_from(option->name)) ||
           (option->alias && mr_key_matches(key, mr_str_from(option->alias)));
}

static const row *row_for(const GArray *rows, mr_str key)
{
    for (size_t i = 0; i < rows->len; i++)
        if (spells(key, g_array_index(rows, row, i).option))
            return &g_array_index(rows, row, i);
    return NULL;
}

/* The row that a default of "${key}" names. */
static const row *row_to_copy(const GArray *rows, const char *default_value)
{
    if (!g_str_has_prefix(default_value, "${"))
        return NULL;
    return row_for(rows, (mr_str){default_value + 2, strlen(default_value) - 3});
}

static void bind_absent(mr_given *given, const GArray *rows, void *member)
{
    const mr_option *option = given->option;
    const row *source = option->default_value ? row_to_copy(rows, option->default_value) : NULL;
    if (source) {
        memcpy(member, source->member,
               MIN(mr_option_member_size(option), mr_option_member_size(source->option)));
    } else if (option->default_value) {
        given->node = mr_bind_parse(given, option->default_value);
        if (given->node)
            mr_bind_value(given, member);
    } else if (option->type == MR_OPT_OBJECT) {
        mr_bind_object(given, member);
    }
}

static void bind_row(const mr_given *parent, const GArray *rows, const row *current)
{
    mr_setup *setup = parent->setup;
    const mr_option *option = current->option;
    mr_str name = mr_str_from(option->name);
    const mr_member *member = find_member(parent->node, option);
    mr_given given = {
        .setup = setup,
        .option = option,
        .node = member ? member->value : NULL,
        .path = mr_bind_path(parent, member ? member->key : name),
        .place = member ? mr_member_place(member) : parent->place,
        .secret = parent->secret || option->secret,
        .tuning = parent->tuning || option->tuning,
    };
    if (member && !mr_key_matches(member->key, name)) {
        mr_setup_report(setup, MR_PROBLEM_WARNING, member->place, "'%s' is read as '%s'",
                        given.path, option->name);
        mr_key_add_alias(setup, parent->node, option->name, member);
    }
    /* A key is required within a nested block only if that block is there. */
    bool required = option->required && (parent->node || !parent->option);
    if (member)
        mr_bind_value(&given, current->member);
    else if (required)
        mr_setup_report(setup, MR_PROBLEM_ERROR, parent->place, "missing required key '%s' (%s)",
                        given.path, mr_option_type_name(option, mr_setup_arena(setup)));
    else
        bind_absent(&given, rows, current->member);
}

static void report_unknown(const mr_given *parent, const GArray *rows, const mr_member *member,
                           unsigned flags)
{
    mr_setup *setup = parent->setup;
    mr_suggestion suggestion = {member->key};
    for (size_t i = 0; i < rows->len; i++)
        mr_suggestion_offer(&suggestion, g_array_index(rows, row, i).option->name);
    const char *advice = mr_suggestion_text(&suggestion, mr_setup_arena(setup));
    bool likely_slip = suggestion.best && suggestion.distance <= SLIP_DISTANCE;
    const char *dot = strchr(member->key.ptr, '.');
    if (dot && row_for(rows, mr_str_between(member->key.ptr, dot))) {
        advice = "; its dot is part of the key here, so nest the keys instead";
        likely_slip = true;
    }
    bool allowed = flags & MR_BIND_ALLOW_UNKNOWN;
    if (!allowed || likely_slip)
        mr_setup_report(setup, allowed ? MR_PROBLEM_WARNING : MR_PROBLEM_ERROR, member->place,
                        "unknown key '%s'%s", mr_bind_path(parent, member->key), advice);
}

static void check_key(const mr_given *parent, const GArray *rows, const mr_member *member,
                      unsigned flags)
{
    if (member->value->kind == MR_CONFIG_NULL)
        return;
    const row *known = row_for(rows, member->key);
    if (!known) {
        report_unknown(parent, rows, member, flags);
        return;
    }
    const mr_member *winner = find_member(parent->node, known->option);
    if (winner == member)
        return;
    if (known->option->secret)
        g_hash_table_add(parent->setup->workspace->secrets, member->value);
    mr_setup_report(parent->setup, MR_PROBLEM_WARNING, member->place,
                    "'%s' is ignored, since '%s' is set too", mr_bind_path(parent, member->key),
                    mr_bind_path(parent, winner->key));
}

static void bind_tables(const mr_given *given, const mr_binding *bindings, size_t count,
                        unsigned flags)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(row));
    for (size_t i = 0; i < count; i++)
        collect_rows(rows, bindings[i].options, bindings[i].target);
    for (size_t i = 0; given->node && i < given->node->count; i++)
        check_key(given, rows, &given->node->members[i], flags);
    for (size_t i = 0; i < rows->len; i++)
        bind_row(given, rows, &g_array_index(rows, row, i));
}

void mr_bind_object(const mr_given *given, void *target)
{
    bind_tables(given, &(mr_binding){given->option->options, target}, 1, 0);
}

bool mr_setup_bind(mr_setup *setup, const mr_binding *bindings, size_t count, unsigned flags)
{
    size_t earlier_errors = setup->workspace->problems.errors;
    mr_given block = {.setup = setup, .path = ""};
    block.node = mr_key_at_path(setup, NULL, &block.place);
    mr_config_kind kind = mr_config_kind_of(block.node);
    if (kind == MR_CONFIG_OBJECT || kind == MR_CONFIG_NULL)
        bind_tables(&block, bindings, count, flags);
    else
        mr_setup_report(setup, MR_PROBLEM_ERROR, block.place,
                        "must be an object of keys and values, not %s",
                        mr_node_kind_name(block.node));
    return setup->workspace->problems.errors == earlier_errors;
}
