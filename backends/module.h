/* Parts of tutti that need a heavy library, and so are loaded on use. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name; /* as in "the GPU module" */
    const char *file;
    const char *symbol;   /* of its table */
    const char *variable; /* of the environment, which may give its path */
    const char *remedy;   /* for one that is missing */
} tutti_module;

/* Returns the module's table, which stays loaded, or fails as TUTTI_ERROR_UNAVAILABLE. It is
 * looked for from the command, or from the shared library that holds this code. */
const void *tutti_module_load(const tutti_module *module, GError **error);
