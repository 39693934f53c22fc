/* The options of fetching, which <pages> and the command share. */
#pragma once

#include "model/option.h"
#include "ref/pages/settings.h"

extern const tutti_option tutti_fetch_options[];  /* they set a tutti_fetch_settings */
extern const tutti_option tutti_paging_options[]; /* a tutti_task */
