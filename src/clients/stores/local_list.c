/* Listing a local folder. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "clients/stores/local.h"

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

static mr_status give_entries(const mr_store_page *page, const listing *entries, mr_error *err)
{
    g_autoptr(GString) path = g_string_new(page->folder.key.ptr);
    if (path->str[path->len - 1] != '/')
        g_string_append_c(path, '/');
    size_t name_start = path->len;
    g_autofree const char **names = sorted_names(entries);
    for (size_t i = 0; i < entries->count; i++) {
        g_string_append(g_string_truncate(path, name_start), names[i]);
        mr_entry entry = {mr_local_path((mr_str){path->str, path->len}),
                          (mr_entry_kind)names[i][-1]};
        MR_TRY(page->found(page->data, &entry, err));
    }
    return MR_OK;
}

mr_status mr_local_list(const mr_store_page *page, mr_error *err)
{
    listing entries = {0};
    int failure = list_folder(page->folder.key.ptr, &entries);
    mr_status status = give_entries(page, &entries, err);
    mr_buf_free(&entries.bytes);
    if (status == MR_OK && failure)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s", g_strerror(failure));
    return status;
}
