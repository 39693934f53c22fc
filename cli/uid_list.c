#include "backends/etcd/list.h"
#include "cli/uid.h"
#include "reports/holdings.h"

typedef struct {
    bool fences, holders, json;
} settings;

static const tutti_option options[] = {
    {"fences", TUTTI_OPTION_SWITCH, offsetof(settings, fences),
     "Add each uid's fencing number, after a tab"},
    {"holders", TUTTI_OPTION_SWITCH, offsetof(settings, holders),
     "Add who holds each uid, after a tab"},
    {"json", TUTTI_OPTION_SWITCH, offsetof(settings, json), "Print all three as JSON"},
    {NULL},
};

static int run(const tutti_command *command, char **arguments, GError **error)
{
    settings given;
    tutti_etcd_settings store = {0};
    const tutti_flags flags[] = {{options, &given}, {tutti_etcd_options, &store}, {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 0, 1, error);
    g_autoptr(GArray) entries =
        operands != NULL ? tutti_etcd_list(&store, operands[0], error) : NULL;
    if (entries == NULL)
        return TUTTI_ERROR_INPUT;
    if (given.json) {
        tutti_print_json(tutti_holdings_json(entries, true));
    } else {
        g_autoptr(GString) text = tutti_holdings_text(entries, given.fences, given.holders);
        fputs(text->str, stdout);
    }
    return 0;
}

const tutti_command tutti_uid_list_command = {
    .name = "uid list",
    .operands = "[PREFIX]",
    .summary = "List the uids that are held in etcd",
    .details = "PREFIX is a name, any coordinates and a last dot, such as ffn. or ffn.24.\n\n"
               "Example:\n"
               "  tutti uid list ffn. --store etcd://localhost:2379 --holders\n",
    .run = run,
};
