/* From a location to a place in a store, and from that to a URI. */
#include "config/location.h"
#include "clients/stores/local.h"
#include "clients/stores/store.h"

static mr_store local_store;

mr_store_path mr_local_path(mr_str path)
{
    return (mr_store_path){&local_store, "file://", path};
}

bool mr_store_is_local(const mr_store *store)
{
    return store == &local_store;
}

static mr_status find_store(const mr_stores *stores, const char *scheme, mr_store **found,
                            mr_error *err)
{
    const mr_store *unconfigured = NULL;
    for (size_t i = 0; i < stores->count; i++) {
        *found = (mr_store *)&stores->items[i];
        if (!g_strv_contains((*found)->def->schemes, scheme))
            continue;
        if ((*found)->self)
            return MR_OK;
        unconfigured = *found;
    }
    if (!unconfigured)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s:// locations are not supported", scheme);
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "%s:// locations are read by %s, which needs the block '%s { }' here", scheme,
                   unconfigured->def->component.name, unconfigured->block_path);
}

static mr_status split(mr_arena *arena, mr_str location, mr_store_path *path, mr_error *err)
{
    const char *bucket = strstr(location.ptr, "://") + strlen("://");
    const char *end = strchrnul(bucket, '/');
    /* It goes into requests as it is. */
    if (end == bucket ||
        bucket + strspn(bucket, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:") != end)
        return mr_fail(err, MR_ERR_DOCUMENT, "what follows :// is not a bucket's or a host's name");
    size_t key_start = (size_t)(end - location.ptr) + (*end == '/');
    const mr_store *store = path->store;
    if (store->def->locate)
        MR_TRY(store->def->locate(store->self, location, &key_start, err));
    mr_str base = {location.ptr, key_start};
    path->base =
        mr_arena_concat(arena, base, base.ptr[base.len - 1] == '/' ? MR_STR("") : MR_STR("/")).ptr;
    /* With a stray `%` in it, the key was typed rather than encoded. */
    g_autofree char *decoded = g_uri_unescape_string(location.ptr + key_start, NULL);
    path->key = mr_arena_copy(arena, mr_str_from(decoded ? decoded : location.ptr + key_start));
    return MR_OK;
}

mr_status mr_stores_locate(const mr_stores *stores, mr_arena *arena, mr_str location,
                           mr_store_path *path, mr_error *err)
{
    location = mr_arena_copy(arena, location);
    const char *scheme = mr_location_remote_scheme(location.ptr);
    if (scheme && strlen(location.ptr) == location.len) {
        MR_TRY(find_store(stores, scheme, &path->store, err));
        return split(arena, location, path, err);
    }
    const char *local;
    MR_TRY(mr_locate(stores->locator, arena, location, &local, err));
    *path = mr_local_path(mr_str_from(local));
    return MR_OK;
}

/* The length of the character at `p` if Java leaves it as it is in a URI, or else 0. */
static size_t raw_letter_length(const char *p)
{
    gunichar letter = g_utf8_get_char_validated(p, -1);
    bool is_raw = (gint32)letter > 0x7F && !g_unichar_iscntrl(letter) && !g_unichar_isspace(letter);
    return is_raw ? (size_t)(g_utf8_next_char(p) - p) : 0;
}

const char *mr_store_uri(mr_buf *out, const mr_store_path *path)
{
    static const char hex[] = "0123456789ABCDEF";
    const mr_store_def *def = path->store->def;
    const char *also = def && def->unescaped ? def->unescaped : "";
    out->len = 0;
    mr_buf_append(out, mr_str_from(path->base));
    char *start = mr_buf_reserve(out, 3 * path->key.len + 1);
    char *p = start;
    for (size_t i = 0, raw_end = 0; i < path->key.len; i++) {
        uint8_t c = (uint8_t)path->key.ptr[i];
        if (c > 0x7F && def && i >= raw_end)
            raw_end = i + raw_letter_length(path->key.ptr + i);
        if (g_ascii_isalnum(c) || c == '/' || i < raw_end ||
            (c && (strchr(".-_!~*'():@&=+$,;", c) || strchr(also, c)))) {
            *p++ = (char)c;
        } else {
            *p++ = '%';
            *p++ = hex[c >> 4];
            *p++ = hex[c & 15];
        }
    }
    *p = '\0';
    out->len += (size_t)(p - start);
    return out->data;
}
