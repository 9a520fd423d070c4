/* RecognizeEntities: find people, places and the like with a model on this machine. */
#include <glib.h>
#include <pthread.h>

#include "millrace/text.h"
#include "tagger.h"

/* The workers share one copy of the model. */
typedef struct {
    pthread_mutex_t lock;
    size_t users;
    model_source source;
    tagger tagger;
} shared_model;

typedef struct {
    model_source model;
    mr_str source;
    mr_str_map fields;
    mr_str details_field;
    double min_score;
    mr_update_mode update_mode;
    shared_model *shared;
    const mr_run *run;
    mr_arena *scratch;
} recognize_entities;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = model_options, .offset = offsetof(recognize_entities, model)},
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to read. Each of its values is searched.",
     .offset = offsetof(recognize_entities, source)},
    {.name = "fields",
     .type = MR_OPT_STRING_MAP,
     .help = "For each of the model's labels that is wanted, the field for its distinct names.",
     .offset = offsetof(recognize_entities, fields)},
    {.name = "detailsField",
     .type = MR_OPT_FIELD,
     .help = "Field for a list of every mention, with its text, label, score, start and end.",
     .offset = offsetof(recognize_entities, details_field)},
    {.name = "minScore",
     .type = MR_OPT_NUMBER,
     .default_value = "0",
     .min = "0",
     .max = "1",
     .help = "Mentions with a lower score are left out.",
     .offset = offsetof(recognize_entities, min_score)},
    MR_UPDATE_MODE_OPTION(offsetof(recognize_entities, update_mode)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    recognize_entities *stage = self;
    model_prepare(&stage->model, setup);
    if (!stage->fields.count && !stage->details_field.ptr)
        mr_setup_error(setup, NULL, "give 'fields', 'detailsField' or both");
    for (size_t i = 0; i < stage->fields.count; i++) {
        if (!stage->fields.values[i].len || mr_field_is_reserved(stage->fields.values[i]))
            mr_setup_error(setup, "fields", "the field '%s' cannot be written",
                           stage->fields.values[i].ptr);
    }
    if (stage->details_field.ptr && mr_field_is_reserved(stage->details_field))
        mr_setup_error(setup, "detailsField", "'%s' is a reserved field", stage->details_field.ptr);
    stage->shared = mr_arena_zero(mr_setup_arena(setup), sizeof *stage->shared);
    stage->shared->source = stage->model;
    pthread_mutex_init(&stage->shared->lock, NULL);
}

static mr_status check_labels(const recognize_entities *stage, const tagger *t, mr_error *err)
{
    mr_str *labels = mr_arena_alloc(t->model.arena, t->model.width * sizeof *labels);
    mr_str_list known = {labels};
    mr_str listing = MR_STR("");
    for (const tag *next = t->tags; next < t->tags + t->model.width; next++) {
        if (!next->label.ptr || mr_str_list_has(known, next->label))
            continue;
        listing = mr_arena_printf(t->model.arena, "%s%s%.*s", listing.ptr, known.count ? ", " : "",
                                  MR_STR_ARG(next->label));
        labels[known.count++] = next->label;
    }
    for (size_t i = 0; i < stage->fields.count; i++) {
        if (!mr_str_list_has(known, stage->fields.keys[i]))
            return mr_fail(err, MR_ERR_CONFIG, "it has no label '%s'; its labels are %s",
                           stage->fields.keys[i].ptr, listing.ptr);
    }
    return MR_OK;
}

static mr_status open_shared(const recognize_entities *stage, mr_run *run, mr_error *err)
{
    tagger *t = &stage->shared->tagger;
    if (tagger_open(t, &stage->shared->source, run, err) == MR_OK &&
        check_labels(stage, t, err) == MR_OK)
        return MR_OK;
    model_close(&t->model);
    return model_refuse(&stage->model, err);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    recognize_entities *stage = self;
    pthread_mutex_lock(&stage->shared->lock);
    mr_status status = stage->shared->users ? MR_OK : open_shared(stage, run, err);
    stage->shared->users += status == MR_OK;
    pthread_mutex_unlock(&stage->shared->lock);
    MR_TRY(status);
    stage->run = run;
    stage->scratch = mr_arena_new();
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    recognize_entities *stage = self;
    mr_arena_free(stage->scratch);
    pthread_mutex_lock(&stage->shared->lock);
    if (--stage->shared->users == 0)
        model_close(&stage->shared->tagger.model);
    pthread_mutex_unlock(&stage->shared->lock);
    return MR_OK;
}

