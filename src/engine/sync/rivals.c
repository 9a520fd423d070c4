#include "engine/sync/rivals.h"

static bool stays(const mr_rival *entry)
{
    return entry->fate >= MR_FATE_KEPT;
}

static bool is_live(const mr_rival *entry)
{
    return entry->fate >= MR_FATE_SKIPPED;
}

static void doom(mr_rival *entry)
{
    entry->fate = mr_claim_is_write(&entry->claim) ? MR_FATE_DOOMED : MR_FATE_DROPPED;
}

/* By routing, then by document, then by age. */
static int compare(const void *one, const void *other)
{
    const mr_rival *a = *(mr_rival *const *)one;
    const mr_rival *b = *(mr_rival *const *)other;
    mr_str x = a->claim.routing;
    mr_str y = b->claim.routing;
    if (!mr_str_equal(x, y))
        return x.len != y.len ? (x.len > y.len) - (x.len < y.len) : memcmp(x.ptr, y.ptr, x.len);
    if (a->claim.fingerprint != b->claim.fingerprint)
        return a->claim.fingerprint > b->claim.fingerprint ? 1 : -1;
    return (a > b) - (a < b);
}

/* Of those that stay and say the same, only the latest is needed. */
static void remove_repeats(mr_rival **group, size_t count)
{
    mr_rival *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        mr_rival *entry = group[i];
        if (!stays(entry))
            continue;
        if (previous && previous->claim.fingerprint == entry->claim.fingerprint &&
            mr_str_equal(previous->claim.routing, entry->claim.routing)) {
            unsigned handed_on = previous->fate == MR_FATE_SENT ? MR_CLAIM_UNSURE : 0;
            entry->claim.flags |= previous->claim.flags & (handed_on | MR_CLAIM_FIRST);
            previous->fate = MR_FATE_REPLACED;
        }
        previous = entry;
    }
}

/* An id that stays is still deleted under a routing that it has left. Returns whether any is. */
static bool doom_unclaimed(mr_rival **group, size_t count, const mr_rival *last)
{
    const mr_rival *doomed = NULL;
    for (size_t i = 0; i < count; i++) {
        mr_rival *entry = group[i];
        mr_str routing = entry->claim.routing;
        if (entry->fate != MR_FATE_DROPPED ||
            (last && mr_str_equal(routing, last->claim.routing)) ||
            (doomed && mr_str_equal(routing, doomed->claim.routing)))
            continue;
        doom(entry);
        doomed = entry->fate == MR_FATE_DOOMED ? entry : doomed;
    }
    return doomed != NULL;
}

/*
 * The index holds what was written last, so no other document may be skipped. Nor may that one,
 * while the source has a rival for it: they are sent on every run, and so keep their order.
 */
static void settle_group(mr_merge *merge, mr_rival **group, size_t count)
{
    qsort(group, count, sizeof(mr_rival *), compare);
    remove_repeats(group, count);
    const mr_rival *last = NULL;
    size_t live = 0;
    bool has_skipped = false;
    for (size_t i = 0; i < count; i++) {
        last = stays(group[i]) && (!last || group[i] > last) ? group[i] : last;
        live += is_live(group[i]);
        has_skipped |= group[i]->fate == MR_FATE_SKIPPED;
    }
    /* Two routings may lead to one shard, where deleting the old one takes the new. */
    bool is_threatened = doom_unclaimed(group, count, last) && last;
    if (merge->runs_before_expiration)
        return;
    merge->shared += live > 1;
    merge->needs_repair |= is_threatened || (live > 1 && has_skipped);
    for (size_t i = 0; i < count; i++) {
        if (stays(group[i]) && (group[i] != last || live > 1 || is_threatened))
            group[i]->claim.flags |= MR_CLAIM_UNSURE;
    }
}

static bool are_rivals(const mr_claim *a, const mr_claim *b)
{
    return mr_str_equal(a->id, b->id) && mr_str_equal(a->index, b->index) &&
           (a->id.len || a->fingerprint == b->fingerprint);
}

void mr_settle_rivals(mr_merge *merge, mr_rival *entries, size_t count)
{
    /* For each id, one more than the index of its latest claim. */
    size_t mask = ((size_t)2 << g_bit_storage(count)) - 1;
    uint32_t *latest = g_new0(uint32_t, mask + 1);
    for (size_t i = 0; i < count; i++) {
        size_t slot = mr_claim_target(&entries[i].claim) / MR_LEDGER_PARTS & mask;
        while (latest[slot] && !are_rivals(&entries[latest[slot] - 1].claim, &entries[i].claim))
            slot = (slot + 1) & mask;
        entries[i].earlier = latest[slot];
        latest[slot] = (uint32_t)i + 1;
    }

    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (size_t slot = 0; slot <= mask; slot++) {
        mr_rival *entry = latest[slot] ? &entries[latest[slot] - 1] : NULL;
        merge->ids += entry && stays(entry) && mr_claim_is_write(&entry->claim);
        if (entry && entry->earlier) {
            g_ptr_array_set_size(group, 0);
            for (uint32_t next = latest[slot]; next; next = entries[next - 1].earlier)
                g_ptr_array_add(group, &entries[next - 1]);
            settle_group(merge, (mr_rival **)group->pdata, group->len);
        } else if (entry && entry->fate == MR_FATE_DROPPED) {
            doom(entry);
        }
    }
    g_free(latest);
}
