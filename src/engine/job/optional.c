/* What a build may lack, and what to tell a user whose config needs it. */
#include <dlfcn.h>
#include <glib.h>

#include "engine/job/registry.h"
#include "millrace/process.h"

/* Their libraries are not in Debian, so each has a make target of its own. */
static const struct {
    const char *name, *library, *target;
} optional_modules[] = {
    {"duckdb", "DuckDB", "parquet"},
    {"onnx", "ONNX Runtime", "models"},
};

/* Lucille's classes that have a successor with other keys. */
static const struct {
    const char *name, *advice;
} replaced_classes[] = {
    {"ApplyOpenNLPNameFinders",
     "OpenNLP's models run only in Java; use RecognizeEntities, which takes a model from Hugging "
     "Face ('millrace describe RecognizeEntities' shows its keys)"},
};

mr_status mr_check_not_replaced(mr_str name, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(replaced_classes); i++) {
        if (mr_component_answers_to(&(mr_component){.name = replaced_classes[i].name}, name))
            return mr_fail(err, MR_ERR_CONFIG, "there is no %s: %s", replaced_classes[i].name,
                           replaced_classes[i].advice);
    }
    return MR_OK;
}

static bool report_missing(mr_setup *setup, const char *name)
{
    for (size_t i = 0; i < MR_COUNT(optional_modules); i++) {
        if (g_str_equal(name, optional_modules[i].name)) {
            mr_setup_error(setup, NULL,
                           "this needs %s, which is not in this build; run 'make %s' in millrace's "
                           "source to add it",
                           optional_modules[i].library, optional_modules[i].target);
            return true;
        }
    }
    return false;
}

const void *mr_setup_module(mr_setup *setup, const char *name)
{
    mr_arena *arena = mr_setup_arena(setup);
    const char *path = mr_module_file(arena, mr_arena_printf(arena, "optional/%s.so", name).ptr);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && report_missing(setup, name))
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const void *interface = library ? dlsym(library, "mr_module_interface") : NULL;
    if (!interface)
        mr_setup_error(setup, NULL, "cannot load the module %s", dlerror());
    return interface;
}
