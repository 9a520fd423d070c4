/* What FileConnector does with a file, by its name. */
#include "connectors/file_reader.h"

static const char *const compressed[] = {"gz", "bz2", "xz", "zst", NULL};
static const char *const compressed_tar[] = {"tgz", "tbz2", "txz", "tzst", NULL};
static const char *const archives[] = {"tar", "zip", NULL};

static bool is_among(mr_str extension, const char *const *names)
{
    while (*names && !mr_str_equal_nocase(extension, mr_str_from(*names)))
        names++;
    return *names != NULL;
}

mr_str mr_file_extension(mr_str path)
{
    const char *end = path.ptr + path.len;
    const char *p = end;
    while (p > path.ptr && p[-1] != '.' && p[-1] != '/')
        p--;
    return mr_str_between(p > path.ptr && p[-1] == '.' ? p : end, end);
}

const char *mr_file_unpacking_setting(mr_str extension)
{
    if (is_among(extension, compressed) || is_among(extension, compressed_tar))
        return "handleCompressedFiles";
    return is_among(extension, archives) ? "handleArchivedFiles" : NULL;
}

mr_file_plan mr_file_plan_for(const mr_file_connector *connector, mr_str name)
{
    const char *slash = memrchr(name.ptr, '/', name.len);
    mr_file_plan plan = {.inner_name =
                             slash ? mr_str_between(slash + 1, name.ptr + name.len) : name};
    mr_str extension = mr_file_extension(name);
    if (connector->files.decompress) {
        plan.is_short_for_tar = is_among(extension, compressed_tar);
        plan.is_compressed = plan.is_short_for_tar || is_among(extension, compressed);
    }
    if (plan.is_compressed) {
        plan.inner_name.len -= extension.len + 1;
        extension = plan.is_short_for_tar ? MR_STR("tar") : mr_file_extension(plan.inner_name);
    }
    plan.is_archive = connector->files.open_archives && is_among(extension, archives);
    if (!plan.is_archive && connector->handlers)
        plan.handler = mr_handlers_find(connector->handlers, extension);
    return plan;
}

bool mr_file_plan_opens(const mr_file_plan *plan)
{
    return plan->is_archive || plan->handler;
}
