#include "formats/office/package.h"

#include <glib.h>

typedef struct {
    mr_element_visitor *visit;
    void *data;
} visitor;

static void visit_start(void *data, const xmlChar *prefix, const xmlChar *name, int count,
                        const xmlChar **attributes)
{
    const visitor *self = data;
    self->visit(self->data, (const char *)name, count, attributes);
}

static void ignore_end(void *data)
{
}

static void ignore_text(void *data, mr_str text)
{
}

mr_status mr_package_visit(const mr_package *package, const char *part, mr_element_visitor *visit,
                           void *data, mr_error *err)
{
    static const mr_xml_events events = {visit_start, ignore_end, ignore_text};
    return package->parse(package, part, &events, &(visitor){visit, data}, err);
}

void *mr_package_keep(const mr_package *package, mr_buf *items)
{
    void *kept = mr_arena_alloc(package->arena, items->len + 1);
    memcpy(kept, mr_buf_str(items).ptr, items->len);
    mr_buf_free(items);
    return kept;
}

const char *mr_package_resolve(mr_arena *arena, const char *from, mr_str uri)
{
    g_autofree char *written = g_strdelimit(g_strndup(uri.ptr ? uri.ptr : "", uri.len), "\\", '/');
    written[strcspn(written, "#")] = '\0';
    g_autofree char *decoded = g_uri_unescape_string(written, NULL);
    g_autofree char *folder = g_strconcat("/", from, "/..", NULL);
    g_autofree char *path =
        g_canonicalize_filename(decoded ? decoded : written, *from ? folder : "/");
    return mr_arena_copy(arena, mr_str_from(path + strspn(path, "/"))).ptr;
}

typedef struct {
    mr_arena *arena;
    const char *from;
    mr_buf found;
} relation_reader;

static void add_relation(void *data, const char *name, int count, const xmlChar **attributes)
{
    relation_reader *reader = data;
    if (!g_str_equal(name, "Relationship") ||
        mr_str_equal(mr_xml_attribute(count, attributes, "TargetMode"), MR_STR("External")))
        return;
    const char *type =
        mr_arena_copy(reader->arena, mr_xml_attribute(count, attributes, "Type")).ptr;
    mr_relation relation = {
        mr_arena_copy(reader->arena, mr_xml_attribute(count, attributes, "Id")).ptr,
        strrchr(type, '/') ? strrchr(type, '/') + 1 : type,
        mr_package_resolve(reader->arena, reader->from,
                           mr_xml_attribute(count, attributes, "Target"))};
    MR_BUF_PUSH(&reader->found, relation);
}

static int by_id(const void *a, const void *b)
{
    return strverscmp(((const mr_relation *)a)->id, ((const mr_relation *)b)->id);
}

mr_status mr_package_relations(const mr_package *package, const char *part, mr_relations *relations,
                               mr_error *err)
{
    const char *name = strrchr(part, '/') ? strrchr(part, '/') + 1 : part;
    const char *list =
        mr_arena_printf(package->arena, "%.*s_rels/%s.rels", (int)(name - part), part, name).ptr;
    relation_reader reader = {package->arena, part};
    mr_status status = package->has(package, list)
                           ? mr_package_visit(package, list, add_relation, &reader, err)
                           : MR_OK;
    size_t count = reader.found.len / sizeof(mr_relation);
    mr_relation *items = mr_package_keep(package, &reader.found);
    qsort(items, count, sizeof *items, by_id);
    *relations = (mr_relations){items, count};
    return status;
}

const char *mr_relations_by_id(mr_relations relations, const char *id)
{
    const mr_relation *found =
        bsearch(&(mr_relation){id}, relations.items, relations.count, sizeof *found, by_id);
    return found ? found->part : NULL;
}

const char *mr_relations_by_type(mr_relations relations, const char *type)
{
    for (size_t i = 0; i < relations.count; i++) {
        if (g_str_equal(relations.items[i].type, type))
            return relations.items[i].part;
    }
    return NULL;
}
