/* An Office Open XML file: named XML parts, and the relationships between them. */
#ifndef MR_FORMATS_OFFICE_PACKAGE_H
#define MR_FORMATS_OFFICE_PACKAGE_H

#include "formats/xml_parser.h"

/* Whoever opens the zip file supplies these. A part's name has no leading slash. */
typedef struct mr_package {
    bool (*has)(const struct mr_package *package, const char *part);
    mr_status (*parse)(const struct mr_package *package, const char *part,
                       const mr_xml_events *events, void *data, mr_error *err);
    mr_arena *arena;
} mr_package;

typedef struct {
    const char *id;
    const char *type; /* The last segment of its URI, such as "worksheet". */
    const char *part;
} mr_relation;

/* In the order of their ids. Links to what is outside the package are left out. */
typedef struct {
    const mr_relation *items;
    size_t count;
} mr_relations;

/* The part "" is the package itself. */
mr_status mr_package_relations(const mr_package *package, const char *part, mr_relations *relations,
                               mr_error *err);
/* Both give a part's name, or NULL. */
const char *mr_relations_by_id(mr_relations relations, const char *id);
const char *mr_relations_by_type(mr_relations relations, const char *type);
/* The part that a relative URI in `from` leads to. */
const char *mr_package_resolve(mr_arena *arena, const char *from, mr_str uri);

/* Hands `visit` each element's local name and attributes, for parts whose text is of no use. */
typedef void mr_element_visitor(void *data, const char *name, int count,
                                const xmlChar **attributes);
mr_status mr_package_visit(const mr_package *package, const char *part, mr_element_visitor *visit,
                           void *data, mr_error *err);

/* An array that grew in a buffer, moved to the arena. */
void *mr_package_keep(const mr_package *package, mr_buf *items);
#define MR_BUF_PUSH(buffer, item)                                                                  \
    mr_buf_append(buffer, (mr_str){(const char *)&(item), sizeof(item)})

#endif
