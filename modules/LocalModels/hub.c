/* Downloading a model: the files that it needs, all of one commit, checked and moved into place. */
#include "hub.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "encoder.h"
#include "files.h"
#include "millrace/text.h"
#include "settings.h"

enum {
    SECOND = 1000,
    PATIENCE = 20 * SECOND
};

bool hub_is_model_name(mr_str text)
{
    g_autofree char *name = g_strndup(text.ptr, text.len);
    return g_regex_match_simple("^\\w[\\w.-]*/\\w[\\w.-]*$", name, G_REGEX_DOLLAR_ENDONLY, 0);
}

static mr_str variable(const char *name, mr_str otherwise)
{
    mr_str value = mr_str_from(g_getenv(name));
    return value.len ? value : otherwise;
}

mr_http *hub_setup(mr_setup *setup)
{
    const mr_http_settings settings = {.bearer_token = variable("HF_TOKEN", MR_STR_NONE),
                                       .request_timeout = 24 * 3600 * SECOND,
                                       .silence_timeout = 120 * SECOND,
                                       .max_redirects = 8};
    return mr_setup_http(setup, "model", "Hugging Face",
                         variable("HF_ENDPOINT", MR_STR("https://huggingface.co")), &settings);
}

/* One commit of a model, on its way into a folder. */
typedef struct {
    const hub_request *request;
    mr_arena *arena;
    const char *folder;
    const char *name;
    const char *revision;
    const mr_value *listing;
} repository;

static mr_status attempt_listing(void *data, mr_error *err)
{
    repository *r = data;
    mr_str path = mr_arena_printf(r->arena, "/api/models/%s/revision/%s?blobs=true", r->name,
                                  mr_url_escape(r->arena, mr_str_from(r->revision)));
    const mr_http_call call = {"GET", path.ptr, .cancel = r->request->cancel};
    return mr_http_send_json(r->request->http, &call, r->arena, &r->listing, err);
}

/* The hub also answers 401 for a model that does not exist. */
static bool is_refusal(const mr_error *err)
{
    return err->status == MR_ERR_SERVICE && err->http_status >= 401 && err->http_status <= 404;
}

static mr_status list_files(repository *r, mr_error *err)
{
    MR_TRY(mr_retry(attempt_listing, r, PATIENCE, r->request->cancel, err));
    if (!setting_text(r->listing, "sha").len)
        return mr_fail(err, MR_ERR_CONFIG, "%s did not answer as a model hub does",
                       mr_http_url(r->request->http));
    return MR_OK;
}

static const mr_value *listed(const repository *r, const char *name)
{
    const mr_value *files = setting(r->listing, "siblings");
    for (size_t i = 0; i < mr_value_count(files); i++) {
        if (setting_is(mr_value_at(files, i), "rfilename", name))
            return mr_value_at(files, i);
    }
    return NULL;
}

typedef struct {
    const repository *from;
    const char *name;
    const char *path;
    FILE *file;
    GChecksum *checksum;
    int64_t size;
} transfer;

static mr_status cannot_write(const char *path, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "cannot write %s: %s", path, g_strerror(errno));
}

static mr_status receive(void *data, mr_str bytes, mr_error *err)
{
    transfer *t = data;
    g_checksum_update(t->checksum, (const guchar *)bytes.ptr, (gssize)bytes.len);
    t->size += (int64_t)bytes.len;
    return fwrite(bytes.ptr, 1, bytes.len, t->file) == bytes.len ? MR_OK
                                                                 : cannot_write(t->path, err);
}

static mr_status verify(const transfer *t, mr_error *err)
{
    const mr_value *entry = listed(t->from, t->name), *large = setting(entry, "lfs");
    if (setting_int(entry, "size", t->size) != t->size ||
        (setting(large, "sha256") &&
         !setting_is(large, "sha256", g_checksum_get_string(t->checksum))))
        return mr_fail(err, MR_ERR_FATAL, "%s arrived with the wrong size or checksum", t->name);
    return MR_OK;
}

static mr_status attempt_transfer(void *data, mr_error *err)
{
    transfer *t = data;
    const repository *r = t->from;
    t->size = 0;
    g_checksum_reset(t->checksum);
    if (!(t->file = fopen(t->path, "wbe")))
        return cannot_write(t->path, err);
    g_autofree char *escaped = g_uri_escape_string(t->name, "/", false);
    mr_str path =
        mr_arena_printf(r->arena, "/%s/resolve/%s/%s", r->name,
                        mr_url_escape(r->arena, setting_text(r->listing, "sha")), escaped);
    const mr_http_call call = {"GET", path.ptr, .cancel = r->request->cancel, .receive = receive,
                               .data = t};
    mr_status status = mr_http_send(r->request->http, &call, r->arena, &(mr_http_reply){0}, err);
    if (status == MR_OK && (fflush(t->file) != 0 || fsync(fileno(t->file)) != 0))
        status = cannot_write(t->path, err);
    (void)fclose(t->file);
    return status == MR_OK ? verify(t, err) : status;
}

