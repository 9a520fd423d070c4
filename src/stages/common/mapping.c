/* Checking the entries of a field mapping. */
#include "stages/common/mapping.h"

#include <glib.h>

void mr_mapping_check_order(mr_setup *setup, const char *key, mr_str_map mapping,
                            bool same_document)
{
    /* A field's name, to the source of an entry that uses it. */
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < mapping.count; i++) {
        const char *source = mapping.keys[i].ptr;
        const char *fields[] = {mapping.values[i].ptr, source};
        for (size_t j = 0; j < (same_document ? 2 : 1); j++) {
            const char *other = g_hash_table_lookup(users, fields[j]);
            if (other && other != source)
                mr_setup_warn(setup, key,
                              "the entries '%s' and '%s' both use the field '%s'; they apply in "
                              "the order written",
                              other, source, fields[j]);
            g_hash_table_insert(users, (void *)fields[j], (void *)source);
        }
    }
}

mr_str mr_mapping_target(mr_setup *setup, mr_str source, const mr_value *target)
{
    if (mr_value_kind(target) == MR_STRING)
        return mr_arena_copy(mr_setup_arena(setup), mr_value_text(target, NULL));
    mr_setup_error(
        setup, "fieldMapping", "'%.*s' must map to a field name, not %s%s", MR_STR_ARG(source),
        mr_value_type_name(target),
        mr_value_kind(target) == MR_OBJECT ? "; put a key that holds dots in double quotes" : "");
    return MR_STR_NONE;
}
