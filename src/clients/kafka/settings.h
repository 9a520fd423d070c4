/* How to reach a Kafka cluster: the keys of a `kafka` block, and the properties made from them. */
#ifndef MR_CLIENTS_KAFKA_SETTINGS_H
#define MR_CLIENTS_KAFKA_SETTINGS_H

#include <glib.h>

#include "millrace/options.h"

typedef enum {
    MR_KAFKA_CONSUMER,
    MR_KAFKA_PRODUCER,
    MR_KAFKA_ADMIN,
    MR_KAFKA_USES,
} mr_kafka_use;

extern const char *const mr_kafka_use_names[];

typedef struct {
    mr_str bootstrap_servers;
    mr_str security_protocol;
    mr_str group;
    int64_t max_poll_seconds;
    int64_t max_request_bytes;
    int64_t metadata_max_age;
    int64_t connect_timeout;
    mr_str files[MR_KAFKA_USES];
    const mr_config *blocks[MR_KAFKA_USES];
    /* After mr_kafka_settings_prepare: librdkafka's names, to their values. */
    GHashTable *properties[MR_KAFKA_USES];
} mr_kafka_settings;

/* For MR_OPT_GROUP rows: what a consumer needs, and what is added for the other two. */
extern const mr_option mr_kafka_consumer_options[];
extern const mr_option mr_kafka_writer_options[];

/* `setup` is that of the block which holds the `kafka` key. Prepare the producer before the admin
   client, which takes the producer's properties if it has none. */
void mr_kafka_settings_prepare(mr_kafka_settings *settings, mr_kafka_use use, mr_setup *setup);

/* For the files of this folder. */

typedef struct {
    mr_setup *setup;
    const char *key;     /* Where the property in hand was written. */
    GHashTable *written; /* All of that client's properties, by Java's names. */
    GHashTable *translated;
} mr_translation;

void mr_translation_put(mr_translation *to, const char *name, const char *value);
/* Takes one of Java's ssl.* and sasl.* properties that librdkafka spells otherwise; or false. */
bool mr_translate_security(mr_translation *to, const char *name, const char *value);

#endif
