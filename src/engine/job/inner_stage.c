/* Preparing a stage whose block stands inside another component's. */
#include "config/keys.h"
#include "engine/job/job.h"

const mr_stage_def *mr_setup_stage(mr_setup *owner, const char *key, void **self)
{
    mr_stage_plan unused = {0};
    mr_setup_scope scope = *(mr_setup_scope *)owner->engine;
    scope.stage = &unused;
    mr_str label = mr_arena_printf(mr_setup_arena(owner), "%s, %s", owner->label, key);
    mr_place place;
    mr_setup setup = mr_job_setup(&scope, mr_key_at_path(owner, key, &place), label.ptr);

    const mr_component *component = mr_job_find_component(&setup, MR_STAGE, "class");
    unused.def = (const mr_stage_def *)component;
    if (!mr_job_bind_component(&setup, component, (mr_binding){mr_common_stage_options, &unused},
                               self))
        return NULL;
    mr_job_prepare_component(&setup, component, *self);
    mr_setup_fingerprint(owner,
                         (mr_str){(const char *)&setup.fingerprint, sizeof setup.fingerprint});
    return unused.def;
}
