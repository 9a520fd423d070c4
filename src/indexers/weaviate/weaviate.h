/* What the parts of the Weaviate indexer share. */
#ifndef MR_INDEXERS_WEAVIATE_WEAVIATE_H
#define MR_INDEXERS_WEAVIATE_WEAVIATE_H

#include <glib.h>
#include <pthread.h>

#include "millrace/http.h"
#include "millrace/indexer.h"

/* A write is acknowledged only once every replica has it. */
#define MR_WEAVIATE_BATCH_PATH "/v1/batch/objects?consistency_level=ALL"
#define MR_NIL_UUID "00000000-0000-0000-0000-000000000000"

typedef struct {
    mr_str host;
    mr_str api_key;
    mr_str class_name;
    mr_str id_property;
    mr_str vector_field;
    int64_t unused_timeout;
    mr_http_settings http_settings;
    mr_http *http;
    const mr_value *definition;
    mr_cancel *cancel;
    pthread_mutex_t lock;
    GHashTable *known_classes; /* Those that need not be created from the definition. */
} mr_weaviate;

/* The calls of one thread about one class. */
typedef struct {
    const mr_weaviate *weaviate;
    mr_str class_name;
    mr_arena *arena; /* Receives the replies. */
    mr_buf *body;    /* Of the next call, which empties it. */
} mr_weaviate_session;

/* calls.c */

mr_status mr_weaviate_call(const mr_weaviate_session *session, const char *method, const char *path,
                           const mr_value **json, mr_error *err);
/* `*schema` is NULL when there is no such class. */
mr_status mr_weaviate_get_class(const mr_weaviate_session *session, const mr_value **schema,
                                mr_error *err);
/* The first objects of the class whose UUIDs come after that one. */
mr_status mr_weaviate_list(const mr_weaviate_session *session, const char *after, int most,
                           const mr_value **objects, mr_error *err);
/* Turns the `errors` of one object into MR_ERR_SERVICE, with a status that says if it may pass. */
mr_status mr_weaviate_refusal(const mr_weaviate_session *session, const mr_value *errors,
                              mr_error *err);
mr_status mr_weaviate_write(const mr_weaviate_session *session, mr_request *request, mr_error *err);

/* objects.c */

/* These fail with MR_ERR_DOCUMENT for what Weaviate would refuse. */
mr_status mr_weaviate_check_class(mr_str name, mr_error *err);
mr_status mr_weaviate_check_property(mr_str name, mr_error *err);
/* Weaviate starts a class's name in upper case and a property's in lower, whatever it is sent. */
mr_str mr_weaviate_class_name(mr_arena *arena, mr_str name);
mr_str mr_weaviate_property_name(mr_arena *arena, mr_str field);
/* Appends the UUID of a document's id, as a JSON string. */
void mr_weaviate_write_uuid(mr_buf *out, mr_str id);
/* A write's bytes are its object, and those of a deletion by id are its UUID. */
mr_status mr_weaviate_encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                             mr_error *err);

/* delete.c */

/* `filter` is the JSON of a `where`. */
mr_status mr_weaviate_delete_where(const mr_weaviate_session *session, mr_str filter,
                                   mr_error *err);
/* `uuids` are JSON strings, each followed by a comma. */
mr_status mr_weaviate_delete_uuids(const mr_weaviate_session *session, mr_str uuids, mr_error *err);
mr_status mr_weaviate_delete_ids(const mr_weaviate_session *session, mr_request *request,
                                 mr_error *err);

/* delete_by_field.c */

mr_status mr_weaviate_delete_by_field(const mr_weaviate_session *session, mr_request *request,
                                      mr_error *err);

#endif
