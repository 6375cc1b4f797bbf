/* Looking things up in a GPU model by name. */
#include "migpolicy/model.h"

#include <stdio.h>
#include <string.h>

/* Not tolower(): the host program's locale must not matter. */
static int fold(char c)
{
    if (c == ' ' || c == '_')
        return '-';
    if (c == '+')
        return '.';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;

    while (a[length] && fold(a[length]) == fold(b[length]))
        length++;
    return length;
}

static bool same_name(const char *a, const char *b)
{
    size_t length = common_length(a, b);

    return !a[length] && !b[length];
}

static const char *without_brand(const char *name)
{
    static const char *const brands[] = {"nvidia-", "tesla-"};

    for (size_t i = 0; i < sizeof brands / sizeof brands[0]; i++)
        if (common_length(brands[i], name) == strlen(brands[i]))
            name += strlen(brands[i]);
    return name;
}

/* The driver calls one rare board just "NVIDIA H100", but "H100" alone means any of the family. */
static bool same_model_name(const char *known, const char *name)
{
    if (known && same_name(known, "nvidia-h100"))
        return same_name(known, name);
    return known && same_name(without_brand(known), without_brand(name));
}

/* Is `name` this label with what GPU Feature Discovery adds for MIG or sharing? */
static bool extends_label(const char *label, const char *name)
{
    size_t length = label ? strlen(label) : 0;

    return length && strncmp(label, name, length) == 0 &&
           (strncmp(name + length, "-MIG-", strlen("-MIG-")) == 0 ||
            strcmp(name + length, "-SHARED") == 0);
}

const struct mig_product *mig_model_product(const struct mig_model *model, const char *name)
{
    for (size_t i = 0; i < model->product_count; i++)
        if (same_model_name(model->products[i].label, name) ||
            extends_label(model->products[i].label, name))
            return &model->products[i];
    return model->product_count ? model->products : NULL;
}

bool mig_model_is_called(const struct mig_model *model, const char *name)
{
    const struct mig_product *product = mig_model_product(model, name);

    return same_model_name(model->name, name) || same_model_name(model->short_name, name) ||
           (product && same_model_name(product->label, name));
}

int mig_model_find_profile(const struct mig_model *model, const char *name)
{
    for (size_t i = 0; i < model->profile_count; i++)
        if (same_name(model->profiles[i].name, name))
            return (int)i;
    return -1;
}

int mig_model_largest_profile(const struct mig_model *model)
{
    for (size_t i = 0; i < model->profile_count; i++)
        if (model->profiles[i].memory_slices == model->memory_slices)
            return (int)i;
    return -1;
}

bool mig_model_needs_reset(const struct mig_model *model)
{
    return model->profile_count && model->architecture && same_name(model->architecture, "ampere");
}

void mig_profile_resource(const struct mig_profile *profile, char name[MIG_RESOURCE_NAME_SIZE])
{
    (void)snprintf(name, MIG_RESOURCE_NAME_SIZE, MIG_PROFILE_RESOURCE_PREFIX "%s", profile->name);
    for (char *plus = strchr(name, '+'); plus; plus = strchr(plus, '+'))
        *plus = '.';
}
