#include "formats/topology.h"

#include "base/file.h"
#include "formats/simgrid.h"
#include "formats/topology_graph.h"
#include "model/graph_routes.h"
#include "model/topology_options.h"

#include <string.h>

enum {
    FILES_MAX = 8
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlNode, xmlFreeNode)

const tutti_element tutti_topology_element = {
    .name = "topology",
    .help = "The cluster to simulate: a preset, a file, or nodes and links",
    .options = tutti_topology_options,
    .children = tutti_topology_children,
};

static bool is_named(const xmlNode *node, const char *name)
{
    return tutti_name_equal((const char *)node->name, name);
}

static const char *first_preset_attribute(const xmlNode *node)
{
    for (const tutti_option *option = tutti_topology_options; option->name != NULL; option++) {
        g_autofree char *value = tutti_xml_attribute(node, option->name);
        if (value != NULL && tutti_topology_option_needs_preset(option))
            return option->name;
    }
    return NULL;
}

static bool read_settings(const xmlNode *node, tutti_topology_settings *settings, GError **error)
{
    /* The first reading finds the preset, and the second lays the attributes over its values. */
    *settings = (tutti_topology_settings){0};
    if (!tutti_xml_read(node, &tutti_topology_element, settings, error))
        return false;
    *settings = tutti_topology_settings_of(settings->preset);
    if (!tutti_xml_read(node, &tutti_topology_element, settings, error))
        return false;

    const char *key = first_preset_attribute(node);
    const bool has_children = xmlFirstElementChild((xmlNode *)node) != NULL;
    if (key != NULL && (settings->file != NULL || has_children))
        return tutti_xml_refuse(node, error, "'%s' is for a preset, and cannot go with %s", key,
                                has_children ? "nodes and links" : "a file");
    if (key == NULL && (settings->file != NULL) == has_children)
        return tutti_xml_refuse(node, error,
                                "expected one of a preset, a file, or nodes and links");
    return true;
}

/* The <platform> or <topology> of a file. */
static const xmlNode *find_description(const xmlDoc *document, GError **error)
{
    xmlNode *root = xmlDocGetRootElement(document);
    if (is_named(root, "platform") || is_named(root, "topology"))
        return root;
    const bool is_scenario = is_named(root, "scenario");
    for (xmlNode *child = xmlFirstElementChild(root); is_scenario && child != NULL;
         child = xmlNextElementSibling(child))
        if (is_named(child, "topology"))
            return child;

    if (is_scenario)
        (void)tutti_xml_refuse(root, error, "the scenario has no <topology>");
    else
        (void)tutti_xml_refuse(
            root, error, "expected <topology>, <scenario> or SimGrid's <platform>, not <%.80s>",
            root->name);
    return NULL;
}

static tutti_topology *read_node(const xmlNode *node, const char *folder, uint32_t files,
                                 GError **error);

static tutti_topology *read_file(const char *path, uint32_t files, GError **error)
{
    if (files == FILES_MAX) {
        (void)tutti_refuse(error, "a chain of more than %d files; does one name itself?",
                           FILES_MAX);
        return NULL;
    }
    g_autoptr(xmlDoc) document = tutti_xml_load(path, error);
    const xmlNode *node = document == NULL ? NULL : find_description(document, error);
    if (node == NULL)
        return NULL;
    if (is_named(node, "platform"))
        return tutti_simgrid_read(node, error);
    g_autofree char *folder = g_path_get_dirname(path);
    return read_node(node, folder, files + 1, error);
}

static tutti_topology *read_node(const xmlNode *node, const char *folder, uint32_t files,
                                 GError **error)
{
    tutti_topology_settings settings;
    if (!read_settings(node, &settings, error))
        return NULL;

    tutti_topology *topology = NULL;
    if (xmlFirstElementChild((xmlNode *)node) != NULL) {
        topology = tutti_topology_read_children(node, error);
    } else {
        g_autofree char *path =
            settings.file == NULL ? NULL : tutti_path_from(folder, settings.file);
        const char *preset = tutti_choice_name(tutti_topology_presets, settings.preset);
        topology = path != NULL ? read_file(path, files, error)
                                : tutti_cluster_build(preset, settings.cluster, error);
        if (topology == NULL)
            tutti_xml_blame(node, error);
    }
    if (topology == NULL)
        return NULL;

    tutti_topology_override_tuning(&settings, &topology->tuning);
    if (settings.name != NULL) {
        g_free(topology->name);
        topology->name = g_strdup(settings.name);
    }
    return topology;
}

tutti_topology *tutti_topology_read(const xmlNode *node, const char *folder, GError **error)
{
    return read_node(node, folder, 0, error);
}

