/* Equality, hashing and order. */
#include <math.h>
#include <xxhash.h>

#include "formats/jsonata/runtime/values.h"

static int compare_texts(mr_str a, mr_str b)
{
    int order = memcmp(a.ptr, b.ptr, MIN(a.len, b.len));
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static int compare_numbers(jn_run *run, jn_value a, jn_value b)
{
    double x = jn_number(a), y = jn_number(b);
    if (x != y || fabs(x) < 0x1p53 || a->kind != MR_INT || b->kind != MR_INT)
        return x < y ? -1 : x != y;
    /* Large integers that one double stands for still differ by their digits. */
    mr_str first = jn_text(run, a), second = jn_text(run, b);
    int order = first.len == second.len ? compare_texts(first, second)
                                        : (first.len > second.len) - (first.len < second.len);
    return x < 0 ? -order : order;
}

int jn_compare(jn_run *run, jn_value a, jn_value b)
{
    if (jn_is(a, JN_NUMBER))
        return compare_numbers(run, a, b);
    return compare_texts(jn_text(run, a), jn_text(run, b));
}

static bool children_equal(jn_run *run, jn_value a, jn_value b)
{
    for (size_t i = 0; i < a->len; i++) {
        jn_value x = a->kind == MR_OBJECT ? a->members[i].value : &a->items[i];
        jn_value y =
            a->kind == MR_OBJECT ? jn_member(run, b, mr_field_name(&a->members[i])) : &b->items[i];
        if (!jn_equal(run, x, y))
            return false;
    }
    return true;
}

bool jn_equal(jn_run *run, jn_value a, jn_value b)
{
    jn_spend(run, 1);
    if (jn_type_of(a) != jn_type_of(b))
        return false;
    switch (jn_type_of(a)) {
    case JN_BOOLEAN:
        return a->truth == b->truth;
    case JN_NUMBER:
        return compare_numbers(run, a, b) == 0;
    case JN_STRING:
        return mr_str_equal(jn_text(run, a), jn_text(run, b));
    case JN_ARRAY:
    case JN_OBJECT:
        return a->len == b->len && children_equal(run, a, b);
    case JN_CALLABLE:
        return a->text == b->text;
    default:
        return true;
    }
}

static uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed ^ mr_table_seeds[0]);
}

uint64_t jn_hash(jn_run *run, jn_value value)
{
    jn_spend(run, 1);
    uint64_t hash = jn_type_of(value);
    if (jn_is(value, JN_STRING)) {
        mr_str text = jn_text(run, value);
        hash = hash_bytes(text.ptr, text.len, hash);
    } else if (jn_is(value, JN_NUMBER | JN_BOOLEAN)) {
        double number = jn_number(value) + 0.0; /* Which makes 0 of -0. */
        hash = hash_bytes(&number, sizeof number, hash);
    } else if (jn_is(value, JN_ARRAY)) {
        for (size_t i = 0; i < value->len; i++)
            hash = hash_bytes(&hash, sizeof hash, jn_hash(run, &value->items[i]));
    }
    for (size_t i = 0; i < mr_value_member_count(value); i++) {
        const mr_field *member = &value->members[i];
        hash += hash_bytes(member->name, member->name_len, jn_hash(run, member->value));
    }
    return hash;
}

/* A merge sort of our own, since a failing comparison jumps out, and need not be consistent. */
size_t *jn_sort(jn_run *run, size_t count, bool (*goes_after)(jn_run *, void *, size_t, size_t),
                void *argument)
{
    size_t *from = jn_alloc(run, 2 * count * sizeof *from);
    size_t *to = from + count;
    for (size_t i = 0; i < count; i++)
        from[i] = i;
    for (size_t width = 1; width < count; width *= 2) {
        jn_spend(run, count);
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = MIN(start + width, count), end = MIN(middle + width, count);
            for (size_t left = start, right = middle, out = start; out < end; out++) {
                bool takes_right =
                    left == middle ||
                    (right < end && goes_after(run, argument, from[left], from[right]));
                to[out] = takes_right ? from[right++] : from[left++];
            }
        }
        size_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}
