/* Noticing entries of a field mapping that affect each other. */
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
