#include "traces/kube/dra/gpu_claims.h"

#include <string.h>

static bool is_candidate(const struct selection *selection, const struct device_set *set,
                         unsigned profile)
{
    if (selection->recorded_profiles)
        return selection->recorded_profiles >> profile & 1 &&
               (profile == MIG_WHOLE_GPU || set->model == selection->recorded_model);
    return !selection->instances_only || profile != MIG_WHOLE_GPU;
}

static bool is_part(const struct mig_claim_use *use)
{
    static const struct mig_claim_use whole;

    return memcmp(use->consumes, whole.consumes, sizeof whole.consumes) != 0;
}

/* Leave in the verdict what the library is to take of the device; all zeros takes it whole. */
static bool resolve_part(struct loader *loader, const struct selection *selection, unsigned profile,
                         struct verdict *verdict, GError **error)
{
    uint32_t served = capacity_claims_served(verdict->consumes);

    if (!verdict->shared || selection->is_admin)
        served = 1;
    else if (profile == MIG_WHOLE_GPU && selection->request) {
        if (served == MIG_FULL_CAPACITY) /* It takes nothing, which zeros cannot say. */
            verdict->consumes[MIG_MAX_CAPACITIES - 1] = 1;
        return true;
    }
    memset(verdict->consumes, 0, sizeof verdict->consumes);
    return served == 1 ||
           loader_refuse_unless_ignored(
               loader, selection->at, "allowMultipleAllocations",
               "the request takes a part of a MIG instance, or a part of a GPU as an extended "
               "resource; migsim divides only whole GPUs, among claims",
               "such a request takes its device whole", error);
}

/* The library knows a mask of profiles on a mask of GPUs, and nothing finer. */
static bool check_masks(const struct selection *selection, const struct device_set *set,
                        const bool *accepted, struct mig_claim_match *match, GError **error)
{
    bool all_gpus_alike = true;

    for (size_t i = 0; i < set->slices.device_count; i++) {
        struct mig_published_device device = set->slices.devices[i];

        if (accepted[i] || !(match->profiles >> device.profile & 1))
            continue;
        if (match->gpus >> device.gpu & 1)
            return INPUT_FAIL(error, selection->at,
                              "the request's selectors or the devices' taints leave it different "
                              "profiles on different GPUs, or only some starts of a profile; "
                              "migsim needs the same profiles on all the GPUs that it may use");
        all_gpus_alike = false;
    }
    if (all_gpus_alike)
        match->gpus = UINT64_MAX;
    return true;
}

bool gpu_claims_match_set(struct loader *loader, const struct selection *selection,
                          const struct device_set *set, struct set_match *out, GError **error)
{
    g_autofree bool *accepted = g_new0(bool, set->slices.device_count + 1);
    uint32_t count = 0;
    bool any_tainted = false;

    *out = (struct set_match){.match.slices = &set->slices};
    for (size_t i = 0; i < set->slices.device_count; i++) {
        struct mig_published_device device = set->slices.devices[i];
        struct verdict verdict = {0};

        if (is_candidate(selection, set, device.profile) &&
            !selection_judge(loader, selection, set->descriptions[i], &verdict, error))
            return false;
        any_tainted |= verdict.selected && verdict.tainted;
        if (!verdict.selected || verdict.tainted)
            continue;
        if (!resolve_part(loader, selection, device.profile, &verdict, error))
            return false;
        if (count++ && memcmp(out->use.consumes, verdict.consumes, sizeof verdict.consumes) != 0)
            return INPUT_FAIL(error, selection->at,
                              "the request takes different parts of different devices of one node; "
                              "add a selector that accepts only those of one kind");
        memcpy(out->use.consumes, verdict.consumes, sizeof verdict.consumes);
        accepted[i] = true;
        out->match.profiles |= UINT32_C(1) << device.profile;
        out->match.gpus |= UINT64_C(1) << device.gpu;
    }
    out->use.count = selection->takes_all ? count : selection->count;
    out->has_enough = count >= selection->count && !(selection->takes_all && any_tainted);
    if (selection->takes_all && !out->has_enough)
        out->match.profiles = 0;
    return selection->is_admin || check_masks(selection, set, accepted, &out->match, error);
}

