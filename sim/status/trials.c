#include "sim/status/trials.h"

struct trial {
    struct compiled *compiled;
    const GArray *pods;
    uint32_t next_node; /* Those before it have no room for the pods that are being placed. */
};

static bool place_on(struct compiled *compiled, struct mig_pod pod, uint32_t node)
{
    struct mig_decision decision;

    pod.bound = true;
    pod.node = node;
    return mig_scheduler_decide(compiled_plain_scheduler(compiled), &pod, &decision) == MIG_OK &&
           !mig_admission_refuses(compiled->cluster, &pod, &decision) &&
           require_memory(mig_trial_place(compiled->trial, NULL, &pod, &decision)) == MIG_OK;
}

static bool place_alone(struct trial *trial, const struct compiled_shape *shape)
{
    const struct mig_pod *pod = &shape->pod;
    uint32_t *node = &trial->next_node;

    /* Followers may differ, and a new peer may open an earlier node. */
    if (shape->follows || mig_request_seeks_peers(pod->request))
        *node = 0;
    while (*node != MIG_NO_NODE &&
           (*node = mig_cluster_next_fit(trial->compiled->cluster, pod, *node)) != MIG_NO_NODE) {
        if (place_on(trial->compiled, *pod, *node))
            return true;
        ++*node;
    }
    return false;
}

static bool place_gang(const struct trial *trial, const struct gang *gang)
{
    struct compiled *compiled = trial->compiled;
    g_autofree struct member_place *places = g_new(struct member_place, gang->member_count);
    size_t mark = mig_trial_begin(compiled->trial);

    for (uint32_t i = 0; i < gang->member_count; i++)
        places[i] =
            member_place_of(&compiled->shapes[pod_at(trial->pods, gang->members[i])->shape], 0);

    bool fits = !gang->lacking && gang_find_nodes(compiled, places, gang->member_count);

    for (uint32_t i = 0; fits && i < gang->member_count; i++)
        fits = !compiled->shapes[pod_at(trial->pods, gang->members[i])->shape].source->gate &&
               place_on(compiled, places[i].pod, places[i].node);
    (fits ? mig_trial_keep : mig_trial_roll_back)(compiled->trial, mark);
    return fits;
}

static const struct compiled_shape *shape_at(const struct trial *trial, const guint *number)
{
    return &trial->compiled->shapes[pod_at(trial->pods, *number)->shape];
}

static const struct gang *gang_of(const struct compiled_shape *shape)
{
    return shape->gang ? shape->gang : shape->follows;
}

/* Equal for the pods of one part of a manifest: a gang with its followers, or alike pods. */
static int64_t part_of(const struct compiled_shape *shape)
{
    if (gang_of(shape))
        return -1 - (int64_t)gang_of(shape)->number;
    return 2 * (int64_t)shape->first_alike + (shape->source->gate != NULL);
}

/* Gangs first, each before its followers, and then the largest pods. */
static int by_part(const void *a, const void *b, void *trial)
{
    const struct compiled_shape *first = shape_at(trial, a);
    const struct compiled_shape *second = shape_at(trial, b);

    if (part_of(first) == part_of(second))
        return THREE_WAY(!first->gang, !second->gang);
    if (!gang_of(first) && !gang_of(second) && first->units != second->units)
        return THREE_WAY(second->units, first->units);
    return THREE_WAY(part_of(first), part_of(second));
}

/* Do as many such pods fit wherever the first ones go? */
static bool fills_in_any_order(const struct mig_request *request)
{
    const struct mig_peer_spec *peers = mig_request_peers(request);
    size_t rules = 0;

    for (size_t i = 0; peers && i < peers->term_count; i++)
        rules += peers->terms[i].weight ? 0 : peers->terms[i].anti ? 1 : 2;
    for (size_t i = 0; peers && i < peers->constraint_count; i++)
        rules += !peers->constraints[i].schedule_anyway;
    return rules < 2;
}

