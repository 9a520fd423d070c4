/* EmbeddedPython: run a whole Python script for each document. */
#include "stages/python/python.h"

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_script_options, .offset = offsetof(mr_python, script)},
    {.type = MR_OPT_GROUP, .options = mr_python_options},
    {0},
};

const mr_stage_def mr_stage_embedded_python = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "EmbeddedPython",
            .summary = "Run a Python script that edits the document as `doc`.",
            .example = "script: \"doc.total = doc.price * doc.quantity\"",
            .options = options,
            .size = sizeof(mr_python),
            .prepare = mr_python_prepare,
        },
    .start = mr_python_start,
    .stop = mr_python_stop,
    .submit = mr_python_submit,
    .prefers_one_worker = true,
};
