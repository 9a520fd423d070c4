/* Configs: one that loads is rendered as JSON that loads as the same config.
   Input: a byte for the syntax, and the text. */
#include "fuzz.h"

#include "config/config.h"
#include "config/loader.h"

/* The linker sends includes here, so that no input opens a file. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void __wrap_mr_load_include(mr_loader *loader, const mr_include *include)
{
}

static mr_str render(const mr_config *root, GHashTable *secrets, mr_arena *arena)
{
    mr_buf out = {0};
    mr_config_render(&out, root, secrets);
    return keep(&out, arena);
}

static void check_round_trip(const mr_config *root, mr_arena *arena)
{
    mr_str rendered = render(root, NULL, arena);
    CHECK(parse_json(rendered, arena));
    mr_problems problems = {0};
    const mr_config *again = mr_config_parse(arena, rendered, "rendered", &problems);
    if (!again)
        g_error("%.*s", MR_STR_ARG(mr_buf_str(&problems.text)));
    check_same(render(again, NULL, arena), rendered);
    mr_problems_free(&problems);
}

FUZZ(data, arena)
{
    static GHashTable *no_secrets;
    no_secrets = no_secrets ? no_secrets : g_hash_table_new(NULL, NULL);
    mr_problems problems = {0};
    bool is_properties = take_choice(&data, 8) == 7;
    const mr_config *root = (is_properties ? mr_config_parse_properties
                                           : mr_config_parse)(arena, data, "fuzz", &problems);
    CHECK(!root == (problems.errors > 0) && is_utf8(mr_buf_str(&problems.text)));
    mr_problems_free(&problems);
    /* A few substitutions can make a config of megabytes, which only slows the search. */
    if (root && mr_arena_size(arena) < 100000) {
        check_round_trip(root, arena);
        CHECK(parse_json(render(root, no_secrets, arena), arena));
        write_json(mr_config_to_value(arena, root, true), arena);
    }
}
