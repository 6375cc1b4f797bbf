#include "sim/status/shortage.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "sim/compiled/request_text.h"
#include "sim/status/barriers.h"
#include "sim/status/capacity.h"
#include "traces/model/node.h"

#define NODES_NAMED 3
#define VERDICTS_OF_AMOUNTS (MIG_UNFIT_POD_LIMIT - MIG_UNFIT_COUNTER + 1)

struct node_amount {
    uint32_t node;
    int64_t amount;
};

/* How much the nodes that a pod may use have free for one of its wants, as in mig_want_amount(). */
struct want_survey {
    int64_t free;
    uint32_t offering;
    uint32_t having;
    struct node_amount most[NODES_NAMED];
};

/* The nodes that have the pod's devices, but lack one other thing; and the one with most of it. */
struct lack {
    uint32_t nodes;
    struct node_amount most;
};

struct survey {
    const struct status *status;
    const struct mig_pod *pod;
    const struct mig_request_spec *spec;
    bool skips_allowed; /* What they have free is known already. */
    GArray *allowed;    /* These three are of nodes. */
    GArray *barred;     /* Those that have such devices at all. */
    GArray *barred_with_room;
    uint32_t misshapen; /* A node with enough free slices at no legal start. */
    struct want_survey wants[MIG_MAX_WANTS];
    struct lack lacks[VERDICTS_OF_AMOUNTS];
};

static const char *name_of(const struct survey *survey, uint32_t node)
{
    return mig_node_spec(survey->status->cluster, node)->name;
}

static void note_free(struct want_survey *want, struct node_amount own)
{
    want->offering++;
    want->having += own.amount > 0;
    want->free += own.amount;
    for (size_t i = 0; i < NODES_NAMED; i++) {
        struct node_amount other = want->most[i];

        if (own.amount > other.amount) {
            want->most[i] = own;
            own = other;
        }
    }
}

static void note_lack(struct survey *survey, uint32_t node, enum mig_fit verdict)
{
    const struct mig_node_status *status = mig_node_status(survey->status->cluster, node);
    struct lack *lack = &survey->lacks[verdict - MIG_UNFIT_COUNTER];
    int64_t amount = verdict == MIG_UNFIT_CPU      ? status->cpu_free_milli
                     : verdict == MIG_UNFIT_MEMORY ? status->memory_free_bytes
                                                   : 0;

    if (!lack->nodes++ || amount > lack->most.amount)
        lack->most = (struct node_amount){node, amount};
}

static bool offers(const struct mig_cluster *cluster, uint32_t node,
                   const struct mig_request *request, unsigned want)
{
    const struct mig_node_status *status = mig_node_status(cluster, node);

    return status->gpu_count && node_has_profiles(mig_node_spec(cluster, node),
                                                  mig_want_profiles(request, status->type, want));
}

static void survey_allowed(struct survey *survey, uint32_t node)
{
    const struct mig_cluster *cluster = survey->status->cluster;
    const struct mig_node_status *status = mig_node_status(cluster, node);
    enum mig_fit verdict = mig_cluster_check(cluster, survey->pod, node);
    struct mig_supply supply;

    g_array_append_val(survey->allowed, node);
    if (verdict >= MIG_UNFIT_COUNTER && verdict <= MIG_UNFIT_POD_LIMIT)
        note_lack(survey, node, verdict);
    if (!status->gpu_count || !survey->spec->want_count)
        return;
    mig_node_supply(cluster, survey->pod->request, node, &supply);
    if (supply.pods_by_size > supply.pods && survey->misshapen == MIG_NO_NODE)
        survey->misshapen = node;
    for (unsigned want = 0; want < survey->spec->want_count; want++)
        if (offers(cluster, node, survey->pod->request, want))
            note_free(&survey->wants[want],
                      (struct node_amount){
                          node, MIN(supply.wants[want].by_memory, supply.wants[want].by_compute)});
}

