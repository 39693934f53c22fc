#pragma once

#include "api/api.h"
#include "run/pages/origin.h"

#include <tutti/pages.h>

/* tutti_origin_read, for the arguments of a public function. */
bool tutti_api_pages_read(const tutti_page_source *source, const tutti_page *pages, size_t count,
                          tutti_page_sink sink, void *context, GError **error);
