#include "sim/engine/binding.h"

#include "sim/engine/lives.h"

#define PODS_PER_PROGRESS_STEP 4096

static void fail(struct engine *engine, uint32_t pod, const char *lead, enum mig_status status)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) time = g_string_new(NULL);

    append_seconds(time, engine->now_ms);
    if (!engine->error)
        g_set_error(&engine->error, SIM_ERROR, 0, "policy %s, pod \"%s\" at %s s: %s: %s",
                    engine->result->policy,
                    SHOWN(pod_name(pod_at(engine->outcomes->pods, pod), name)), time->str, lead,
                    mig_status_text(status));
}

static enum mig_status commit(struct engine *engine, uint32_t pod, const struct mig_pod *wanted,
                              const struct mig_decision *decision)
{
    const struct mig_node_status *node = mig_node_status(engine->cluster, decision->node);
    int64_t before = node->held_units;
    enum mig_status status = mig_cluster_commit(engine->cluster, wanted, decision);

    category_hold(engine->shapes[shape_now(engine, pod)].category, node->held_units - before,
                  engine->now_ms);
    return status;
}

bool binding_reserve(struct engine *engine, uint32_t pod, const struct mig_pod *wanted,
                     struct mig_decision *decision)
{
    /* A pod of the starting state keeps the devices that it really has, if it can. */
    const struct mig_decision *held =
        wanted->bound ? engine->shapes[shape_now(engine, pod)].source->held : NULL;
    enum mig_status status = held ? commit(engine, pod, wanted, held) : MIG_NO_PLACE;

    if (status == MIG_OK)
        *decision = *held;
    else if ((status = mig_scheduler_decide(engine->scheduler, wanted, decision)) == MIG_OK)
        status = commit(engine, pod, wanted, decision);
    if (status == MIG_OK) {
        mig_scheduler_observe(engine->scheduler, MIG_POD_PLACED, wanted, decision);
    } else if (status == MIG_NO_PLACE) {
        int64_t retry_ms = MIN(mig_scheduler_retry_ms(engine->scheduler), TIME_LIMIT_MS);

        if (retry_ms)
            engine->retry_ms = MIN(engine->retry_ms, engine->now_ms + retry_ms);
    } else {
        fail(engine, pod, status == MIG_NO_MEMORY ? "cannot decide" : "illegal decision", status);
    }
    return status == MIG_OK;
}

bool binding_reserve_plainly(struct engine *engine, uint32_t pod, const struct mig_pod *wanted,
                             struct mig_decision *decision)
{
    if (mig_scheduler_decide(compiled_plain_scheduler(engine->outcomes->compiled), wanted,
                             decision) != MIG_OK ||
        mig_short_of_devices(wanted->request, decision) ||
        commit(engine, pod, wanted, decision) != MIG_OK)
        return false;
    mig_scheduler_observe(engine->scheduler, MIG_POD_PLACED, wanted, decision);
    return true;
}

static void give_back(struct engine *engine, uint32_t pod, uint32_t shape,
                      const struct mig_decision *held)
{
    const struct mig_node_status *node = mig_node_status(engine->cluster, held->node);
    int64_t before = node->held_units;
    enum mig_status status = mig_cluster_release(engine->cluster, &engine->shapes[shape].pod, held);

    category_hold(engine->shapes[shape].category, node->held_units - before, engine->now_ms);
    if (status != MIG_OK)
        fail(engine, pod, "cannot release", status);
    mig_scheduler_observe(engine->scheduler, MIG_POD_RELEASED, &engine->shapes[shape].pod, held);
}

void binding_undo(struct engine *engine, uint32_t pod, const struct mig_decision *decision)
{
    give_back(engine, pod, shape_now(engine, pod), decision);
}

static void note_change(struct engine *engine, const struct mig_decision *decision)
{
    gpu_usage_update(engine->usage, decision);
    causes_note_node(engine->causes, decision->node);
}

void binding_note_room(struct engine *engine, uint32_t node)
{
    if (!waiting_count(engine->waiting))
        return;
    waiting_note_release(engine->waiting, node);
    engine->must_serve = true;
}

void binding_release(struct engine *engine, uint32_t pod, uint32_t shape,
                     const struct mig_decision *held)
{
    give_back(engine, pod, shape, held);
    note_change(engine, held);
    binding_note_room(engine, held->node);
}

void binding_record_end(struct engine *engine, uint32_t pod, enum pod_state state,
                        const char *reason)
{
    struct outcomes *outcomes = engine->outcomes;

    outcomes->of_pod[pod].state = (unsigned char)state;
    if (!outcomes->of_pod[pod].started)
        outcomes->wait_end_ms[pod] = engine->now_ms;
    if (outcomes->placements) {
        outcomes->placements[pod].end_ms =
            outcomes_has_wait(outcomes, pod) ? engine->now_ms : NOT_ENDED;
        outcomes->placements[pod].reason = reason;
    }
}

const char *binding_refusal(const struct engine *engine, uint32_t shape,
                            const struct mig_decision *held)
{
    return mig_admission_refuses(engine->cluster, &engine->shapes[shape].pod, held)
               ? ADMISSION_ERROR
               : NULL;
}

/* With nothing to disturb it, all that will happen to the pod is known now. */
static void run_undisturbed(struct engine *engine, uint32_t index,
                            const struct mig_decision *decision)
{
    const struct pod *pod = pod_at(engine->outcomes->pods, index);
    const char *refusal = binding_refusal(engine, pod->shape, decision);

    if (!refusal)
        outcomes_note_start(engine->outcomes, index, pod->shape, decision, engine->now_ms);
    if (refusal || pod->duration_ms == 0) { /* Finishes come before all else. */
        binding_record_end(engine, index, refusal ? POD_REJECTED : POD_FINISHED, refusal);
        give_back(engine, index, pod->shape, decision);
        return;
    }
    note_change(engine, decision);
    if (pod->duration_ms == RUNS_TO_THE_END)
        return;

    int64_t end_ms = engine->now_ms + pod->duration_ms;

    departures_add(engine->departures, &(struct departure){end_ms, index, pod->shape, *decision});
    if (end_ms > engine->scenario->until_ms)
        return;
    engine->outcomes->of_pod[index].state = POD_FINISHED;
    if (engine->outcomes->placements)
        engine->outcomes->placements[index].end_ms = end_ms;
}

void binding_confirm(struct engine *engine, uint32_t pod, const struct mig_decision *decision)
{
    if (engine->outcomes->placements)
        engine->outcomes->placements[pod].node = decision->node;
    if (++engine->handled % PODS_PER_PROGRESS_STEP == 0 && engine->progress)
        g_atomic_int_set(engine->progress, (gint)MIN(1000, UINT64_C(1000) * engine->handled /
                                                               engine->outcomes->submitted));
    if (engine->lives) {
        note_change(engine, decision);
        life_bind(engine, engine->lives[pod], decision);
        if (!engine->shapes[engine->lives[pod]->shape].gang)
            life_admit(engine, engine->lives[pod]);
    } else {
        run_undisturbed(engine, pod, decision);
    }
}
