#include "sim/policy_choice.h"

#include "traces/input/nearest.h"

static const struct mig_policy *find_policy(char *name, struct location at, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(g_strstrip(name), -1);
    const struct mig_policy *policy = mig_builtin_find(lower);
    g_autofree const char **names = g_new0(const char *, mig_builtin_count() + 1);

    if (policy)
        return policy;
    for (size_t i = 0; i < mig_builtin_count(); i++)
        names[i] = mig_builtin_policy(i)->name;
    input_set_error(error, at, "unknown policy \"%s\".%s", SHOWN(name),
                    nearest_of(name, names).text);
    return NULL;
}

bool policy_choice_read(struct arena *arena, const char *text, struct location at,
                        struct policy_choice *out, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    guint count = g_strv_length(parts);

    if (count < 1 || count > 2)
        return INPUT_FAIL(error, at, "the policy is \"%s\"; expected NAME or PLACEMENT+ALLOCATION",
                          SHOWN(text));
    out->placement = find_policy(parts[0], at, error);
    out->allocation =
        out->placement && count == 2 ? find_policy(parts[1], at, error) : out->placement;
    if (!out->placement || !out->allocation)
        return false;
    out->name = count == 1
                    ? out->placement->name
                    : arena_printf(arena, "%s+%s", out->placement->name, out->allocation->name);
    return true;
}
