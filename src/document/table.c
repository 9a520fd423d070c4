/* Field tables: what is not on the hot path. */
#include "document/table.h"

#include <sys/auxv.h>
#include <xxhash.h>

uint64_t mr_table_seeds[2];

/* The kernel gives every process 16 random bytes. */
__attribute__((constructor)) static void choose_seeds(void)
{
    const void *random = (const void *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)
    XXH128_hash_t mixed = XXH3_128bits(random, 16);
    mr_table_seeds[0] = mixed.low64;
    mr_table_seeds[1] = mixed.high64;
}

MR_NOINLINE uint32_t *mr_table_long_slot(const mr_table *table, mr_str name)
{
    uint32_t mask = 2 * table->capacity - 1;
    for (uint32_t at = (uint32_t)XXH3_64bits_withSeed(name.ptr, name.len, mr_table_seeds[0]);;
         at++) {
        uint32_t *slot = &table->slots[at & mask];
        if (!*slot || mr_str_equal(mr_field_name(&table->fields[*slot - 1]), name))
            return slot;
    }
}

static size_t slot_bytes(const mr_table *table)
{
    return 2 * sizeof *table->slots * table->capacity;
}

void mr_table_init(mr_table *table, mr_arena *arena, size_t expected_count)
{
    table->count = 0;
    table->capacity = 4;
    while (table->capacity < expected_count)
        table->capacity *= 2;
    table->fields = mr_arena_alloc(arena, table->capacity * sizeof *table->fields);
    table->slots = mr_arena_zero(arena, slot_bytes(table));
}

MR_NOINLINE void mr_table_grow(mr_table *table, mr_arena *arena)
{
    mr_table old = *table;
    mr_table_init(table, arena, (size_t)old.capacity * (old.capacity < 4096 ? 4 : 2));
    memcpy(table->fields, old.fields, old.count * sizeof *old.fields);
    table->count = old.count;
    for (uint32_t i = 0; i < old.count; i++) {
        if (mr_field_is_live(&old.fields[i]))
            *mr_table_slot(table, mr_field_name(&old.fields[i])) = i + 1;
    }
}

void mr_table_clone(mr_table *clone, mr_arena *arena, const mr_table *table)
{
    *clone = *table;
    clone->fields = mr_arena_alloc(arena, table->capacity * sizeof *table->fields);
    clone->slots = mr_arena_alloc(arena, slot_bytes(table));
    memcpy(clone->fields, table->fields, table->count * sizeof *table->fields);
    memcpy(clone->slots, table->slots, slot_bytes(table));
}
