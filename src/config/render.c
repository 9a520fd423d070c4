/*
 * Printing a config as JSON, with its secrets masked.
 *
 * A substitution shares the text it names, and a concatenation remembers its parts. So secrets
 * are marked on those original texts, byte by byte, and vanish wherever they were copied.
 */
#include "config/node.h"
#include "config/secrets.h"
#include "millrace/json.h"

typedef struct {
    GHashTable *secrets;
    GHashTable *hidden; /* The address of an original text, to a flag for each of its bytes. */
} masking;

typedef enum {
    ORDINARY,
    SUGGESTED, /* By its key; a boolean there is only a switch. */
    DECLARED,
} secrecy;

/* Merges the flags of a scalar's bytes with those of the texts it came from, both ways. */
static void share_flags(const masking *mask, const mr_node *scalar, bool *flags)
{
    mr_str_list parts = scalar->parts.count ? scalar->parts : (mr_str_list){&scalar->text, 1};
    for (size_t i = 0; i < parts.count; flags += parts.items[i++].len) {
        mr_str part = parts.items[i];
        bool *known = g_hash_table_lookup(mask->hidden, part.ptr);
        if (!known && memchr(flags, true, part.len)) {
            known = g_new0(bool, part.len);
            g_hash_table_insert(mask->hidden, (char *)part.ptr, known);
        }
        for (size_t j = 0; known && j < part.len; j++)
            flags[j] = known[j] = known[j] || flags[j];
    }
}

static void mark(const masking *mask, const mr_node *node, secrecy level)
{
    if (g_hash_table_contains(mask->secrets, node))
        level = DECLARED;
    for (size_t i = 0; i < node->count; i++) {
        const mr_member *member = &node->members[i];
        bool suggested = level == ORDINARY && mr_key_suggests_secret(member->key);
        mark(mask, member->value, suggested ? SUGGESTED : level);
    }
    if (!mr_config_text(node).len || (node->kind == MR_CONFIG_BOOL && level != DECLARED))
        return;
    bool *flags = g_new(bool, node->text.len);
    memset(flags, level != ORDINARY, node->text.len);
    mr_mark_credentials(node->text, flags);
    share_flags(mask, node, flags);
    g_free(flags);
}

/* Returns false, having written nothing, if the scalar holds no secret. */
static bool write_masked(mr_buf *out, const masking *mask, const mr_node *scalar)
{
    bool *flags = g_new0(bool, scalar->text.len + 1);
    share_flags(mask, scalar, flags);
    bool has_secret = memchr(flags, true, scalar->text.len);
    if (has_secret) {
        mr_buf masked = {0};
        mr_append_masked(&masked, scalar->text, flags);
        mr_json_write_string(out, mr_buf_str(&masked));
        mr_buf_free(&masked);
    }
    g_free(flags);
    return has_secret;
}

static void write_scalar(mr_buf *out, const masking *mask, const mr_node *scalar)
{
    if (mask && write_masked(out, mask, scalar))
        return;
    if (scalar->kind == MR_CONFIG_STRING)
        mr_json_write_string(out, scalar->text);
    else if (scalar->kind == MR_CONFIG_NUMBER)
        mr_buf_append(out, scalar->text);
    else if (scalar->kind == MR_CONFIG_BOOL)
        mr_buf_append(out, mr_str_from(mr_node_is_true(scalar) ? "true" : "false"));
    else
        mr_buf_append(out, MR_STR("null"));
}

static void write_node(mr_buf *out, const masking *mask, const mr_node *node, int indent)
{
    if (mr_node_is_scalar(node)) {
        write_scalar(out, mask, node);
        return;
    }
    bool is_object = node->kind == MR_CONFIG_OBJECT;
    mr_buf_put(out, is_object ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        mr_buf_printf(out, "%s\n%*s", i ? "," : "", indent + 2, "");
        if (is_object) {
            mr_json_write_string(out, node->members[i].key);
            mr_buf_append(out, MR_STR(": "));
        }
        write_node(out, mask, node->members[i].value, indent + 2);
    }
    if (node->count)
        mr_buf_printf(out, "\n%*s", indent, "");
    mr_buf_put(out, is_object ? '}' : ']');
}

void mr_config_render(mr_buf *out, const mr_config *root, GHashTable *secrets)
{
    g_autoptr(GHashTable) hidden = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    masking mask = {secrets, hidden};
    if (secrets)
        mark(&mask, root, ORDINARY);
    write_node(out, secrets ? &mask : NULL, root, 0);
}
