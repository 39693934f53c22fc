/* From the public options to those of the command, whose defaults and limits they share. */
#pragma once

#include "backends/etcd/settings.h"

#include <tutti/claim.h>

/* The settings point into the options. */
bool tutti_api_store(const tutti_store *store, tutti_etcd_settings *settings, GError **error);
bool tutti_api_claim(const tutti_uid_claim_options *options, tutti_holding_settings *settings,
                     GError **error);
