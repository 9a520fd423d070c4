/* Walking a local folder: depth first, in the order of names, without following links. */
#include "connectors/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    const mr_visitor *visitor;
    void *context;
    GString *path;
    GString *real_path;
} walk;

/* A folder's entries, each stored as its kind, its name and a NUL. */
typedef struct {
    mr_buf bytes;
    size_t count;
} listing;

static mr_entry_kind kind_of(DIR *folder, const struct dirent *entry)
{
    unsigned type = entry->d_type;
    struct stat facts;
    /* Some file systems do not say. If this fails too, opening the entry reports why. */
    if (type == DT_UNKNOWN)
        type = fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0
                   ? IFTODT(facts.st_mode)
                   : DT_REG;
    return type == DT_REG   ? MR_ENTRY_FILE
           : type == DT_DIR ? MR_ENTRY_FOLDER
           : type == DT_LNK ? MR_ENTRY_LINK
                            : MR_ENTRY_SPECIAL;
}

/* Returns 0 or an errno. */
static int list_folder(const char *path, listing *entries)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(folder))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        mr_buf_put(&entries->bytes, (char)kind_of(folder, entry));
        mr_buf_append(&entries->bytes, (mr_str){entry->d_name, strlen(entry->d_name) + 1});
        entries->count++;
    }
    int failure = errno;
    closedir(folder);
    return failure;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Each name has its kind in the byte before it. */
static const char **sorted_names(const listing *entries)
{
    const char **names = g_new(const char *, entries->count + 1);
    const char *next = entries->bytes.data;
    for (size_t i = 0; i < entries->count; i++) {
        names[i] = next + 1;
        next = names[i] + strlen(names[i]) + 1;
    }
    qsort(names, entries->count, sizeof *names, compare_names);
    return names;
}

static void set_last_segment(GString *path, size_t parent_len, const char *name)
{
    g_string_truncate(path, parent_len);
    if (path->str[parent_len - 1] != '/')
        g_string_append_c(path, '/');
    g_string_append(path, name);
}

static mr_status visit(walk *self, mr_entry_kind kind, mr_error *err);

static mr_status visit_entries(walk *self, const listing *entries, mr_error *err)
{
    size_t path_len = self->path->len;
    size_t real_len = self->real_path->len;
    g_autofree const char **names = sorted_names(entries);
    for (size_t i = 0; i < entries->count; i++) {
        set_last_segment(self->path, path_len, names[i]);
        set_last_segment(self->real_path, real_len, names[i]);
        MR_TRY(visit(self, (mr_entry_kind)names[i][-1], err));
    }
    return MR_OK;
}

static mr_status visit(walk *self, mr_entry_kind kind, mr_error *err)
{
    const char *path = self->path->str;
    mr_entry entry = {kind, {path, self->path->len}, strrchr(path, '/') + 1, self->real_path->str};
    bool skip = false;
    MR_TRY(self->visitor->visit(self->context, &entry, &skip, err));
    if (kind != MR_ENTRY_FOLDER || skip)
        return MR_OK;

    listing entries = {0};
    mr_status status = MR_OK;
    int failure = list_folder(path, &entries);
    if (failure) {
        mr_fail(err, MR_ERR_DOCUMENT, "cannot list the folder: %s", g_strerror(failure));
        status = self->visitor->unreadable(self->context, &entry, err);
    }
    if (status == MR_OK)
        status = visit_entries(self, &entries, err);
    mr_buf_free(&entries.bytes);
    return status;
}

mr_status mr_walk(const char *root, const mr_visitor *visitor, void *context, mr_error *err)
{
    g_autofree char *real_root = realpath(root, NULL);
    g_autoptr(GString) path = g_string_new(root);
    g_autoptr(GString) real_path = g_string_new(real_root ? real_root : root);
    walk self = {visitor, context, path, real_path};
    return visit(&self, MR_ENTRY_FOLDER, err);
}