/* Does nothing if the model has no such file. */
static mr_status fetch(const repository *r, const char *name, mr_error *err)
{
    if (!listed(r, name))
        return MR_OK;
    g_autofree char *path = g_build_filename(r->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return cannot_write(parent, err);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    transfer t = {r, name, path, .checksum = checksum};
    return mr_retry(attempt_transfer, &t, PATIENCE, r->request->cancel, err);
}

static mr_status fetch_all(const repository *r, const char *const *names, mr_error *err)
{
    for (; *names; names++)
        MR_TRY(fetch(r, *names, err));
    return MR_OK;
}

/* A conversion such as Xenova's has no pooling files, but names the model that has. */
static mr_status fetch_pooling(const repository *r, const mr_value *config, mr_error *err)
{
    static const char *const files[] = {POOLING_FILES, NULL};
    if (listed(r, "modules.json"))
        return fetch_all(r, files, err);
    mr_str origin = setting_text(config, "_name_or_path");
    if (!hub_is_model_name(origin) || mr_str_equal(origin, mr_str_from(r->name)) ||
        !setting_is(r->listing, "library_name", "transformers.js"))
        return MR_OK;
    repository original = {r->request, r->arena, r->folder, mr_arena_copy(r->arena, origin).ptr,
                           "main"};
    if (list_files(&original, err) != MR_OK)
        return is_refusal(err) ? MR_OK : err->status;
    mr_log(MR_LOG_INFO, "models", "Taking the pooling settings from %s", original.name);
    return fetch_all(&original, files, err);
}

static mr_status fetch_network(const repository *r, const mr_value *config, mr_error *err)
{
    const char *chosen = r->request->onnx_file;
    if (chosen && !listed(r, chosen))
        return mr_fail(err, MR_ERR_CONFIG, "it has no file '%s'", chosen);
    for (const char *const *name = (const char *[]){ONNX_FILES, NULL}; *name && !chosen; name++)
        chosen = listed(r, *name) ? *name : NULL;
    if (chosen) {
        MR_TRY(fetch(r, chosen, err));
        return fetch(r, mr_arena_printf(r->arena, "%s_data", chosen).ptr, err);
    }
    if (!listed(r, WEIGHTS_FILE))
        return mr_fail(err, MR_ERR_CONFIG, "it has neither onnx/model.onnx nor " WEIGHTS_FILE);
    MR_TRY(encoder_check(config, err));
    return fetch(r, WEIGHTS_FILE, err);
}

static mr_status fetch_model(repository *r, mr_error *err)
{
    mr_log(MR_LOG_INFO, "models", "Downloading %s from %s", r->name, mr_http_url(r->request->http));
    MR_TRY(list_files(r, err));
    MR_TRY(fetch_all(r, (const char *[]){"config.json", TOKENIZER_FILES, NULL}, err));
    const mr_value *config;
    MR_TRY(model_read_json(r->arena, r->folder, "config.json", &config, err));
    MR_TRY(fetch_pooling(r, config, err));
    return fetch_network(r, config, err);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    return remove(path);
}

void hub_remove(const char *folder)
{
    if (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0 && errno != ENOENT)
        mr_log(MR_LOG_WARN, "models", "cannot remove %s: %s", folder, g_strerror(errno));
}

static mr_status download(const hub_request *request, const char *folder, mr_error *err)
{
    g_autofree char *partial = g_strconcat(folder, "~partial", NULL);
    hub_remove(partial); /* What a killed run left. */
    repository r = {request, mr_arena_new(), partial, request->name, request->revision};
    mr_status status = fetch_model(&r, err);
    mr_arena_free(r.arena);
    if (status == MR_OK && rename(partial, folder) != 0)
        status = cannot_write(folder, err);
    hub_remove(partial);
    if (status != MR_OK && is_refusal(err))
        mr_error_prefix(err, "no folder has this name, and the hub does not serve it (check the "
                             "name and revision; a private or gated model needs HF_TOKEN)");
    return status;
}

static mr_status take_turn(int store, mr_cancel *cancel, mr_error *err)
{
    while (flock(store, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        MR_TRY(mr_cancel_sleep(cancel, 200, err));
    return MR_OK;
}

mr_status hub_download(const hub_request *request, const char *folder, mr_error *err)
{
    if (g_regex_match_simple("^(1|on|yes|true)$", variable("HF_HUB_OFFLINE", MR_STR("")).ptr,
                             G_REGEX_CASELESS, 0))
        return mr_fail(err, MR_ERR_CONFIG, "it is not in %s, and HF_HUB_OFFLINE is set", folder);
    g_autofree char *parent = g_path_get_dirname(folder);
    int store = g_mkdir_with_parents(parent, 0777) == 0 ? open(parent, O_RDONLY | O_CLOEXEC) : -1;
    if (store < 0)
        return cannot_write(parent, err);
    mr_status status = take_turn(store, request->cancel, err);
    /* Another process may have fetched it meanwhile. */
    if (status == MR_OK && !model_has_file(folder, "config.json"))
        status = download(request, folder, err);
    close(store);
    return status;
}
