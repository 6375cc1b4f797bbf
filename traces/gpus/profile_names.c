#include "traces/gpus/profile_names.h"

#define PREFIX_LENGTH 3 /* Of "1c.". */
#define MOST_SLICES_OF_A_PART 4

/* The 1 of "1c.3g.40gb"; 0 for the name of a GPU instance. */
static unsigned compute_slices_of(const char *profile)
{
    return g_ascii_isdigit(*profile) && g_str_has_prefix(profile + 1, "c.")
               ? (unsigned)(*profile - '0')
               : 0;
}

const char *profile_usual_name(const char *profile)
{
    return compute_slices_of(profile) && profile[PREFIX_LENGTH] == *profile
               ? profile + PREFIX_LENGTH
               : profile;
}

bool model_has_compute_instances(const struct mig_model *model)
{
    return model->profile_count && compute_slices_of(model->profiles->name);
}

static const struct mig_model *sibling_with(const struct loader *loader,
                                            const struct mig_model *model, const char *product,
                                            const char *profile)
{
    for (guint i = 0; mig_model_find_profile(model, profile) < 0 && i < loader->models->len; i++) {
        const struct mig_model *other = loader->models->pdata[i];

        if (model->product_count && other->products != model->products &&
            mig_model_is_called(other, product) && mig_model_find_profile(other, profile) >= 0)
            return other;
    }
    return model;
}

/* The plugin offers compute instances only where all are alike. So the GPU can be cut anew into
 * equal slices, of which each takes exactly its part of its GPU instance's memory. */
static const struct mig_model *cut_finer(struct loader *loader, const struct mig_model *model,
                                         const struct mig_profile *parent, unsigned compute)
{
    struct mig_profile *profile = arena_copy(loader->arena, parent, sizeof *parent);
    struct mig_model finer = *model;
    unsigned part = parent->memory_slices * compute;
    unsigned whole = model->memory_slices * parent->compute_slices;
    g_autofree char *key = g_strdup_printf("compute %p %u", (const void *)parent, compute);

    if (memo_find(loader, key))
        return memo_find(loader, key);
    for (finer.memory_slices = 1; finer.memory_slices * part % whole;)
        finer.memory_slices++;
    if (finer.memory_slices > MIG_MAX_SLICES)
        return model;
    profile->name = arena_printf(loader->arena, "%uc.%s", compute, parent->name);
    profile->compute_slices = compute;
    profile->memory_slices = finer.memory_slices * part / whole;
    profile->max_instances = parent->max_instances * (parent->compute_slices / compute);
    profile->multiprocessors = MIG_UNKNOWN;
    profile->media_extension = false;
    profile->starts = 0;
    for (unsigned i = 0;
         i < profile->max_instances && (i + 1) * profile->memory_slices <= finer.memory_slices; i++)
        profile->starts |= 1U << i * profile->memory_slices;
    for (size_t engine = 0; engine < MIG_ENGINE_KINDS; engine++)
        profile->engines[engine] = MIG_UNKNOWN;
    finer.profiles = profile;
    finer.profile_count = 1;
    g_ptr_array_add(loader->models, (gpointer)memo_keep(loader, key, &finer, sizeof finer));
    return memo_find(loader, key);
}

const struct mig_model *model_for_profile(struct loader *loader, const struct mig_model *model,
                                          const char *product, const char *profile)
{
    profile = profile_usual_name(profile);

    unsigned compute = compute_slices_of(profile);
    const char *parent_name = compute ? profile + PREFIX_LENGTH : profile;

    model = sibling_with(loader, model, product, parent_name);

    int parent = mig_model_find_profile(model, parent_name);

    return compute && compute <= MOST_SLICES_OF_A_PART && parent >= 0 &&
                   compute < model->profiles[parent].compute_slices
               ? cut_finer(loader, model, &model->profiles[parent], compute)
               : model;
}
