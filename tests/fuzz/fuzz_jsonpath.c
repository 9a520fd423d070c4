/* JSONPath: a path is refused with a message, or gives JSON. Input: a line of path, and JSON. */
#include "fuzz.h"

#include "config/setup.h"
#include "formats/jsonpath/jsonpath.h"

FUZZ(data, arena)
{
    mr_str text = take_line(&data, arena);
    const mr_value *root = parse_json(data, arena);
    if (!is_setting(text) || !root)
        return;
    mr_workspace workspace;
    mr_workspace_init(&workspace);
    const mr_jsonpath *path;
    const mr_value *result;
    mr_error err;
    if (mr_jsonpath_compile(&(mr_setup){&workspace}, text.ptr, &path, &err) != MR_OK)
        check_error(&err, MR_ERR_CONFIG);
    else if (mr_jsonpath_read(path, root, data.len, arena, &result, &err) != MR_OK)
        check_error(&err, MR_ERR_DOCUMENT);
    else if (result)
        write_json(result, arena);
    mr_workspace_clear(&workspace);
}