/* What one document has yielded so far. */
typedef struct {
    mr_arena *arena;
    mr_builder *names; /* For each entry of `fields`, an object whose keys are the names. */
    mr_builder details;
} findings;

/* Labels that share a field share the first one's names. */
static size_t first_with_same_field(const mr_str_map *fields, size_t entry)
{
    size_t first = 0;
    while (!mr_str_equal(fields->values[first], fields->values[entry]))
        first++;
    return first;
}

/* So that a name is the same wherever a line happens to break in it. */
static mr_str on_one_line(mr_arena *arena, mr_str name)
{
    char *joined = mr_arena_alloc(arena, name.len);
    size_t length = 0;
    for (size_t i = 0; i < name.len; i++) {
        if (!g_ascii_isspace(name.ptr[i]))
            joined[length++] = name.ptr[i];
        else if (length && joined[length - 1] != ' ')
            joined[length++] = ' ';
    }
    return (mr_str){joined, length};
}

static void add_name(const recognize_entities *stage, findings *all, const entity *e)
{
    for (size_t i = 0; i < stage->fields.count; i++) {
        if (mr_str_equal(stage->fields.keys[i], e->label))
            mr_builder_add_member(&all->names[first_with_same_field(&stage->fields, i)],
                                  on_one_line(all->arena, e->text), mr_value_null());
    }
}

static const mr_value *detail(mr_arena *arena, const entity *e, size_t start, const size_t *value)
{
    mr_builder members = {arena};
    mr_builder_add_member(&members, MR_STR("text"), mr_value_string(arena, e->text));
    mr_builder_add_member(&members, MR_STR("label"),
                          mr_value_string(arena, mr_arena_copy(arena, e->label)));
    mr_builder_add_member(&members, MR_STR("score"), mr_value_float(arena, e->score));
    if (value)
        mr_builder_add_member(&members, MR_STR("value"), mr_value_int(arena, (int64_t)*value));
    mr_builder_add_member(&members, MR_STR("start"), mr_value_int(arena, (int64_t)start));
    mr_builder_add_member(&members, MR_STR("end"),
                          mr_value_int(arena, (int64_t)(start + mr_utf16_length(e->text))));
    return mr_builder_object(&members);
}

/* `value` is the text's place in a list, or NULL. */
static mr_status search(recognize_entities *stage, mr_str text, const size_t *value, findings *all,
                        mr_error *err)
{
    entity *found = NULL;
    size_t count, start = 0;
    mr_arena_reset(stage->scratch);
    MR_TRY(
        tagger_find(&stage->shared->tagger, text, stage->run, stage->scratch, &found, &count, err));
    const char *counted = text.ptr;
    for (size_t i = 0; i < count; i++) {
        if (found[i].score < stage->min_score)
            continue;
        start += mr_utf16_length(mr_str_between(counted, found[i].text.ptr));
        counted = found[i].text.ptr;
        add_name(stage, all, &found[i]);
        if (stage->details_field.ptr)
            mr_builder_add(&all->details, detail(all->arena, &found[i], start, value));
    }
    return MR_OK;
}

static const mr_value *keys_of(mr_builder *object)
{
    const mr_value *members = mr_builder_object(object);
    mr_builder keys = {object->arena};
    for (size_t i = 0; i < mr_value_member_count(members); i++)
        mr_builder_add_text(&keys, mr_value_member_name(members, i));
    return mr_builder_array(&keys);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    recognize_entities *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    findings all = {
        arena, mr_arena_alloc(arena, stage->fields.count * sizeof(mr_builder)), {arena}};
    for (size_t i = 0; i < stage->fields.count; i++)
        all.names[i] = (mr_builder){arena};

    const mr_value *values = mr_doc_get(doc, stage->source);
    for (size_t i = 0; i < mr_value_count(values); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        if (text.len)
            MR_TRY(search(stage, text, mr_value_kind(values) == MR_ARRAY ? &i : NULL, &all, err));
    }
    for (size_t i = 0; i < stage->fields.count; i++)
        MR_TRY(mr_doc_update(doc, stage->fields.values[i], stage->update_mode,
                             keys_of(&all.names[i]), err));
    if (!all.details.count)
        return MR_OK;
    return mr_doc_set(doc, stage->details_field, mr_builder_array(&all.details), err);
}

const mr_stage_def recognize_entities_stage = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RecognizeEntities",
            .summary = "Find people, places and other entities with a model on this machine.",
            .example = "model: \"dslim/bert-base-NER\", source: text, fields: {PER: people, LOC: "
                       "places}",
            .options = options,
            .size = sizeof(recognize_entities),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
