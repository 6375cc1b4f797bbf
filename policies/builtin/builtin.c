#include <string.h>

#include "policies/builtin/builtin.h"

#define ADDRESS_OF(name) &(name),
static const struct mig_policy *const builtins[] = {FOR_EACH_BUILTIN(ADDRESS_OF)};

size_t mig_builtin_count(void)
{
    return sizeof builtins / sizeof(const struct mig_policy *);
}

const struct mig_policy *mig_builtin_policy(size_t index)
{
    return index < mig_builtin_count() ? builtins[index] : NULL;
}

const struct mig_policy *mig_builtin_find(const char *name)
{
    for (size_t i = 0; i < mig_builtin_count(); i++)
        if (strcmp(builtins[i]->name, name) == 0)
            return builtins[i];
    return NULL;
}

void builtin_destroy(void *state)
{
    (void)state;
}
