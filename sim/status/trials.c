#include "sim/status/trials.h"

struct trial {
    struct compiled *compiled;
    const GArray *pods;
    uint32_t *next_node; /* By shape: the nodes before it have no room. */
    bool *is_placed;     /* By gang. */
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

static bool place_alone(const struct trial *trial, uint32_t shape)
{
    const struct mig_pod *pod = &trial->compiled->shapes[shape].pod;
    uint32_t *node = &trial->next_node[shape];

    if (mig_request_seeks_peers(pod->request)) /* A new peer may open an earlier node. */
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
        fits = place_on(compiled, places[i].pod, places[i].node);
    (fits ? mig_trial_keep : mig_trial_roll_back)(compiled->trial, mark);
    return trial->is_placed[gang->number] = fits;
}

/* Gangs first, since their followers wait for them. */
static int largest_first(const void *a, const void *b, void *data)
{
    const struct trial *trial = data;
    const struct compiled_shape *first =
        &trial->compiled->shapes[pod_at(trial->pods, *(const guint *)a)->shape];
    const struct compiled_shape *second =
        &trial->compiled->shapes[pod_at(trial->pods, *(const guint *)b)->shape];

    if (!first->gang != !second->gang)
        return first->gang ? -1 : 1;
    return first->units != second->units ? THREE_WAY(second->units, first->units)
                                         : THREE_WAY(second->pod.cpu_milli, first->pod.cpu_milli);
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

static struct fit_answer try_together(struct status *status, const GArray *pods, GArray *numbers)
{
    struct compiled *compiled = status->compiled;
    g_autofree uint32_t *next_node = g_new0(uint32_t, compiled->shape_count + 1);
    g_autofree bool *is_placed = g_new0(bool, compiled->gangs->len + 1);
    struct trial trial = {compiled, pods, next_node, is_placed};
    struct fit_answer answer = {.pods = numbers->len};
    size_t mark = mig_trial_begin(compiled->trial);
    const struct compiled_shape *previous = NULL;
    bool are_alike = true;
    g_autofree bool *is_hopeless = g_new0(bool, compiled->shape_count + 1);
    uint32_t hopeless = 0;

    for (guint i = 0; i < numbers->len; i++) {
        const struct compiled_shape *shape =
            &compiled->shapes[pod_at(pods, g_array_index(numbers, guint, i))->shape];

        if (shape != previous && !shape->gang && !mig_request_seeks_peers(shape->pod.request))
            is_hopeless[shape->first_alike] =
                mig_cluster_next_fit(compiled->cluster, &shape->pod, 0) == MIG_NO_NODE;
        hopeless +=
            is_hopeless[shape->first_alike] || shape->source->rejection || shape->source->gate;
        previous = shape;
    }
    previous = NULL;
    g_array_sort_with_data(numbers, largest_first, &trial);
    for (guint i = 0; i < numbers->len; i++) {
        guint number = g_array_index(numbers, guint, i);
        uint32_t own = pod_at(pods, number)->shape;
        const struct compiled_shape *shape = &compiled->shapes[own];

        if (shape->source->rejection || shape->source->gate || is_hopeless[shape->first_alike])
            continue;
        are_alike &= (!previous || previous->first_alike == shape->first_alike) &&
                     fills_in_any_order(shape->pod.request);
        previous = shape;
        if (!shape->gang)
            answer.fit_together +=
                (!shape->follows || is_placed[shape->follows->number]) && place_alone(&trial, own);
        else if (number == *shape->gang->members && place_gang(&trial, shape->gang))
            answer.fit_together += shape->gang->member_count;
    }
    mig_trial_roll_back(compiled->trial, mark);
    answer.is_exact = are_alike || answer.fit_together + hopeless == answer.pods;
    return answer;
}

void trials_answer(struct status *status, const GArray *pods, char *const *paths)
{
    for (int64_t file = 0; paths && paths[file]; file++) {
        g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(guint));

        for (guint i = 0; i < pods->len; i++)
            if (pod_at(pods, i)->arrival_ms == file + 1)
                g_array_append_val(numbers, i);

        struct fit_answer answer = try_together(status, pods, numbers);

        answer.path = arena_text(status->arena, paths[file]);
        g_array_append_val(status->fits, answer);
    }
}
