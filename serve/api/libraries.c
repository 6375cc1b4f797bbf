#include "serve/api/libraries.h"

#include <dlfcn.h>
#include <string.h>

struct curl_functions libcurl;
struct mhd_functions libmhd;

struct symbol {
    const char *name;
    void *place;
};

static bool load(const char *file, const char *package, const struct symbol *symbols,
                 GError **error)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

    for (; library && symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);

        if (!function)
            break;
        memcpy(symbols->place, &function, sizeof function);
    }
    return !symbols->name ||
           INPUT_FAIL(error, (struct location){0}, "cannot load %s: %s; install the package %s",
                      file, dlerror(), package);
}

#define CURL_SYMBOL(name) {"curl_" #name, &libcurl.name},
#define MHD_SYMBOL(name) {"MHD_" #name, &libmhd.name},

bool libcurl_load(GError **error)
{
    static const struct symbol symbols[] = {FOR_EACH_CURL_FUNCTION(CURL_SYMBOL){0}};

    return load("libcurl.so.4", "libcurl4", symbols, error) &&
           (libcurl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
            INPUT_FAIL(error, (struct location){0}, "libcurl cannot start"));
}

bool libmhd_load(GError **error)
{
    static const struct symbol symbols[] = {FOR_EACH_MHD_FUNCTION(MHD_SYMBOL){0}};

    return load("libmicrohttpd.so.12", "libmicrohttpd12", symbols, error);
}
