#include "backends/http/module.h"
#include "backends/module.h"

const tutti_http_module *tutti_http_load(GError **error)
{
    static const tutti_module module = {
        .name = "HTTP",
        .file = "tutti-http.so",
        .symbol = TUTTI_HTTP_MODULE_SYMBOL,
        .variable = "TUTTI_HTTP_MODULE",
        .remedy = "etcd needs it, as do fetched pages; scripts/build makes it, but a bundle leaves "
                  "it out",
    };
    return tutti_module_load(&module, error);
}
