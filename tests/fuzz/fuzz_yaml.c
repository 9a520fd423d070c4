/* YAML configs: one is refused with a message, or is rendered as JSON. */
#include "fuzz.h"

#include "config/config.h"
#include "config/loader.h"

FUZZ(data, arena)
{
    mr_problems problems = {0};
    mr_loader loader = {arena, &problems, "."};
    loader.root = mr_load_text((mr_source){&loader, "fuzz", data, MR_SYNTAX_YAML});
    if (loader.root)
        mr_resolve(&loader);
    CHECK((loader.root || problems.errors) && is_utf8(mr_buf_str(&problems.text)));
    if (!problems.errors && mr_arena_size(arena) < 100000) {
        mr_buf out = {0};
        mr_config_render(&out, loader.root, NULL);
        CHECK(parse_json(keep(&out, arena), arena));
    }
    g_clear_pointer(&loader.literals, g_array_unref);
    mr_problems_free(&problems);
}