static void survey_nodes(struct survey *survey)
{
    const struct mig_cluster *cluster = survey->status->cluster;
    const struct mig_pod *pod = survey->pod;
    struct mig_pod unbarred = *pod;

    unbarred.request =
        mig_request_base(compiled_unconstrained(survey->status->compiled, pod->request));
    unbarred.bound = false;
    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        if (mig_request_permits(pod->request, node) && (!pod->bound || pod->node == node) &&
            mig_check_peers(cluster, pod->request, node) == MIG_FITS) {
            if (!survey->skips_allowed)
                survey_allowed(survey, node);
            continue;
        }
        if (mig_cluster_check(cluster, &unbarred, node) == MIG_FITS)
            g_array_append_val(survey->barred_with_room, node);
        if (!survey->spec->want_count || offers(cluster, node, unbarred.request, 0))
            g_array_append_val(survey->barred, node);
    }
}

/* The first that no node, or not all of them together, can serve. */
static unsigned scarcest_want(const struct survey *survey, uint32_t together)
{
    for (unsigned want = 0; want < survey->spec->want_count; want++) {
        int64_t wanted = mig_want_amount(&survey->spec->wants[want]);

        if (survey->wants[want].most->amount < wanted ||
            survey->wants[want].free < (wide_t)wanted * together)
            return want;
    }
    return 0;
}

static struct phrase phrase_devices(int64_t amount)
{
    return amount % MIG_GPU_UNITS ? phrase_printf("%.2f", (double)amount / MIG_GPU_UNITS)
                                  : phrase_count((guint64)(amount / MIG_GPU_UNITS), "");
}

static void append_free(GString *text, const struct survey *survey, unsigned index,
                        enum cause cause)
{
    const struct want_survey *want = &survey->wants[index];
    const struct mig_want *wanted = &survey->spec->wants[index];
    const char *where = survey->barred->len ? " that it may use" : "";
    struct phrase what = phrase_printable(wanted->share ? "GPUs" : wanted->resource);

    if (!want->offering) {
        g_string_append_printf(text, ", which no node%s offers.", where);
        return;
    }
    if (!want->free) {
        g_string_append_printf(text, ", and no node%s has %s free.", where,
                               survey->spec->want_count > 1 ? what.text : "any");
        return;
    }
    g_string_append_printf(text, ". The nodes%s have %s%s %s free%s", where,
                           cause == CAUSE_FRAGMENTATION ? "" : "only ",
                           phrase_devices(want->free).text, what.text,
                           cause == CAUSE_FRAGMENTATION ? ", but split up" : "");
    for (size_t i = 0; i < MIN(want->having, NODES_NAMED); i++)
        g_string_append_printf(text, "%s %s on %s", i ? "," : ":",
                               phrase_devices(want->most[i].amount).text,
                               SHOWN(name_of(survey, want->most[i].node)));
    if (want->having > NODES_NAMED)
        g_string_append_printf(text, ", and the rest on %s",
                               COUNTED(want->having - NODES_NAMED, "more node"));
    g_string_append_c(text, '.');
}

static void append_other_profiles(GString *text, const struct survey *survey, const char *wanted)
{
    g_autoptr(GArray) rooms = g_array_new(false, false, sizeof(struct room));
    const char *lead = " What is free is cut as";

    for (guint i = 0; i < survey->allowed->len; i++) {
        uint32_t node = g_array_index(survey->allowed, uint32_t, i);
        const struct mig_node_spec *spec = mig_node_spec(survey->status->cluster, node);
        const struct mig_node_status *status = mig_node_status(survey->status->cluster, node);

        if (status->available && spec->model->profile_count &&
            !node_gpus_in_mode(spec, MIG_MODE_DYNAMIC) && spec->claims_only == !strchr(wanted, '/'))
            capacity_add_room(survey->status, node, rooms);
    }
    for (guint i = 0; i < rooms->len; i++) {
        const struct room *room = &g_array_index(rooms, struct room, i);

        if (room->free && strcmp(room->resource, wanted) != 0) {
            g_string_append_printf(text, "%s %s %s", lead, COUNTED((guint64)room->free, ""),
                                   SHOWN(room->resource));
            lead = ",";
        }
    }
    g_string_append(text, *lead == ',' ? "." : " What is free is cut as other profiles.");
}

