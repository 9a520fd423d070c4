/* ExternalPython: call a function of a Python file for each document. */
#include "stages/python/python.h"

static const mr_option options[] = {
    {.name = "scriptPath",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The Python file, which each worker loads once.",
     .offset = offsetof(mr_python, script.path)},
    {.name = "functionName",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .default_value = "process_document",
     .help = "The function. It takes the document as a dict, and returns the new one, or None for "
             "no change.",
     .offset = offsetof(mr_python, function_name)},
    {.type = MR_OPT_GROUP, .options = mr_python_options},
    {.name = "port",
     .type = MR_OPT_INT,
     .tuning = true,
     .help = "Ignored: no port is opened.",
     .offset = offsetof(mr_python, unused_port)},
    {0},
};

const mr_stage_def mr_stage_external_python = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ExternalPython",
            .summary = "Replace the document's fields with what a Python function returns.",
            .example = "scriptPath: enrich.py",
            .options = options,
            .size = sizeof(mr_python),
            .prepare = mr_python_prepare,
        },
    .start = mr_python_start,
    .stop = mr_python_stop,
    .submit = mr_python_submit,
    .prefers_one_worker = true,
};
