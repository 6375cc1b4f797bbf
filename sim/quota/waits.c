#include "sim/quota/waits.h"

#include "sim/kueue/shortfall.h"
#include "sim/quota/admission.h"
#include "sim/quota/resource_quota.h"
#include "sim/quota/workload_private.h"

#define LOOPS_NAMED 5

static void append_flavors(const struct engine *engine, const struct pod_record *pod, GString *text)
{
    const struct quota_holding *holdings = NULL;
    size_t count = quota_holdings(engine, pod, &holdings);

    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (holdings[first].flavor != holdings[i].flavor)
            first++;
        if (first == i)
            g_string_append_printf(
                text, "%s%s", i ? " and " : ", flavor ",
                SHOWN(flavor_at(stage_of(engine)->quotas, holdings[i].flavor)->name));
    }
}

void quota_describe_admission(const struct engine *engine, const struct pod_record *pod,
                              GString *text)
{
    const struct stage *stage = stage_of(engine);
    const char *name = workload_queue(stage, stage->members[pod->number].workload)->name;

    g_string_append_printf(text, "%s %s", stage->quotas->is_short_form ? "team" : "ClusterQueue",
                           SHOWN(name));
    if (!stage->quotas->is_short_form)
        append_flavors(engine, pod, text);
}

static const char *why_barred(const struct stage *stage, const struct workload *workload)
{
    const char *reason = NULL;

    for (uint32_t i = 0; !reason && i < workload->member_count; i++)
        reason =
            quota_of_shape(stage->quotas, pod_at(stage->engine->pods, workload->members[i])->shape)
                ->barred;
    return reason ? reason : "it has no ClusterQueue";
}

static bool describe_kueue_wait(const struct stage *stage, const struct pod_record *pod,
                                GString *text)
{
    const struct workload *workload = stage->members[pod->number].workload;
    const char *not_ready = "its pods were not all ready in time (waitForPodsReady)";

    switch (workload->state) {
    case WORKLOAD_BARRED:
        g_string_append(text, why_barred(stage, workload));
        return true;
    case WORKLOAD_WAITING:
        if (stage_is_blocked(stage))
            g_string_append(text, "Kueue admits nothing until the pods of all admitted workloads "
                                  "are ready (blockAdmission)");
        else
            kueue_describe_wait(stage->kueue, workload->handle, text);
        return true;
    case WORKLOAD_EVICTED:
        g_string_append_printf(text, "its workload backs off, since %s", not_ready);
        return true;
    case WORKLOAD_DEACTIVATED:
        g_string_append_printf(text, "its workload is deactivated, since %s, %s over", not_ready,
                               COUNTED(workload->readiness.retries, "time"));
        return true;
    case WORKLOAD_STUCK:
        g_string_append_printf(
            text, "its workload is admitted and evicted again and again, since %s", not_ready);
        return true;
    case WORKLOAD_ADMITTED:
        if (pod->cause != CAUSE_CONSTRAINTS)
            return false;
        quota_describe_admission(stage->engine, pod, g_string_append(text, "it is admitted by "));
        g_string_append(text, ", but no node with those labels could take it even when empty");
        return true;
    default:
        return false;
    }
}

bool quota_describe_wait(const struct engine *engine, const struct pod_record *pod, GString *text)
{
    const struct stage *stage = stage_of(engine);

    if (pod->phase != PHASE_SUBMITTED || pod->cause == CAUSE_GATED)
        return false;
    return resource_quota_describe_wait(engine, pod, text) ||
           (stage && stage->members[pod->number].workload && describe_kueue_wait(stage, pod, text));
}

static char *first_wait(const struct engine *engine)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) reason = g_string_new(NULL);

    for (uint32_t i = 0; i < engine->arrived; i++)
        if (engine->records[i] && quota_describe_wait(engine, engine->records[i], reason))
            return g_strdup_printf("\"%s\": %s", SHOWN(pod_name(pod_at(engine->pods, i), name)),
                                   reason->str);
    return NULL;
}

static char *list_loops(const struct stage *stage)
{
    const GArray *loops = kueue_loops(stage->kueue);
    GString *text = loops->len ? g_string_new(NULL) : NULL;

    for (guint i = 0; i < MIN(loops->len, LOOPS_NAMED); i++) {
        const struct preemption_loop *loop = &g_array_index(loops, struct preemption_loop, i);

        g_string_append(text, i ? "; " : "");
        for (uint32_t at = 0; at < loop->queue_count; at++)
            g_string_append_printf(text, "%s\"%s\"",
                                   at == 0                      ? ""
                                   : at + 1 < loop->queue_count ? ", "
                                                                : " and ",
                                   SHOWN(quota_node_at(stage->quotas, loop->queues[at])->name));
        g_string_append_printf(text, " (%s, first at %s)", COUNTED(loop->times, "time"),
                               phrase_time((double)loop->first_ms / 1000).text);
    }
    if (loops->len > LOOPS_NAMED)
        g_string_append_printf(text, "; and %s", COUNTED(loops->len - LOOPS_NAMED, "more set"));
    return text ? g_string_free(text, false) : NULL;
}

void quota_conclude(const struct engine *engine, struct run_result *result)
{
    if (engine->scenario->loader->quotas && engine->scenario->until_ms == NO_END)
        result->quota_example = first_wait(engine);
    if (stage_of(engine))
        result->preemption_loops = list_loops(stage_of(engine));
}