/* Can `later` be met only where `first` can? */
static bool is_needless(const struct set_match *first, const struct set_match *later)
{
    for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
        if (is_part(&later->use) && later->use.consumes[i] < first->use.consumes[i])
            return false;
    return !(later->match.profiles & ~first->match.profiles) &&
           !(later->match.gpus & ~first->match.gpus) && later->use.count >= first->use.count;
}

static bool can_join(const struct set_match *first, const struct set_match *later)
{
    return first->use.count == 1 && later->use.count == 1 && !is_part(&first->use) &&
           !is_part(&later->use) && first->match.gpus == later->match.gpus;
}

/* Append a set's match. If several choices could be met there, it is their union, and each of them
 * follows in its order; see policies/kube/dra.h. */
static bool add_set(struct loader *loader, const struct selection *choices, size_t count,
                    const struct device_set *set, GArray *found, GError **error)
{
    guint first = found->len;

    for (size_t i = 0; i < count; i++) {
        struct set_match own;

        if (!gpu_claims_match_set(loader, &choices[i], set, &own, error))
            return false;
        if (count > 1 && !own.has_enough)
            continue;
        if (found->len == first) {
            g_array_append_val(found, own);
            continue;
        }

        struct set_match *all = &g_array_index(found, struct set_match, first);
        struct set_match best = *all;

        if (is_needless(all, &own))
            continue;
        if (!can_join(all, &own))
            return loader_refuse_unless_ignored(
                loader, choices[i].at, "firstAvailable",
                "one node could meet several choices of firstAvailable; migsim follows those only "
                "if each is one whole device, on any of the same GPUs",
                "a node offers such a request no more than the choices that migsim can follow",
                error);
        all->match.profiles |= own.match.profiles;
        if (found->len == first + 1)
            g_array_append_val(found, best);
        g_array_append_val(found, own);
    }
    if (found->len == first)
        g_array_append_vals(found, &(struct set_match){.match.slices = &set->slices}, 1);
    return true;
}

bool gpu_claims_match(struct loader *loader, const struct selection *choices, size_t count,
                      struct mig_want *want, GError **error)
{
    const GPtrArray *sets = device_sets_all(loader);
    const struct mig_want_details *old = want->details;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct set_match));

    for (guint i = 0; i < sets->len; i++)
        if (!add_set(loader, choices, count, sets->pdata[i], found, error))
            return false;

    struct mig_claim_match *matches =
        ARENA_NEW(loader->arena, struct mig_claim_match, found->len + 1);
    struct mig_claim_use *uses = ARENA_NEW(loader->arena, struct mig_claim_use, found->len + 1);
    struct mig_want_details details = old ? *old : (struct mig_want_details){0};
    uint32_t least_count = UINT32_MAX;
    uint32_t most_count = 0;
    uint32_t least_part = UINT32_MAX;

    for (guint i = 0; i < found->len; i++) {
        const struct set_match *own = &g_array_index(found, struct set_match, i);

        matches[i] = own->match;
        if (!own->match.profiles)
            continue;
        uses[i] = own->use;
        least_count = MIN(least_count, own->use.count);
        most_count = MAX(most_count, own->use.count);
        if (is_part(&own->use))
            least_part = MIN(least_part, own->use.consumes[0]);
    }
    want->matches = matches;
    want->match_count = found->len;
    want->count = most_count ? least_count : choices->count;
    if (least_part != UINT32_MAX)
        want->share = MAX(1, least_part / (MIG_FULL_CAPACITY / MIG_FULL_SHARE));
    if (old || want->share || most_count > want->count) {
        details.uses = uses;
        want->details = arena_copy(loader->arena, &details, sizeof details);
    }
    return true;
}
