/* Starting a child that cannot outlive this process. */
#ifndef MR_CLIENTS_PROCESS_SPAWN_H
#define MR_CLIENTS_PROCESS_SPAWN_H

#include <sys/types.h>

#include "millrace/process.h"

#define MR_SPAWN_DESCRIPTORS (MR_PROCESS_CHANNEL + 1)

/* `descriptors` become the child's 0 to 3. With -1, it keeps one of the first three as it is. */
mr_status mr_spawn(const mr_process_spec *spec, const int descriptors[MR_SPAWN_DESCRIPTORS],
                   pid_t *child, mr_error *err);

#endif