static int64_t counter_left(const struct status *status, uint32_t node, const char *resource)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    const struct mig_counter *offered = node_find_counter(spec, resource);
    int64_t left = offered ? offered->amount : 0;

    for (uint32_t i = 0; i < status->nodes[node].resident_count; i++) {
        const struct mig_request_spec *held =
            mig_request_spec(status->nodes[node].residents[i].pod->request);

        for (size_t at = 0; at < held->counter_count; at++)
            left -=
                strcmp(held->counters[at].resource, resource) == 0 ? held->counters[at].amount : 0;
    }
    return left;
}

static const struct mig_counter *lacking_counter(const struct survey *survey, uint32_t node)
{
    const struct mig_counter *counter = survey->spec->counters;

    while (counter + 1 < survey->spec->counters + survey->spec->counter_count &&
           counter_left(survey->status, node, counter->resource) >= counter->amount)
        counter++;
    return counter;
}

static void append_lack(GString *text, const struct survey *survey, enum mig_fit verdict)
{
    const struct lack *lack = &survey->lacks[verdict - MIG_UNFIT_COUNTER];
    struct phrase node = phrase_printable(name_of(survey, lack->most.node));
    struct phrase others =
        phrase_printf("%s", lack->nodes > 1 ? COUNTED(lack->nodes - 1, "more node") : "");
    bool of_cpu = verdict == MIG_UNFIT_CPU;
    double unit = of_cpu ? 1000 : 1 << 30;

    if (verdict == MIG_UNFIT_POD_LIMIT) {
        g_string_append_printf(text, "no pod slot is left on %s%s%s", node.text,
                               *others.text ? " and " : "", others.text);
    } else if (verdict == MIG_UNFIT_COUNTER) {
        const struct mig_counter *counter = lacking_counter(survey, lack->most.node);
        int64_t left = MAX(counter_left(survey->status, lack->most.node, counter->resource), 0);
        bool in_bytes = g_str_equal(counter->resource, "ephemeral-storage") ||
                        g_str_has_prefix(counter->resource, "hugepages-");

        g_string_append_printf(text, "it needs %s %s, and %s has %s free%s",
                               in_bytes ? FORMATTED("%.6g GiB of", (double)counter->amount / unit)
                                        : COUNTED((guint64)counter->amount, ""),
                               SHOWN(counter->resource), node.text,
                               in_bytes ? FORMATTED("%.6g", (double)left / unit)
                                        : COUNTED((guint64)left, ""),
                               *others.text ? FORMATTED(" (too little on %s)", others.text) : "");
    } else {
        g_string_append_printf(
            text, "it needs %.6g %s, and %s has %.6g free%s",
            (double)(of_cpu ? survey->pod->cpu_milli : survey->pod->memory_bytes) / unit,
            of_cpu ? "CPU" : "GiB of memory", node.text, (double)lack->most.amount / unit,
            *others.text ? FORMATTED(" (no more on %s)", COUNTED(lack->nodes - 1, "other node"))
                         : "");
    }
}

static void append_lacks(GString *text, const struct survey *survey)
{
    const char *separator = survey->spec->want_count ? ", which is free. But " : ". But ";

    for (enum mig_fit verdict = MIG_UNFIT_COUNTER; verdict <= MIG_UNFIT_POD_LIMIT; verdict++) {
        if (survey->lacks[verdict - MIG_UNFIT_COUNTER].nodes) {
            append_lack(g_string_append(text, separator), survey, verdict);
            separator = "; ";
        }
    }
    g_string_append(
        text, *separator == ';'
                  ? "."
                  : ", but the nodes have the CPU, memory and pod slots for too few of them.");
}

