#include "cli/commands.h"

#include "base/units.h"
#include "cli/report.h"
#include "formats/topology.h"
#include "reports/topology.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_DOT,
    FORMAT_XML,
    FORMAT_LINKS,
} output_format;

typedef struct {
    output_format format;
    tutti_report_settings report;
    const char *route;
} topo_flags;

static const tutti_choice formats[] = {
    {"text", FORMAT_TEXT}, {"json", FORMAT_JSON},   {"dot", FORMAT_DOT},
    {"xml", FORMAT_XML},   {"links", FORMAT_LINKS}, {NULL, 0},
};

static const tutti_option topo_options[] = {
    {"format", TUTTI_OPTION_CHOICE, offsetof(topo_flags, format), "What to print", "text",
     .choices = formats},
    {"route", TUTTI_OPTION_TEXT, offsetof(topo_flags, route),
     "Print the route between two ranks, given by number or name", .placeholder = "A,B"},
    {NULL},
};

static bool find_rank(const tutti_topology *topology, const char *text, uint32_t *rank,
                      GError **error)
{
    const uint32_t ranks = topology->endpoints->len;
    uint64_t number = 0;
    if (tutti_parse_number(text, &number, NULL)) {
        *rank = (uint32_t)number;
        return number < ranks ||
               tutti_refuse(error, "no rank %" PRIu64 "; the last is %u", number, ranks - 1);
    }
    g_autofree const char **names = g_new0(const char *, ranks + 1);
    for (*rank = 0; *rank < ranks; (*rank)++) {
        names[*rank] = tutti_topology_endpoint(topology, *rank)->name;
        if (g_str_equal(names[*rank], text))
            return true;
    }
    tutti_name_unknown("rank", text, names, error);
    return false;
}

static bool print_route(const tutti_topology *topology, const topo_flags *flags, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(flags->route, ",", 2);
    uint32_t source = 0;
    uint32_t destination = 0;
    if (g_strv_length(ends) != 2)
        return tutti_refuse(error, "expected two ranks such as 0,9, not '%.80s'", flags->route);
    if (!find_rank(topology, g_strstrip(ends[0]), &source, error) ||
        !find_rank(topology, g_strstrip(ends[1]), &destination, error))
        return false;

    if (flags->format == FORMAT_TEXT) {
        tutti_print_text(tutti_route_text(topology, source, destination));
        return true;
    }
    json_t *root = tutti_topology_json(topology);
    json_object_set_new(root, "route", tutti_route_json(topology, source, destination));
    tutti_print_json(root);
    return true;
}

static bool print_topology(const tutti_topology *topology, output_format format, GError **error)
{
    if (format == FORMAT_XML) {
        g_autoptr(GBytes) text = tutti_topology_format(topology, error);
        if (text == NULL)
            return false;
        fwrite(g_bytes_get_data(text, NULL), 1, g_bytes_get_size(text), stdout);
    } else if (format == FORMAT_JSON) {
        tutti_print_json(tutti_topology_json(topology));
    } else if (format == FORMAT_LINKS) {
        tutti_print_text(tutti_links_text(topology));
    } else {
        tutti_print_text(format == FORMAT_DOT ? tutti_topology_dot(topology)
                                              : tutti_topology_text(topology));
    }
    return true;
}

static bool settle_format(topo_flags *flags, GError **error)
{
    const bool converts = flags->format != FORMAT_TEXT && flags->format != FORMAT_JSON;
    if (converts && (flags->report.json || flags->route != NULL))
        return tutti_refuse(error, "--format %s cannot go with %s",
                            tutti_choice_name(formats, flags->format),
                            flags->report.json ? "--json" : "--route");
    if (flags->report.json)
        flags->format = FORMAT_JSON;
    return true;
}

static bool describe(const char *spec, const topo_flags *flags, GError **error)
{
    g_autoptr(tutti_topology) topology = tutti_topology_load(spec, NULL, error);
    if (topology == NULL)
        return false;
    if (flags->route == NULL)
        return print_topology(topology, flags->format, error);
    if (print_route(topology, flags, error))
        return true;
    g_prefix_error(error, "--route: ");
    return false;
}

static int run_topo(const tutti_command *command, char **arguments, GError **error)
{
    topo_flags given;
    const tutti_flags flags[] = {
        {topo_options, &given}, {tutti_report_options, &given.report}, {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 1, 1, error);
    if (operands == NULL || !settle_format(&given, error))
        return TUTTI_ERROR_INPUT;
    g_autoptr(GError) failure = NULL;
    describe(operands[0], &given, &failure);
    return tutti_conclude_one(command, &given.report, operands[0], failure, error);
}

const tutti_command tutti_topo_command = {
    .name = "topo",
    .operands = "TOPOLOGY",
    .summary = "Describe, draw or convert a topology",
    .details =
        "TOPOLOGY is a file (a SimGrid platform, a <topology>, or a scenario that holds one)\n"
        "or PRESET[:key=value,...]. The presets are dgx-a100, dgx-h100 and cluster;\n"
        "docs/topologies.md lists their keys.\n\n"
        "  tutti topo dgx-h100:nodes=16,oversubscription=2\n"
        "  tutti topo cluster:gpu=a100,nodes=4,nics=2,nic_bw=100Gb/s --route 0,31\n"
        "  tutti topo dgx-h100:nodes=16 --format links | grep spine1\n"
        "  tutti topo platform.xml --format dot | dot -Tsvg >platform.svg\n",
    .run = run_topo,
};
