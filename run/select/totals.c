#include "run/select/totals.h"

#include <inttypes.h>

#define TABLE_NAME "domains.tsv"

enum {
    /* In the manifest each takes a kilobyte of memory, also when a rerun reads it. */
    LISTED_DOMAINS_MAX = 10000
};

/* Jansson holds no integer beyond 2^63, and JSON no infinity: those stay text. */
static json_t *describe(const char *name, tutti_amount chosen, tutti_amount all)
{
    json_t *value = json_loads(name, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return json_pack("{so? sI sI sI sI}", "domain", value != NULL ? value : json_string(name),
                     "rows", (json_int_t)chosen.rows, "tokens", (json_int_t)chosen.tokens,
                     "input_rows", (json_int_t)all.rows, "input_tokens", (json_int_t)all.tokens);
}

/* As JSON, a name holds no tab or line end. */
static bool attach_table(tutti_output *output, const tutti_census *census,
                         const tutti_amount *chosen, GError **error)
{
    g_autoptr(GString) table = g_string_new("domain\trows\ttokens\tinput_rows\tinput_tokens\n");
    for (uint32_t domain = 0; domain < census->names->len; domain++) {
        const tutti_amount *all = tutti_census_tally(census, domain);
        g_string_append_printf(table, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
                               (const char *)census->names->pdata[domain], chosen[domain].rows,
                               chosen[domain].tokens, all->rows, all->tokens);
    }
    return tutti_output_attach(output, TABLE_NAME, table->str, error);
}

bool tutti_select_finish(tutti_output *output, const tutti_census *census,
                         const tutti_amount *chosen, uint64_t input_tokens, GError **error)
{
    const uint32_t count = census != NULL ? census->names->len : 0;
    json_t *domains = json_array();
    for (uint32_t domain = 0; domain < MIN(count, LISTED_DOMAINS_MAX); domain++)
        json_array_append_new(domains, describe(census->names->pdata[domain], chosen[domain],
                                                *tutti_census_tally(census, domain)));
    const bool is_whole = count <= LISTED_DOMAINS_MAX;
    g_autoptr(json_t) totals = json_pack("{sI sI so ss*}", "input_tokens", (json_int_t)input_tokens,
                                         "domain_count", (json_int_t)count, "domains", domains,
                                         "all_domains", is_whole ? NULL : TABLE_NAME);
    return (is_whole || attach_table(output, census, chosen, error)) &&
           tutti_output_finish(output, totals, error);
}
