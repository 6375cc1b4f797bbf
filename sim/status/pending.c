#include "sim/status/pending.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "sim/causes/line_waits.h"
#include "sim/status/shortage.h"
#include "traces/kube/dra/claims.h"
#include "traces/kube/recorded/snapshot.h"

struct judge {
    struct status *status;
    struct supplies *supplies;
    struct pending_group **of_shapes; /* Each without pods; made when first needed. */
    GHashTable *groups;
    GHashTable *needs;
    GArray *guessed_nodes;
    GArray *emptying_nodes; /* Those with a terminating pod. */
};

/* A message of the cluster's may be longer than SHOWN() allows. */
static void append_message(GString *text, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);

    for (const char *at = g_strstrip(valid); *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text,
                                g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    if (text->str[text->len - 1] != '.')
        g_string_append_c(text, '.');
}

/* Could the answer be another if the pods of some node held other parts of its GPUs? */
static bool rests_on_a_guess(const struct judge *judge, const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = judge->status->cluster;

    for (guint i = 0; mig_request_device_count(pod->request) && i < judge->guessed_nodes->len;
         i++) {
        uint32_t node = g_array_index(judge->guessed_nodes, uint32_t, i);
        struct mig_supply supply;

        mig_node_supply(cluster, pod->request, node, &supply);
        if (mig_request_permits(pod->request, node) &&
            mig_want_profiles(pod->request, mig_node_status(cluster, node)->type, 0) &&
            supply.free_units >= mig_request_units(cluster, pod->request))
            return true;
    }
    return false;
}

static void describe_fit(const struct judge *judge, const struct compiled_shape *shape,
                         struct pending_group *verdict, GString *text)
{
    const struct status *status = judge->status;
    struct mig_pod pod = shape->pod;
    uint32_t first = mig_cluster_next_fit(status->cluster, &pod, 0);
    uint32_t node = first;
    struct mig_decision decision;

    while (node != MIG_NO_NODE && status->nodes[node].holding == HOLDING_GUESSED)
        node = mig_cluster_next_fit(status->cluster, &pod, node + 1);
    verdict->is_certain |= node != MIG_NO_NODE && !shape->gang;
    pod.bound = true;
    pod.node = node == MIG_NO_NODE ? first : node;
    if (shape->gang) {
        g_string_append_printf(text, "The %s of its gang %s fit now.",
                               COUNTED(shape->gang->member_count, "pod"), SHOWN(shape->gang->name));
        return;
    }
    g_string_append_printf(text, "It %s now, for example on %s.",
                           verdict->is_certain ? "fits" : "may fit",
                           SHOWN(mig_node_spec(status->cluster, pod.node)->name));
    if (mig_scheduler_decide(compiled_plain_scheduler(status->compiled), &pod, &decision) ==
            MIG_OK &&
        mig_admission_refuses(status->cluster, &pod, &decision))
        g_string_append(text, " But that node would then fail it, since its device plugin gives no "
                              "container more than one replica (failRequestsGreaterThanOne).");
}

/* The part that does not fit by itself, or else the largest. */
static void describe_gang(const struct judge *judge, const struct gang *gang, enum cause cause,
                          GString *text)
{
    struct compiled *compiled = judge->status->compiled;
    const struct gang_part *part = gang->parts;

    for (uint32_t i = gang->part_count; gang->part_count > 1 && i-- > 0;)
        if (!gang_fits(compiled, &(struct gang){.member_count = gang->parts[i].count,
                                                .parts = &gang->parts[i],
                                                .part_count = 1}))
            part = &gang->parts[i];
    g_string_append_printf(text, "The %s of its gang %s must start together. ",
                           COUNTED(gang->member_count, "pod"), SHOWN(gang->name));
    shortage_describe(judge->status, judge->needs, &compiled->shapes[part->shape].pod, part->count,
                      cause, text);
}

static uint32_t count_terminating(const struct status_node *node)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < node->resident_count; i++)
        count += node->residents[i].is_terminating;
    return count;
}

static void append_room_to_come(const struct judge *judge, const struct mig_pod *pod, GString *text)
{
    const struct status *status = judge->status;
    struct mig_trial *trial = status->compiled->trial;

    for (guint i = 0; i < judge->emptying_nodes->len; i++) {
        uint32_t index = g_array_index(judge->emptying_nodes, uint32_t, i);
        const struct status_node *node = &status->nodes[index];
        size_t mark = mig_trial_begin(trial);

        if (node->is_overfull || node->holding == HOLDING_GUESSED ||
            !mig_request_permits(pod->request, index))
            continue;
        for (uint32_t at = 0; at < node->resident_count; at++)
            if (node->residents[at].is_terminating)
                require_memory(
                    mig_trial_lift(trial, node->residents[at].pod, &node->residents[at].held));

        bool fits = mig_cluster_check(status->cluster, pod, index) == MIG_FITS;

        mig_trial_roll_back(trial, mark);
        if (fits) {
            g_string_append_printf(
                text, " It would fit on %s once what is terminating there (%s) is gone.",
                SHOWN(mig_node_spec(status->cluster, index)->name),
                COUNTED(count_terminating(node), "pod"));
            return;
        }
    }
}

