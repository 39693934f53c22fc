/* What the bodies of the public functions share. */
#pragma once

#include "base/error.h"

#include <tutti/uid.h>

/* Ends a public function: copies the cause, which is null on success, and returns its status. */
tutti_status tutti_api_return(const GError *cause, tutti_error *error);

/* Refuses a null argument. */
#define tutti_api_require(argument, cause) \
    ((argument) != NULL || tutti_refuse(cause, "%s is null", #argument))
