/* Checking a Python script, and starting and stopping the children that run it. */
#include "stages/python/python.h"

#include "millrace/json.h"

enum {
    MOST_BATCH_DOCUMENTS = 2048
};

const mr_option mr_python_options[] = {
    {.name = "pythonExecutable",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .default_value = "python3",
     .help = "The interpreter: a name on the PATH, or a path, such as that of a virtualenv's.",
     .offset = offsetof(mr_python, executable)},
    {.name = "requirementsPath",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "A pip requirements file. The script then runs in a cached virtualenv with those "
             "packages.",
     .offset = offsetof(mr_python, requirements_path)},
    MR_SCRIPT_TIMEOUT_OPTION(offsetof(mr_python, timeout)),
    {.name = "startTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "\"10 m\"",
     .min = "0",
     .tuning = true,
     .help = "The longest that the interpreter may take to load the script; 0 is no limit.",
     .offset = offsetof(mr_python, start_timeout)},
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "\"8 GiB\"",
     .min = "0",
     .tuning = true,
     .help = "The most memory that each interpreter may allocate; 0 is no limit.",
     .offset = offsetof(mr_python, memory_limit)},
    {0},
};

/* `settings` is names and values in turn, up to an absent name. An absent value is left out. */
static mr_str write_task(mr_arena *arena, const char *action, const mr_str *settings)
{
    mr_buf json = {0};
    mr_buf_printf(&json, "{\"action\":\"%s\"", action);
    for (; settings[0].ptr; settings += 2) {
        if (!settings[1].ptr)
            continue;
        mr_buf_printf(&json, ",\"%s\":", settings[0].ptr);
        mr_json_write_string(&json, settings[1]);
    }
    mr_buf_put(&json, '}');
    mr_str task = mr_arena_copy(arena, mr_buf_str(&json));
    mr_buf_free(&json);
    return task;
}

static mr_str script_task(const mr_python *stage, const char *action)
{
    const mr_str settings[] = {MR_STR("source"),   stage->script.text, MR_STR("path"),
                               stage->script.path, MR_STR("function"), stage->function_name,
                               MR_STR_NONE};
    return write_task(stage->job_arena, action, settings);
}

/* Gives a task to a child of its own. */
static mr_status perform(const mr_python *stage, mr_str task, int64_t time_limit, mr_str *result,
                         mr_error *err)
{
    mr_python_child child = {stage->executable.ptr, "Python", .cancel = stage->child.cancel};
    mr_status status = mr_python_child_start(&child, task, time_limit, err);
    if (status == MR_OK)
        status = mr_python_child_await(&child, result, err);
    if (status == MR_OK)
        *result = mr_arena_copy(stage->job_arena, *result);
    mr_python_child_clear(&child);
    return status;
}

static void check_syntax(const mr_python *stage, mr_setup *setup)
{
    mr_str fault;
    mr_error err;
    if (perform(stage, script_task(stage, "check"), stage->start_timeout, &fault, &err) != MR_OK)
        mr_setup_error(setup, "pythonExecutable", "%s", err.message);
    else if (fault.len)
        mr_setup_error(setup, mr_script_key(&stage->script), "%s", fault.ptr);
}

static void prepare_requirements(mr_python *stage, mr_setup *setup)
{
    mr_str text;
    if (!mr_setup_read_text(setup, "requirementsPath", stage->requirements_path, &text))
        return;
    const char *path = mr_setup_local_path(setup, "requirementsPath", stage->requirements_path);
    stage->install_task = write_task(stage->job_arena, "install",
                                     (mr_str[]){MR_STR("path"), mr_str_from(path), MR_STR_NONE});
}

void mr_python_prepare(void *self, mr_setup *setup)
{
    mr_python *stage = self;
    stage->job_arena = mr_setup_arena(setup);
    stage->max_depth = (size_t)mr_setup_limits(setup)->max_depth;
    stage->interpreter = (const char **)mr_arena_alloc(stage->job_arena, sizeof(char *));
    *stage->interpreter = stage->executable.ptr;
    mr_setup_batching_by_worker(setup, MOST_BATCH_DOCUMENTS);
    if (stage->requirements_path.ptr)
        prepare_requirements(stage, setup);
    if (!mr_script_read(&stage->script, setup))
        return;
    check_syntax(stage, setup);
    stage->run_task = script_task(stage, "run");
}

static mr_status start_child(mr_python *stage, mr_error *err)
{
    stage->is_loaded = false;
    return mr_python_child_start(&stage->child, stage->run_task, stage->start_timeout, err);
}

mr_status mr_python_await_script(mr_python *stage, mr_error *err)
{
    if (!stage->child.process)
        MR_TRY(start_child(stage, err));
    if (stage->is_loaded)
        return MR_OK;
    mr_process_restart_clock(stage->child.process, stage->start_timeout);
    if (mr_python_child_await(&stage->child, &(mr_str){0}, err) != MR_OK) {
        mr_python_child_clear(&stage->child);
        return mr_error_prefix(err, "cannot load the script");
    }
    stage->is_loaded = true;
    return MR_OK;
}

mr_status mr_python_start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    mr_python *stage = self;
    stage->child =
        (mr_python_child){.logger = stage->function_name.ptr ? "ExternalPython" : "EmbeddedPython",
                          .memory_limit = stage->memory_limit,
                          .cancel = mr_run_cancel(run)};
    if (worker == 0 && stage->install_task.ptr) {
        mr_str interpreter;
        MR_TRY(perform(stage, stage->install_task, 0, &interpreter, err));
        *stage->interpreter = interpreter.ptr;
    }
    stage->child.executable = *stage->interpreter;
    /* The first shows that the script loads. The others load it side by side, once the run is on.
     */
    return worker == 0 ? mr_python_await_script(stage, err) : start_child(stage, err);
}

mr_status mr_python_stop(void *self, mr_error *err)
{
    mr_python *stage = self;
    /* A proper exit flushes the script's files and runs its atexit functions. */
    if (stage->child.process && stage->is_loaded &&
        mr_python_child_finish(&stage->child, stage->timeout, err) == MR_ERR_DOCUMENT)
        mr_log(MR_LOG_WARN, stage->child.logger, "After the last document, %s", err->message);
    mr_python_child_clear(&stage->child);
    mr_buf_free(&stage->request);
    mr_buf_free(&stage->json);
    return MR_OK;
}