static void judge_room(const struct judge *judge, uint32_t number, struct pending_group *verdict,
                       GString *text)
{
    const struct compiled_shape *shape = &judge->status->compiled->shapes[number];

    verdict->cause = line_cause_afresh(judge->supplies, shape->line);
    verdict->is_certain = !rests_on_a_guess(judge, &shape->pod);
    verdict->lacks_room = verdict->cause != CAUSE_QUEUE;
    verdict->never_fits = verdict->lacks_room && !shape->can_run;
    if (verdict->cause == CAUSE_GEOMETRY && !verdict->is_certain)
        verdict->cause = CAUSE_FRAGMENTATION; /* This much holds wherever the instances are. */
    if (!verdict->lacks_room)
        describe_fit(judge, shape, verdict, text);
    else if (shape->gang)
        describe_gang(judge, shape->gang, verdict->cause, text);
    else
        verdict->detail =
            shortage_describe(judge->status, judge->needs, &shape->pod, 1, verdict->cause, text);
    if (verdict->lacks_room && !shape->gang)
        append_room_to_come(judge, &shape->pod, text);
    if (shape->gang && shape->gang->lacking)
        g_string_append_printf(text, " The gang waits for %s to be created.",
                               COUNTED(shape->gang->lacking, "more pod"));
    if (verdict->never_fits && verdict->cause != CAUSE_CONSTRAINTS &&
        mig_node_count(judge->status->cluster))
        g_string_append(text, " It would not fit even if the nodes were empty.");
    if (!verdict->is_certain)
        g_string_append(
            text, " This depends on which GPUs other pods hold, which the dump does not say.");
}

/* Pods that ask for the same are judged once. */
static const struct pending_group *verdict_on_room(struct judge *judge, uint32_t number)
{
    const struct compiled_shape *shapes = judge->status->compiled->shapes;
    const struct gang *gang = shapes[number].gang;
    uint32_t alike = gang ? number : shapes[number].first_alike;

    if (!judge->of_shapes[alike]) {
        g_autoptr(GString) text = g_string_new(NULL);
        struct pending_group *verdict = ARENA_NEW(judge->status->arena, struct pending_group, 1);

        judge_room(judge, number, verdict, text);
        verdict->reason = arena_text(judge->status->arena, text->str);
        judge->of_shapes[alike] = verdict;
    }
    return judge->of_shapes[alike];
}

static void describe_start(const struct compiled_shape *shape, GString *text)
{
    const struct shape *source = shape->source;

    if (shape->pod.node == MIG_NO_NODE)
        g_string_append_printf(text, "It is bound to %s, which is not among the nodes.",
                               SHOWN(source->node));
    else if (source->stall)
        append_message(g_string_append(text, "It is "), source->stall);
    else
        g_string_append(text, "It has its node, and its containers are starting.");
}

static bool lacks_claim(const struct mig_request_spec *spec)
{
    for (size_t i = 0; i < spec->want_count; i++)
        if (strcmp(spec->wants[i].resource, UNMET_CLAIM.resource) == 0)
            return true;
    return false;
}

/* A scheduling gate may have any name. */
static bool names_volume(const char *gate)
{
    g_autofree char *lower = g_ascii_strdown(gate, -1);

    return strstr(lower, "volume") && !g_str_has_prefix(gate, "SchedulingGated");
}

/* True if something other than room holds the pod. */
static bool judge_hold(const struct pod *pod, const struct compiled_shape *shape,
                       struct quota_verdict quota, struct pending_group *verdict, GString *text)
{
    const struct shape *source = shape->source;

    *verdict = (struct pending_group){.cause = CAUSE_GATED, .is_certain = true};
    if (source->admitted) {
        verdict->cause = CAUSE_STARTUP;
        describe_start(shape, text);
    } else if (source->rejection) {
        verdict->never_fits = true;
        append_message(g_string_append(text, "The API server would reject it: "),
                       source->rejection);
    } else if (pod_is_terminating(pod)) {
        g_string_append(text, "It is being deleted, so it will not be scheduled.");
    } else if (source->gate) {
        verdict->detail = names_volume(source->gate) ? "a volume" : NULL;
        append_message(g_string_append(text, "Free GPUs would not start it. The cluster says: "),
                       source->gate);
    } else if (quota.holds) {
        verdict->cause = CAUSE_QUOTA;
        append_message(text, quota.reason);
    } else if (lacks_claim(mig_request_spec(shape->pod.request))) {
        g_string_append(text, "It needs a ResourceClaim, or a template of one, that is not there.");
    } else if (shape->pod.bound && shape->pod.node == MIG_NO_NODE) {
        verdict->cause = CAUSE_CONSTRAINTS;
        verdict->never_fits = true;
        g_string_append_printf(text, "It names the node %s, which does not exist.",
                               SHOWN(source->node));
    }
    return text->len > 0;
}

