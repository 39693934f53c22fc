#include "backends/cuda/load.h"

#include "backends/module.h"

enum {
    CAPABILITY_MAJOR_MIN = 8,
    VERSION_PER_MAJOR = 1000,
    VERSION_PER_MINOR = 10,
};

#define unavailable(error, ...) tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, __VA_ARGS__)

static const tutti_module gpu_module = {
    .name = "GPU",
    .file = TUTTI_GPU_MODULE_FILE,
    .symbol = TUTTI_GPU_MODULE_SYMBOL,
    .variable = TUTTI_GPU_MODULE_VARIABLE,
    .remedy = "scripts/build makes it where it finds the nvcc of CUDA 12 or 13",
};

static bool check_answer(tutti_gpu_status status, GError **error)
{
    return status.call == NULL ||
           unavailable(error, "no GPU can be used: %s: %s", status.call, status.reason);
}

/* A runtime works with every driver of its own major version or a later one. */
static bool check_driver(tutti_gpu_system *system, GError **error)
{
    int runtime = 0;
    if (!check_answer(system->module->versions(&system->driver_version, &runtime), error))
        return false;
    const int driver = system->driver_version;
    if (driver == 0)
        return unavailable(error, "there is no NVIDIA driver here: libcuda.so.1 was not found");
    return driver / VERSION_PER_MAJOR >= runtime / VERSION_PER_MAJOR ||
           unavailable(error,
                       "the NVIDIA driver is too old: it serves CUDA %d.%d, and the GPU module was "
                       "built with CUDA %d; update the driver, or build with an older toolkit",
                       driver / VERSION_PER_MAJOR, driver % VERSION_PER_MAJOR / VERSION_PER_MINOR,
                       runtime / VERSION_PER_MAJOR);
}

bool tutti_gpu_load(tutti_gpu_system *system, GError **error)
{
    *system = (tutti_gpu_system){.module = tutti_module_load(&gpu_module, error)};
    return system->module != NULL && check_driver(system, error) &&
           check_answer(system->module->count(&system->device_count), error) &&
           (system->device_count > 0 || unavailable(error, "no GPU is visible"));
}

bool tutti_gpu_identify(const tutti_gpu_system *system, int number, tutti_gpu_identity *identity,
                        GError **error)
{
    if (!check_answer(system->module->identify(number, identity), error))
        return false;
    return identity->major >= CAPABILITY_MAJOR_MIN ||
           unavailable(error,
                       "GPU %d (%s) is too old: its compute capability is %d.%d, and tutti needs "
                       "%d.0; CUDA_VISIBLE_DEVICES can leave it out",
                       number, identity->name, identity->major, identity->minor,
                       CAPABILITY_MAJOR_MIN);
}

void tutti_gpu_describe(const tutti_gpu_system *system, int number,
                        const tutti_gpu_identity *identity, tutti_station *station)
{
    g_snprintf(station->gpu, sizeof station->gpu, "%d %s (%s)", number, identity->name,
               identity->bus_id);
    /* The runtime tells only which CUDA the driver serves. */
    g_autofree char *release = NULL;
    const bool has_release =
        g_file_get_contents("/sys/module/nvidia/version", &release, NULL, NULL);
    g_snprintf(station->driver_version, sizeof station->driver_version, "%s%sCUDA %d.%d",
               has_release ? g_strstrip(release) : "", has_release ? " for " : "",
               system->driver_version / VERSION_PER_MAJOR,
               system->driver_version % VERSION_PER_MAJOR / VERSION_PER_MINOR);
}
