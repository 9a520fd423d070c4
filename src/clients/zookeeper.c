#include "clients/zookeeper.h"

struct mr_zookeeper mr_zookeeper;

static bool silence(void)
{
    mr_zookeeper.zoo_set_debug_level(0);
    return true;
}

mr_status mr_zookeeper_load(mr_error *err)
{
    static mr_library library = {"libzookeeper_mt.so.2",
                                 "ZooKeeper needs the package libzookeeper-mt2",
                                 MR_ZOOKEEPER_FUNCTIONS(MR_LIBRARY_NAME), &mr_zookeeper, silence};
    return mr_library_load(&library, err);
}
