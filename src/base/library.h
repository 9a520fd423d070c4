/* Shared libraries that are loaded on first use, since linking them would slow every start-up. */
#ifndef MR_BASE_LIBRARY_H
#define MR_BASE_LIBRARY_H

#include "millrace/base.h"

/* For a macro that lists functions: one gives the members of `functions`, the other `names`. */
#define MR_LIBRARY_MEMBER(name) __typeof__(name) *(name);
#define MR_LIBRARY_NAME(name) #name " "

typedef struct {
    const char *file;
    const char *need; /* For a message: "HTTP needs libcurl (the package libcurl4)". */
    const char *names;
    void *functions;     /* A struct that receives a pointer for each name. */
    bool (*start)(void); /* Optional: runs once, after loading. */
    /* Private. */
    _Atomic bool is_tried;
    const char *problem;
} mr_library;

/* From any thread, any number of times. Fails with MR_ERR_FATAL. */
mr_status mr_library_load(mr_library *library, mr_error *err);

#endif