/* What the cluster itself says adds to the answer, above all where the pod seems to fit. */
static void append_note(const struct status *status, const struct pod *pod,
                        const struct shape *source, bool fits, GString *text)
{
    struct pod_note note =
        snapshot_pod_note(status->scenario->loader, shape_namespace(source), pod->name);

    if (note.nominated_node)
        g_string_append_printf(text, " The scheduler has nominated %s for it.",
                               SHOWN(note.nominated_node));
    if (fits && source->scheduler)
        g_string_append_printf(text, " It waits for the scheduler %s.", SHOWN(source->scheduler));
    if (fits && note.verdict)
        append_message(g_string_append(text, " At its last try, the scheduler said: "),
                       note.verdict);
}

static struct pending_group *group_of(struct judge *judge, const GArray *pods,
                                      const struct pod *pod)
{
    struct status *status = judge->status;
    const struct compiled_shape *shape = &status->compiled->shapes[pod->shape];
    g_autoptr(GString) text = g_string_new(NULL);
    struct quota_verdict quota = status->quota_verdicts
                                     ? status->quota_verdicts[pod - pod_at(pods, 0)]
                                     : (struct quota_verdict){0};
    struct pending_group verdict;

    if (!judge_hold(pod, shape, quota, &verdict, text)) {
        verdict = *verdict_on_room(
            judge, shape->follows ? pod_at(pods, *shape->follows->members)->shape : pod->shape);
        if (shape->follows && !verdict.lacks_room)
            verdict = *verdict_on_room(judge, pod->shape);
        g_string_append(text, verdict.reason);
        if (quota.reason)
            append_message(g_string_append_c(text, ' '), quota.reason);
        if (!pod->arrival_ms)
            append_note(status, pod, shape->source, !verdict.lacks_room, text);
    }
    verdict.is_trial = pod->arrival_ms > 0;

    g_autofree char *key = g_strdup_printf("%d %d %d %s", verdict.cause, verdict.is_trial,
                                           verdict.never_fits, text->str);
    struct pending_group *group = g_hash_table_lookup(judge->groups, key);

    if (!group) {
        verdict.reason = arena_text(status->arena, text->str);
        verdict.pods = arena_pointers(status->arena);
        group = arena_copy(status->arena, &verdict, sizeof verdict);
        g_hash_table_insert(judge->groups, g_steal_pointer(&key), group);
        g_ptr_array_add(status->groups, group);
    }
    return group;
}

/* A Job that has no pods is listed only if a quota is why. */
static bool is_pending(const struct status *status, const struct shape *source, guint pod)
{
    if (source->recorded_workload && source->recorded_workload->is_of_no_queue)
        return source->rejection || (status->quota_verdicts && status->quota_verdicts[pod].holds);
    return !source->admitted || source->life.is_starting;
}

void pending_judge(struct status *status, const GArray *pods)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GString) name = g_string_new(NULL);
    uint32_t node_count = mig_node_count(status->cluster);
    struct judge judge = {status,
                          supplies_create(status->compiled, arena),
                          ARENA_NEW(arena, struct pending_group *, status->compiled->shape_count),
                          arena_table(arena, g_free),
                          arena_table(arena, g_free),
                          arena_array(arena, sizeof(uint32_t)),
                          arena_array(arena, sizeof(uint32_t))};

    for (uint32_t node = 0; node < node_count; node++) {
        if (status->nodes[node].holding == HOLDING_GUESSED)
            g_array_append_val(judge.guessed_nodes, node);
        if (count_terminating(&status->nodes[node]))
            g_array_append_val(judge.emptying_nodes, node);
    }
    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pod_at(pods, i);
        const struct compiled_shape *shape = &status->compiled->shapes[pod->shape];

        if (!is_pending(status, shape->source, i))
            continue;

        struct pending_pod pending = {arena_printf(status->arena, "%s/%s",
                                                   shape_namespace(shape->source),
                                                   pod_name(pod, name)),
                                      shape, .group = group_of(&judge, pods, pod)};

        g_array_append_val(status->pending, pending);
    }
    for (guint i = 0; i < status->pending->len; i++) {
        struct pending_pod *pending = &g_array_index(status->pending, struct pending_pod, i);

        g_ptr_array_add(pending->group->pods, pending);
    }
}
