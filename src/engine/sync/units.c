/* The public side of the tracker: a connector's units and bookmarks. */
#include "engine/lane/packer.h"
#include "engine/lane/publisher.h"
#include "engine/sync/tracker.h"

/* A file's time moves in steps of up to this, so two changes within one look alike. */
enum {
    CLOCK_STEP_MICROSECONDS = 10000
};

static mr_tracker *tracker_of(const mr_publisher *publisher)
{
    return publisher->packer ? publisher->lane->tracker : NULL;
}

static mr_tracker *tracker_of_units(const mr_publisher *publisher)
{
    mr_tracker *tracker = tracker_of(publisher);
    return tracker && tracker->has_units ? tracker : NULL;
}

bool mr_publisher_has_ledger(const mr_publisher *publisher)
{
    return tracker_of(publisher) != NULL;
}

void mr_publisher_reads_stream(mr_publisher *publisher)
{
    if (tracker_of(publisher))
        publisher->lane->run->sync.has_read_stream = true;
}

static uint64_t key_of(const mr_tracker *tracker, mr_str name)
{
    return mr_hash_text(name, tracker->root);
}

/* Never 0. `state` goes by the file alone, as Lucille's does. */
static uint64_t version_of(const mr_tracker *tracker, const mr_unit *unit)
{
    uint64_t time = mr_hash_pair((uint64_t)unit->modified.tv_sec, (uint64_t)unit->modified.tv_nsec);
    uint64_t version = mr_hash_pair(time, unit->size);
    if (!tracker->state)
        version = mr_hash_pair(mr_hash_text(unit->tag, version), tracker->unit_salt);
    return version | 1;
}

static bool is_current(const mr_tracker *tracker, const mr_unit_row *row, const mr_unit *unit)
{
    const mr_state *state = tracker->state;
    if (!row->version || (state && !state->is_incremental))
        return false;
    return row->version == version_of(tracker, unit) ||
           (state && state->least_age && tracker->started - row->published < state->least_age);
}

bool mr_publisher_skips_unit(mr_publisher *publisher, const mr_unit *unit)
{
    mr_tracker *tracker = tracker_of_units(publisher);
    mr_unit_row *row = tracker && unit->name.ptr
                           ? mr_ledger_find_unit(&tracker->ledger, key_of(tracker, unit->name))
                           : NULL;
    if (!row || !is_current(tracker, row, unit))
        return false;
    row->marks |= MR_UNIT_SKIPPED;
    tracker->run->sync.unchanged_units++;
    return true;
}

void mr_publish_unit_start(mr_publisher *publisher, const mr_unit *unit)
{
    mr_tracker *tracker = tracker_of_units(publisher);
    if (!tracker || !unit->name.ptr)
        return;
    int64_t age = g_get_real_time() / G_USEC_PER_SEC - unit->modified.tv_sec;
    if (age == 0 || age == 1) {
        int64_t wait = unit->modified.tv_sec * G_USEC_PER_SEC + unit->modified.tv_nsec / 1000 +
                       CLOCK_STEP_MICROSECONDS - g_get_real_time();
        if (wait > 0)
            g_usleep((gulong)MIN(wait, CLOCK_STEP_MICROSECONDS));
    }
    mr_packer_enter_unit(publisher->packer, key_of(tracker, unit->name));
}

void mr_publish_unit_end(mr_publisher *publisher, const mr_unit *unit)
{
    mr_tracker *tracker = tracker_of_units(publisher);
    if (!tracker || !unit->name.ptr)
        return;
    mr_mark end = {MR_CLAIM_UNIT_END, version_of(tracker, unit), (uint64_t)tracker->started,
                   key_of(tracker, unit->name)};
    mr_packer_mark(publisher->packer, end, tracker->state ? unit->name : MR_STR_NONE);
    mr_packer_enter_unit(publisher->packer, tracker->root);
}

static void mark_row(mr_tracker *tracker, uint64_t key, unsigned marks)
{
    mr_unit_row *row = mr_ledger_find_unit(&tracker->ledger, key);
    if (row)
        row->marks |= marks;
}

void mr_publisher_omit_unit(mr_publisher *publisher, mr_str name, mr_unit_omission why)
{
    mr_tracker *tracker = tracker_of(publisher);
    if (tracker && (tracker->state || why == MR_UNIT_NOT_DUE))
        mark_row(tracker, tracker->has_units ? key_of(tracker, name) : tracker->root,
                 MR_UNIT_OMITTED);
}

/* Bookmarks */

mr_str mr_publisher_resume(mr_publisher *publisher)
{
    mr_tracker *tracker = tracker_of_units(publisher);
    mr_unit_row *root = tracker ? mr_ledger_find_unit(&tracker->ledger, tracker->root) : NULL;
    if (!root || !root->note || !*root->note || root->version != (tracker->unit_salt | 1))
        return MR_STR_NONE;
    root->marks |= MR_UNIT_PARTIAL;
    return mr_str_from(root->note);
}

void mr_publish_bookmark(mr_publisher *publisher, mr_str bookmark)
{
    mr_tracker *tracker = tracker_of(publisher);
    if (tracker)
        mr_packer_mark(publisher->packer,
                       (mr_mark){MR_CLAIM_UNIT_END, tracker->unit_salt | 1,
                                 (uint64_t)tracker->started, tracker->root},
                       bookmark);
}

mr_status mr_publisher_id_exists(mr_publisher *publisher, mr_str id, mr_error *err)
{
    mr_tracker *tracker = tracker_of(publisher);
    mr_set *keys = NULL;
    if (!tracker)
        return MR_OK;
    MR_TRY(mr_tracker_load(tracker, &tracker->listed, &keys, err));
    mr_set_see(keys, mr_hash_pair(mr_hash_text(id, 0), tracker->root));
    return MR_OK;
}

void mr_publisher_ids_ended(mr_publisher *publisher)
{
    mr_tracker *tracker = tracker_of(publisher);
    if (tracker)
        mark_row(tracker, tracker->root, MR_UNIT_IDS_LISTED);
}
