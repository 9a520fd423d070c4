#include "millrace/script.h"

const mr_option mr_script_options[] = {
    {.name = "script",
     .type = MR_OPT_STRING,
     .help = "The script, which runs once for each document.",
     .offset = offsetof(mr_script, text)},
    {.name = "scriptPath",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "A file that holds the script, in place of script.",
     .offset = offsetof(mr_script, path)},
    {0},
};

bool mr_script_read(mr_script *script, mr_setup *setup)
{
    if (!script->text.ptr == !script->path.ptr) {
        mr_setup_error(setup, NULL, "give exactly one of 'script' and 'scriptPath'");
        return false;
    }
    if (script->text.ptr)
        return true;
    if (!mr_setup_read_text(setup, "scriptPath", script->path, &script->text))
        return false;
    const char *path;
    if (mr_locate(mr_setup_locator(setup), mr_setup_arena(setup), script->path, &path,
                  &(mr_error){0}) == MR_OK)
        script->path = mr_str_from(path);
    return true;
}