/* A preset wins over a file of its name. What is neither is taken for the one that it looks like,
 * so that the error fits. */
static bool names_file(const char *spec, const char *folder)
{
    g_autofree char *name = g_strstrip(g_strndup(spec, strcspn(spec, ":")));
    g_autofree char *path = tutti_path_from(folder, spec);
    uint32_t preset = 0;
    if (*spec == '\0' || tutti_choice_parse(tutti_topology_presets, "preset", name, &preset, NULL))
        return false;
    const bool looks_like_path = strpbrk(name, "./") != NULL && strchr(name, '=') == NULL;
    return looks_like_path || g_file_test(path, G_FILE_TEST_EXISTS);
}

static void set_attribute(xmlNode *node, const char *name, const char *value)
{
    xmlSetProp(node, (const xmlChar *)name, (const xmlChar *)value);
}

/* Also a key at its default is kept, because the preset may have another value. */
static bool copy_keys(const char *list, xmlNode *node, GError **error)
{
    tutti_topology_settings checked;
    if (!tutti_options_set_list(tutti_topology_keys, &checked, list, error))
        return false;
    g_auto(GStrv) pairs = g_strsplit(list, ",", -1);
    for (char **pair = pairs; *pair != NULL; pair++) {
        g_auto(GStrv) halves = g_strsplit(g_strstrip(*pair), "=", 2);
        if (halves[0] != NULL)
            set_attribute(
                node,
                tutti_option_find(tutti_topology_keys, "key", g_strchomp(halves[0]), NULL)->name,
                g_strchug(halves[1]));
    }
    return true;
}

static xmlNode *preset_node(const char *spec, GError **error)
{
    const size_t name_length = strcspn(spec, ":");
    g_autofree char *name = g_strstrip(g_strndup(spec, name_length));
    uint32_t preset = 0;
    if (!tutti_choice_parse(tutti_topology_presets, "preset or file", name, &preset, error))
        return NULL;
    g_autoptr(xmlNode) node = xmlNewNode(NULL, (const xmlChar *)tutti_topology_element.name);
    set_attribute(node, "preset", tutti_choice_name(tutti_topology_presets, preset));
    if (spec[name_length] == ':' && !copy_keys(spec + name_length + 1, node, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    return g_steal_pointer(&node);
}

tutti_topology *tutti_topology_load(const char *spec, const char *folder, GError **error)
{
    if (names_file(spec, folder)) {
        g_autofree char *path = tutti_path_from(folder, spec);
        return read_file(path, 0, error);
    }
    g_autoptr(xmlNode) node = preset_node(spec, error);
    return node == NULL ? NULL : tutti_topology_read(node, folder, error);
}

xmlNode *tutti_topology_spec_node(const char *spec, GError **error)
{
    if (!names_file(spec, NULL))
        return preset_node(spec, error);
    if (!g_utf8_validate(spec, -1, NULL)) {
        (void)tutti_refuse(error, "the topology's path is not UTF-8, so XML cannot hold it");
        return NULL;
    }
    xmlNode *node = xmlNewNode(NULL, (const xmlChar *)tutti_topology_element.name);
    set_attribute(node, "file", spec);
    return node;
}

void tutti_topology_node_anchor(xmlNode *node, const char *folder)
{
    for (xmlAttr *attribute = node->properties; attribute != NULL; attribute = attribute->next) {
        if (!tutti_name_equal((const char *)attribute->name, "file"))
            continue;
        g_autofree char *file = tutti_xml_value(attribute);
        g_autofree char *path = tutti_path_from(folder, file);
        g_autofree char *current = g_get_current_dir();
        g_autofree char *absolute = tutti_path_from(current, path);
        set_attribute(node, (const char *)attribute->name, absolute);
    }
}

GBytes *tutti_topology_format(const tutti_topology *topology, GError **error)
{
    if (!tutti_graph_check_size(topology, error))
        return NULL;
    tutti_topology_settings settings;
    tutti_options_reset(tutti_topology_options, &settings);
    settings.name = topology->name;
    settings.message_ps = topology->tuning.message_ps;
    settings.overhead_bytes = topology->tuning.overhead_bytes;
    settings.memory_bytes_per_s = topology->tuning.memory_bytes_per_s;
    settings.channels = topology->tuning.channels;
    settings.chunk_bytes = topology->tuning.chunk_bytes;

    g_autoptr(xmlDoc) document = xmlNewDoc((const xmlChar *)"1.0");
    xmlNode *root = tutti_xml_write(&tutti_topology_element, &settings);
    xmlDocSetRootElement(document, root);
    tutti_topology_write_children(topology, root);
    return tutti_xml_format(document, true);
}
