/* ZooKeeper's library, loaded on first use. */
#ifndef MR_CLIENTS_ZOOKEEPER_H
#define MR_CLIENTS_ZOOKEEPER_H

#define THREADED
#include <zookeeper/zookeeper.h>

#include "base/library.h"

#define MR_ZOOKEEPER_FUNCTIONS(X)                                                                  \
    X(zookeeper_init)                                                                              \
    X(zookeeper_close)                                                                             \
    X(zoo_set_debug_level)                                                                         \
    X(zoo_get)                                                                                     \
    X(zoo_set)                                                                                     \
    X(zoo_create)                                                                                  \
    X(zoo_delete)                                                                                  \
    X(zoo_get_children)                                                                            \
    X(deallocate_String_vector)                                                                    \
    X(zerror)

extern struct mr_zookeeper {
    MR_ZOOKEEPER_FUNCTIONS(MR_LIBRARY_MEMBER)
} mr_zookeeper;

mr_status mr_zookeeper_load(mr_error *err);

#endif
