/* How many threads can run at once. */
#ifndef MR_BASE_CORES_H
#define MR_BASE_CORES_H

/* The cores that this process may run on, within its container's CPU quota. */
int mr_usable_cores(void);

#endif
