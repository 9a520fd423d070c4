/* The files of dashboard/, which cmake/embed.cmake builds into the program. */
#ifndef MR_SERVER_ASSETS_H
#define MR_SERVER_ASSETS_H

#include <stddef.h>

typedef struct {
    const char *name;
    const char *bytes;
    size_t length;
} mr_asset;

/* Ends with a row that has no name. */
extern const mr_asset mr_assets[];

#endif
