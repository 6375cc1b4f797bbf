#include "sim/scenario/policy_choice.h"

#include <dlfcn.h>
#include <string.h>

#include "traces/input/nearest.h"

static bool is_path(const char *name)
{
    return strchr(name, '/') || g_str_has_suffix(name, ".so");
}

static const char *plugin_path(struct arena *arena, char *name, const char *directory)
{
    if (!name || !is_path(g_strstrip(name)))
        return NULL;
    return g_path_is_absolute(name) ? arena_text(arena, name)
                                    : arena_printf(arena, "%s/%s", directory, name);
}

static const struct mig_policy *load_plugin(const char *name, const char *path, struct location at,
                                            GError **error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct mig_policy *policy = library ? dlsym(library, MIG_PLUGIN_SYMBOL) : NULL;

    if (!library)
        input_set_error(error, at, "cannot load the plug-in %s: %s", name, dlerror());
    else if (!policy)
        input_set_error(error, at,
                        "the plug-in %s has no symbol " MIG_PLUGIN_SYMBOL
                        "; define \"const struct mig_policy " MIG_PLUGIN_SYMBOL "\"",
                        name);
    else if (!policy->abi || policy->abi > MIG_POLICY_ABI)
        input_set_error(
            error, at,
            "the plug-in %s has the ABI number %u, and this migsim takes 1 to %u; set .abi "
            "= MIG_POLICY_ABI and build it against this version's headers",
            name, policy->abi, MIG_POLICY_ABI);
    else if (!policy->name ||
             !(policy->place || policy->allocate || policy->choose || policy->cost))
        input_set_error(error, at,
                        "the plug-in %s needs a name, and one of place, allocate, choose and cost",
                        name);
    else
        return policy;
    return NULL;
}

/* Leaves `name` as the result should spell it. */
static const struct mig_policy *find_policy(char *name, const char *path, struct location at,
                                            GError **error)
{
    if (path)
        return load_plugin(name, path, at, error);

    g_autofree const char **names = g_new0(const char *, mig_builtin_count() + 1);

    for (size_t i = 0; i < mig_builtin_count(); i++) {
        names[i] = mig_builtin_policy(i)->name;
        if (g_ascii_strcasecmp(name, names[i]) == 0) {
            g_strlcpy(name, names[i], strlen(name) + 1);
            return mig_builtin_policy(i);
        }
    }
    input_set_error(error, at, "unknown policy \"%s\".%s, or the path of a plug-in", SHOWN(name),
                    nearest_of(name, names).text);
    return NULL;
}

/* The "+" after a built-in's name or after ".so", or NULL. Any other is part of a path. */
static char *find_join(char *text)
{
    char *after_plugin = strstr(text, ".so+");
    char *first = strchr(text, '+');
    g_autofree char *before = first ? g_strndup(text, (size_t)(first - text)) : NULL;

    if (before && !is_path(before))
        return first;
    return after_plugin ? after_plugin + strlen(".so") : NULL;
}

bool policy_choice_read(struct arena *arena, const char *text, const char *directory,
                        struct location at, struct policy_choice *out, GError **error)
{
    g_autofree char *first = g_strdup(text);
    char *second = find_join(first);

    if (second)
        *second++ = '\0';
    if (second && find_join(second))
        return INPUT_FAIL(error, at, "the policy is \"%s\"; expected NAME or PLACEMENT+ALLOCATION",
                          SHOWN(text));
    out->plugin_paths[0] = plugin_path(arena, first, directory);
    out->plugin_paths[1] = plugin_path(arena, second, directory);
    out->placement = find_policy(first, out->plugin_paths[0], at, error);
    out->allocation = out->placement && second
                          ? find_policy(second, out->plugin_paths[1], at, error)
                          : out->placement;
    out->name = arena_printf(arena, "%s%s%s", first, second ? "+" : "", second ? second : "");
    return out->placement && out->allocation;
}
