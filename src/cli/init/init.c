/* `init`: writes a config for a sample file or folder. */
#include "cli/init/init.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"

/* Safe as a file's name, a word in a shell and the name of an index. */
static const char *stem_of(mr_arena *arena, const char *source)
{
    g_autofree char *absolute = g_canonicalize_filename(source, NULL);
    g_autofree char *name = g_path_get_basename(absolute);
    *strchrnul(name, '.') = '\0';
    g_autofree char *ascii = g_str_to_ascii(name, "C");
    g_autofree char *lower = g_ascii_strdown(ascii, -1);
    const char *stem = g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "_", '-');
    stem += strspn(stem, "-_");
    return *stem ? mr_arena_printf(arena, "%.100s", stem).ptr : "job";
}

static void free_group(void *data)
{
    mr_file_group *group = data;
    g_array_unref(group->xml_fields);
    g_array_unref(group->dates);
    g_free(group);
}

static mr_status find_xml_records(mr_draft *draft, mr_error *err)
{
    for (guint i = draft->groups->len; i-- > 0;) {
        mr_file_group *group = draft->groups->pdata[i];
        if (group->format != MR_FORMAT_XML)
            continue;
        MR_TRY(mr_outline_xml(draft, group, err));
        if (group->xml_record)
            continue;
        mr_draft_note(draft,
                      "No one root element was found in the .%s files, so each is read as text.",
                      group->extension);
        mr_survey_demote(draft, group);
    }
    return MR_OK;
}

static mr_status check_source(mr_draft *draft, mr_error *err)
{
    struct stat info;
    if (stat(draft->source, &info) != 0)
        return mr_fail(err, MR_ERR_FATAL, "%s%s", g_strerror(errno),
                       strstr(draft->source, "://") ? "; init reads only local files" : "");
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode))
        return mr_fail(err, MR_ERR_FATAL, "a pipe or device cannot be sampled; save it to a file");
    /* A config would take `file:1.csv` for a URI. */
    if (g_uri_peek_scheme(draft->source))
        draft->source = mr_arena_printf(draft->arena, "./%s", draft->source).ptr;
    return MR_OK;
}

static mr_status learn(mr_draft *draft, mr_error *err)
{
    MR_TRY(check_source(draft, err));
    MR_TRY(mr_survey(draft, err));
    MR_TRY(find_xml_records(draft, err));
    uint64_t documents = 0;
    for (guint i = 0; i < draft->groups->len; i++) {
        mr_file_group *group = draft->groups->pdata[i];
        MR_TRY(mr_profile(draft, group, err));
        documents += group->sample.documents;
        if (group->sample.failures)
            mr_draft_note(
                draft, "%" PRIu64 " of the sample failed. The first: %s%s", group->sample.failures,
                group->sample.first_failure,
                strstr(group->sample.first_failure, "encoding") ? " (init takes --encoding)" : "");
    }
    return documents ? MR_OK : mr_fail(err, MR_ERR_FATAL, "found no records or documents to read");
}

static void say(const char *text)
{
    mr_buf line = {0};
    mr_append_printable(&line, mr_str_from(text));
    mr_complain(MR_EXIT_OK, "%.*s", MR_STR_ARG(mr_buf_str(&line)));
    mr_buf_free(&line);
}

static mr_status create_file(const char *path, mr_str text, mr_error *err)
{
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return mr_fail(err, MR_ERR_FATAL, "%s already exists; name another file with --output",
                       path);
    if (file) {
        bool is_written = fwrite(text.ptr, 1, text.len, file) == text.len;
        if (fclose(file) == 0 && is_written)
            return MR_OK;
    }
    mr_fail(err, MR_ERR_FATAL, "cannot write %s: %s", path, g_strerror(errno));
    if (file)
        (void)remove(path);
    return err->status;
}

static void show_next_steps(const mr_draft *draft)
{
    const char *path = draft->config_path;
    bool is_plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./")];
    g_autofree char *word = is_plain ? g_strdup(path) : g_shell_quote(path);
    printf("Wrote %s. Next:\n  millrace preview %s\n  millrace run %s\n"
           "  millrace search %s.db \"some words\"\n",
           word, word, word, draft->stem);
}

static mr_status deliver(const mr_draft *draft, mr_error *err)
{
    mr_buf text = {0};
    mr_draft_write(&text, draft);
    if (g_str_equal(draft->config_path, "-")) {
        mr_print(&text);
        return MR_OK;
    }
    mr_status status = create_file(draft->config_path, mr_buf_str(&text), err);
    if (status == MR_OK)
        show_next_steps(draft);
    mr_buf_free(&text);
    return status;
}

static mr_status init(mr_draft *draft, mr_error *err)
{
    if (!g_utf8_validate(draft->source, -1, NULL))
        return mr_fail(err, MR_ERR_CONFIG, "the source's name is not UTF-8, as a config must be");
    draft->stem = stem_of(draft->arena, draft->source);
    if (!draft->config_path)
        draft->config_path = mr_arena_printf(draft->arena, "%s.conf", draft->stem).ptr;
    if (g_regex_match_simple("[.](json|ya?ml|properties)$", draft->config_path, 0, 0))
        return mr_fail(err, MR_ERR_CONFIG, "the config is HOCON, so give it a name in .conf");
    mr_status status = learn(draft, err);
    for (guint i = 0; i < draft->notes->len; i++)
        say(draft->notes->pdata[i]);
    return status == MR_OK ? deliver(draft, err) : mr_error_prefix(err, "%s", draft->source);
}

int mr_command_init(const mr_invocation *invocation)
{
    /* The trials' warnings would come several times, and a preview or run gives them once. */
    mr_log_set_level(MR_LOG_ERROR + 1);
    mr_draft draft = {invocation->registry,
                      mr_arena_new(),
                      invocation->operands->pdata[0],
                      invocation->encoding,
                      .config_path = invocation->output_path,
                      .groups = g_ptr_array_new_with_free_func(free_group),
                      .hidden_folders = g_ptr_array_new_with_free_func(g_free),
                      .notes = g_ptr_array_new_with_free_func(g_free)};
    mr_error err;
    mr_status status = init(&draft, &err);
    if (status != MR_OK)
        say(err.message);
    g_ptr_array_unref(draft.groups);
    g_ptr_array_unref(draft.hidden_folders);
    g_ptr_array_unref(draft.notes);
    mr_buf_free(&draft.demoted);
    mr_arena_free(draft.arena);
    return status == MR_OK ? MR_EXIT_OK : MR_EXIT_FAILED;
}