static void append_need(GString *text, const struct survey *survey, uint32_t together,
                        enum cause cause)
{
    unsigned want = scarcest_want(survey, together);

    g_string_append(text, together > 1 ? FORMATTED("Each of %s needs ", COUNTED(together, "pod"))
                                       : "It needs ");
    append_wants(text, survey->spec);
    if (!survey->spec->want_count)
        g_string_append(text, "no GPU");
    if (!survey->allowed->len) {
        g_string_append(text, mig_node_count(survey->status->cluster)
                                  ? ", and may use no node."
                                  : ", and the cluster has no node.");
    } else if (cause == CAUSE_CPU_MEMORY || !survey->spec->want_count) {
        append_lacks(text, survey);
    } else if (cause == CAUSE_GEOMETRY && survey->misshapen != MIG_NO_NODE) {
        g_string_append_printf(
            text, ". A GPU of %s has enough free slices, but not where such an instance may start.",
            SHOWN(name_of(survey, survey->misshapen)));
    } else {
        append_free(text, survey, want, cause);
        if (cause == CAUSE_LAYOUT)
            append_other_profiles(text, survey, survey->spec->wants[want].resource);
    }
}

/* What the nodes lack, if that is neither CPU nor memory; or NULL. */
static const char *other_lack(const struct survey *survey)
{
    const struct lack *lacks = survey->lacks;

    if (lacks[MIG_UNFIT_CPU - MIG_UNFIT_COUNTER].nodes ||
        lacks[MIG_UNFIT_MEMORY - MIG_UNFIT_COUNTER].nodes)
        return NULL;
    if (lacks->nodes)
        return lacking_counter(survey, lacks->most.node)->resource;
    return lacks[MIG_UNFIT_POD_LIMIT - MIG_UNFIT_COUNTER].nodes ? "pod slots" : NULL;
}

struct need {
    const char *text;
    bool is_offered; /* By some node that the pod may use. */
};

/* NULL where the need depends on the pod's CPU and memory too. */
static char *need_key(const struct mig_pod *pod, uint32_t together, enum cause cause)
{
    if (cause == CAUSE_CPU_MEMORY || !mig_request_spec(pod->request)->want_count || pod->bound)
        return NULL;
    return g_strdup_printf("%p %u %d", (const void *)pod->request, together, cause);
}

const char *shortage_describe(const struct status *status, GHashTable *needs,
                              const struct mig_pod *pod, uint32_t together, enum cause cause,
                              GString *text)
{
    g_autoptr(GArray) allowed = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) barred = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) with_room = g_array_new(false, false, sizeof(uint32_t));
    g_autofree char *key = need_key(pod, together, cause);
    struct need *need = key ? g_hash_table_lookup(needs, key) : NULL;
    struct survey survey = {
        status, pod,       mig_request_spec(pod->request), need != NULL, allowed,
        barred, with_room, .misshapen = MIG_NO_NODE};

    survey_nodes(&survey);
    if (!need) {
        g_autoptr(GString) own = g_string_new(NULL);

        append_need(own, &survey, together, cause);
        need = ARENA_MAKE(status->arena, struct need, arena_text(status->arena, own->str),
                          (survey.spec->want_count ? survey.wants->offering : allowed->len) > 0);
        if (key)
            g_hash_table_insert(needs, g_steal_pointer(&key), need);
    }
    g_string_append(text, need->text);
    if (with_room->len || (barred->len && !need->is_offered)) {
        g_string_append(text, !with_room->len ? " Of the nodes that could serve it, "
                                              : " There is room elsewhere, but ");
        barriers_describe(status->cluster, pod, with_room->len ? with_room : barred, text);
        g_string_append_c(text, '.');
    }
    if (cause == CAUSE_CONSTRAINTS && need->is_offered)
        return "no room where it may run";
    return cause == CAUSE_CPU_MEMORY ? other_lack(&survey) : NULL;
}
