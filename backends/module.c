#include "backends/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

/* The name under which a library was loaded may be relative, so it is resolved before its program
 * can change folder. */
static char *library_path;

__attribute__((constructor)) static void note_library_path(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    if (dladdr1((void *)&library_path, &info, (void **)&object, RTLD_DL_LINKMAP) != 0 &&
        object->l_name[0] != '\0')
        library_path = realpath(object->l_name, NULL);
}

static char *own_folder(void)
{
    g_autofree char *path =
        library_path != NULL ? g_strdup(library_path) : g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(path != NULL ? path : "/");
}

static char *find(const tutti_module *module, GError **error)
{
    const char *chosen = secure_getenv(module->variable);
    if (chosen != NULL && chosen[0] != '\0')
        return g_canonicalize_filename(chosen, NULL);

    g_autofree char *folder = own_folder();
    /* The last is for a library in a folder such as lib/x86_64-linux-gnu. */
    const char *const places[] = {".", "../lib/tutti", library_path != NULL ? "../tutti" : NULL};
    for (size_t index = 0; index < G_N_ELEMENTS(places) && places[index] != NULL; index++) {
        g_autofree char *path = g_build_filename(folder, places[index], module->file, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE,
                "the %s module %s is neither in %s nor in ../lib/tutti from there; %s",
                module->name, module->file, folder, module->remedy);
    return NULL;
}

const void *tutti_module_load(const tutti_module *module, GError **error)
{
    g_autofree char *path = find(module, error);
    if (path == NULL)
        return NULL;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE,
                    "the %s module cannot be loaded: %s", module->name, dlerror());
        return NULL;
    }
    const void *table = dlsym(handle, module->symbol);
    if (table == NULL)
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE,
                    "%s is not the %s module of this version of tutti", path, module->name);
    return table;
}