/* How many of these pods find room, one after the other. The cluster is left as it was. */
static uint32_t count_placed(struct trial *trial, const guint *numbers, uint32_t count)
{
    size_t mark = mig_trial_begin(trial->compiled->trial);
    bool gang_is_placed = false;
    uint32_t placed = 0;

    for (const guint *number = numbers; number < numbers + count; number++) {
        const struct compiled_shape *shape = shape_at(trial, number);
        bool begins_part =
            number == numbers || part_of(shape) != part_of(shape_at(trial, number - 1));

        if (begins_part) {
            trial->next_node = 0;
            gang_is_placed = shape->gang && place_gang(trial, shape->gang);
        }
        if (shape->gang)
            placed += gang_is_placed;
        else if (!shape->source->rejection && !shape->source->gate &&
                 (!shape->follows || gang_is_placed))
            placed += place_alone(trial, shape);
    }
    mig_trial_roll_back(trial->compiled->trial, mark);
    return placed;
}

/* No arrangement gives a part more room than it has alone, unless the others are its peers. */
static uint32_t most_of_part(struct trial *trial, const guint *numbers, uint32_t count, bool is_all)
{
    const struct compiled_shape *shape = shape_at(trial, numbers);
    uint32_t alone = count_placed(trial, numbers, count);

    if (!is_all && mig_request_seeks_peers(shape->pod.request))
        return count;
    return alone && (gang_of(shape) || !fills_in_any_order(shape->pod.request)) ? count : alone;
}

static struct fit_answer try_together(struct status *status, const GArray *pods, GArray *list)
{
    struct trial trial = {status->compiled, pods, 0};
    struct fit_answer answer = {.pods = list->len};
    const guint *numbers = (const void *)list->data;

    if (!list->len)
        return answer;
    g_array_sort_with_data(list, by_part, &trial);
    answer.fit_together = count_placed(&trial, numbers, list->len);
    for (uint32_t first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && part_of(shape_at(&trial, &numbers[end])) ==
                                      part_of(shape_at(&trial, &numbers[first])))
            end++;
        answer.at_most +=
            most_of_part(&trial, &numbers[first], end - first, end - first == list->len);
    }
    answer.at_most = answer.fit_together ? MAX(answer.at_most, answer.fit_together) : 0;
    return answer;
}

static bool is_held(const struct status *status, guint pod)
{
    return status->quota_verdicts && status->quota_verdicts[pod].holds;
}

/* A gang starts only if the quotas let all of it. */
static bool passes_quotas(const struct status *status, const GArray *pods, guint pod,
                          GHashTable *judged_gangs)
{
    const struct gang *gang = status->compiled->shapes[pod_at(pods, pod)->shape].gang;

    if (!gang || !status->quota_verdicts)
        return !is_held(status, pod);
    if (!g_hash_table_contains(judged_gangs, gang)) {
        bool passes = true;

        for (uint32_t i = 0; i < gang->member_count; i++)
            passes &= !is_held(status, gang->members[i]);
        g_hash_table_insert(judged_gangs, (gpointer)gang, GINT_TO_POINTER(passes));
    }
    return g_hash_table_lookup(judged_gangs, gang) != NULL;
}

void trials_answer(struct status *status, const GArray *pods, char *const *paths)
{
    for (int64_t file = 0; paths && paths[file]; file++) {
        g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(guint));
        g_autoptr(GHashTable) judged_gangs = g_hash_table_new(NULL, NULL);
        uint32_t held = 0;

        for (guint i = 0; i < pods->len; i++) {
            if (pod_at(pods, i)->arrival_ms != file + 1)
                continue;
            if (passes_quotas(status, pods, i, judged_gangs))
                g_array_append_val(numbers, i);
            else
                held++;
        }

        struct fit_answer answer = try_together(status, pods, numbers);

        answer.pods += held;
        answer.is_exact = answer.at_most == answer.fit_together;
        answer.path = arena_text(status->arena, paths[file]);
        g_array_append_val(status->fits, answer);
    }
}
