#include "sim/run/replay.h"

#include "migpolicy/demand.h"
#include "migpolicy/profiles.h"
#include "sim/compiled/compile.h"
#include "sim/compiled/gangs.h"
#include "sim/engine/engine.h"
#include "sim/explain/reason.h"
#include "sim/explain/story.h"
#include "sim/figures/bill.h"
#include "sim/figures/completion.h"
#include "sim/figures/disruption.h"
#include "sim/figures/pod_figures.h"
#include "sim/figures/queue_growth.h"
#include "sim/figures/quota_use.h"
#include "sim/figures/record_end.h"
#include "sim/figures/snapshots.h"
#include "sim/figures/window.h"
#include "sim/fill/fill.h"
#include "sim/fill/offers.h"
#include "sim/quota/waits.h"
#include "sim/run/wait_limits.h"
#include "traces/loader/inventory.h"

#define PODS_PER_PROGRESS_STEP 4096

static char *first_example(const struct outcomes *outcomes, const struct compiled *empty,
                           enum pod_state state)
{
    g_autoptr(GString) name = g_string_new(NULL);
    uint32_t pod = 0;

    while (outcomes_state(outcomes, pod) != state)
        pod++;

    g_autofree char *reason = reason_for_pod(outcomes, empty, pod);

    return g_strdup_printf(
        "\"%s\": %s%s", SHOWN(pod_name(pod_at(outcomes->pods, pod), name)), reason,
        state == POD_NEVER_FIT ? reason_likely_slip(empty, outcomes_shape(outcomes, pod)).text
                               : "");
}

static char *find_late_gang(const struct outcomes *outcomes)
{
    for (guint i = 0; i < outcomes->compiled->gangs->len; i++) {
        const struct gang *gang = outcomes->compiled->gangs->pdata[i];

        for (uint32_t at = 1; at < gang->member_count; at++)
            if (pod_at(outcomes->pods, gang->members[at])->arrival_ms !=
                pod_at(outcomes->pods, *gang->members)->arrival_ms)
                return g_strdup(gang->name);
    }
    return NULL;
}

/* Of the nodes that have joined by the end. A sum that lacked some nodes' prices would mislead. */
static struct cluster_figures measure_cluster(const struct loader *loader, int64_t end_ms)
{
    struct cluster_figures figures = {0};
    uint64_t priced = 0;

    for (guint node = 0; node < loader->nodes->len; node++) {
        if (inventory_joins_ms(loader, node) <= end_ms) {
            figures.nodes++;
            figures.gpus += g_array_index(loader->nodes, struct mig_node_spec, node).gpu_count;
        }
    }
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        for (guint at = 0; (group->prices || group->price != NO_PRICE) && at < group->count; at++) {
            if (inventory_joins_ms(loader, group->first + at) <= end_ms &&
                node_group_price(group, at) != NO_PRICE) {
                figures.price_per_hour += node_group_price(group, at);
                priced++;
            }
        }
    }
    if (priced < figures.nodes)
        figures.price_per_hour = 0;
    return figures;
}

/* The figures that a replay and a fill both have. */
static void count_outcomes(const struct outcomes *outcomes, struct run_result *out)
{
    pod_figures_compute(outcomes, out);
    if (outcomes->quota_figures)
        quota_figures_merge(outcomes->quota_figures, out);
    out->currency = outcomes->scenario->currency;
    bill_conclude(outcomes->bill, out);

    uint64_t peak_nodes = out->cluster.peak_nodes; /* Only the autoscaler sets it. */

    out->cluster = measure_cluster(outcomes->scenario->loader, outcomes->end_ms);
    out->cluster.peak_nodes = MAX(peak_nodes, out->cluster.nodes);
    out->gave_instance_for_gpu = outcomes->gave_instance_for_gpu;
}

static bool write_pod_log(const struct replay *replay, const struct outcomes *outcomes,
                          const struct compiled *empty, const struct run_result *run,
                          GError **error)
{
    return !replay->pod_log || pod_log_append(replay->pod_log, replay->drain, replay->drain_data,
                                              outcomes, empty, run, error);
}

static bool describe(const struct replay *replay, const struct outcomes *outcomes,
                     struct run_result *out, GError **error)
{
    g_autoptr(Compiled) empty = NULL;

    count_outcomes(outcomes, out);
    out->completion = completion_measure(outcomes);
    out->waits_for_ever = replay->scenario->until_ms == NO_END &&
                          (out->pods.still_pending || out->pending_from_warmup);
    if (out->disruption.still_down)
        out->disruption.down_cut_off = record_end_count_down(outcomes, out->window_ms[0]);
    out->placed_unlike_dump = outcomes->placed_unlike_dump;
    out->late_gang = find_late_gang(outcomes);
    if (out->pods.waited || outcomes->uneven || out->pending_from_warmup ||
        out->pods.started < out->pods.submitted || out->disruption.still_down) {
        empty = compiled_create(replay->scenario, replay->pods, error);
        if (!empty)
            return false;
        out->queue = queue_growth_judge(outcomes, empty, out->strays);
        if (out->pods.never_fit)
            out->never_fit_example = first_example(outcomes, empty, POD_NEVER_FIT);
        if (out->pods.rejected)
            out->rejected_example = first_example(outcomes, empty, POD_REJECTED);
    }
    if (replay->snapshots && replay->snapshots->conclude)
        replay->snapshots->conclude(replay->snapshots->data, outcomes);
    return write_pod_log(replay, outcomes, empty, out, error) &&
           (!replay->story || story_conclude(replay->story, outcomes, empty, error));
}

/* In a replay only FGD is told, whose method rests on it. */
static void tell_mix(const struct replay *replay, const struct compiled *compiled,
                     struct mig_scheduler *scheduler)
{
    struct mig_demand *mix = ARENA_NEW(compiled->arena, struct mig_demand, compiled->shape_count);
    size_t count = 0;

    for (const struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++)
        if (shape->pod_count && !shape->source->rejection)
            mix[count++] = (struct mig_demand){shape->pod, shape->pod_count};
    mig_scheduler_tell_mix(
        scheduler, replay->scenario->fill_to > 0 ? NULL : mig_builtin_find("fgd"), mix, count);
}

static enum mig_status set_profiles(const struct scheduler_config *config,
                                    const struct compiled *compiled,
                                    struct mig_scheduler *scheduler)
{
    enum mig_status status = MIG_OK;

    for (uint32_t i = 0; status == MIG_OK && i < compiled->shape_count; i++) {
        const struct compiled_shape *shape = &compiled->shapes[i];
        size_t profile = scheduler_config_profile(config, shape->source->scheduler);

        if (profile && shape->pod.request && !shape->pod.bound)
            status = mig_scheduler_set_profile(scheduler, shape->pod.request,
                                               &config->profiles[profile - 1]);
    }
    return status == MIG_OK ? scheduler_config_set_peer_profiles(config, scheduler) : status;
}

/* For a fill, `offers` gets what the outcomes will point to. */
static struct outcomes *set_up(const struct replay *replay, struct offers *offers,
                               struct run_result *out, GError **error)
{
    g_autoptr(Compiled) compiled = compiled_create(replay->scenario, replay->pods, error);
    struct mig_scheduler *scheduler = NULL;
    struct mig_scheduler_spec spec = {.placement = replay->policy->placement,
                                      .allocation = replay->policy->allocation,
                                      .seed = replay->seed,
                                      .kube = replay->scenario->kube.settings};

    *out =
        (struct run_result){.policy = g_intern_string(replay->policy->name), .seed = replay->seed};
    if (!compiled || (offers && !offers_draw(compiled, replay->pods, replay->scenario->fill_to,
                                             replay->seed, offers, error)))
        return NULL;

    enum mig_status status = mig_scheduler_create(compiled->cluster, &spec, &scheduler);

    if (status == MIG_OK)
        status = set_profiles(&replay->scenario->kube, compiled, scheduler);
    if (status != MIG_OK) {
        mig_scheduler_destroy(scheduler);
        g_set_error(error, SIM_ERROR, 0, "policy %s: %s", out->policy, mig_status_text(status));
        return NULL;
    }
    tell_mix(replay, compiled, scheduler);
    compiled->takes_first_choices = spec.placement->place == mig_builtin_find(STOCK_POLICY)->place;
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        compiled->minds_trials |=
            compiled->shapes[i].can_run &&
            mig_scheduler_minds_trials(scheduler, compiled->shapes[i].pod.request);
    mig_scheduler_tell_order(scheduler, offers ? offers->node_order : NULL);

    struct outcomes *outcomes =
        outcomes_create(replay->scenario, offers ? offers->pods : replay->pods,
                        g_steal_pointer(&compiled), scheduler);

    if (replay->pod_log || replay->story)
        outcomes->placements = placements_create(outcomes->compiled->arena, outcomes->pods->len,
                                                 replay->pod_log ? EVERY_POD : replay->story->pod);
    return outcomes;
}

static bool fill(const struct replay *replay, struct run_result *out, GError **error)
{
    g_auto(Offers) offers = {0};
    g_autoptr(Outcomes) outcomes = set_up(replay, &offers, out, error);
    g_autoptr(Compiled) empty = NULL;

    if (!outcomes || !fill_run(outcomes, out, error))
        return false;
    count_outcomes(outcomes, out);
    if ((out->pods.never_fit || replay->pod_log) &&
        !(empty = compiled_create(replay->scenario, replay->pods, error)))
        return false;
    if (out->pods.never_fit)
        out->never_fit_example = first_example(outcomes, empty, POD_NEVER_FIT);
    return write_pod_log(replay, outcomes, empty, out, error);
}

static void note_progress(void *thousandths, const struct engine *engine,
                          const struct pod_record *pod)
{
    if (pod->number % PODS_PER_PROGRESS_STEP == 0)
        g_atomic_int_set((gint *)thousandths,
                         MAX(g_atomic_int_get((gint *)thousandths),
                             (gint)(UINT64_C(1000) * pod->number / engine->submitted)));
}

#define FIGURE_ROW(group, name, unit, traits)                                                      \
    {&figure_##name, offsetof(struct registered_figures, name)},
static const struct {
    const struct figure_kind *kind;
    size_t offset;
} figures[] = {FOR_EACH_FIGURE(FIGURE_ROW)};

/* Run the engine with all the observers that the replay asks for. */
static bool observe(const struct replay *replay, struct outcomes *outcomes, const bool *uncounted,
                    struct run_result *out, GError **error)
{
    g_autoptr(Engine) engine = engine_create(&(struct engine){.scenario = replay->scenario,
                                                              .pods = replay->pods,
                                                              .submitted = outcomes->submitted,
                                                              .seed = replay->seed,
                                                              .is_part = replay->is_part,
                                                              .compiled = outcomes->compiled,
                                                              .scheduler = outcomes->scheduler,
                                                              .policy = out->policy});
    struct gpu_usage *usage = gpu_usage_create(outcomes->compiled, out);
    struct causes *causes = causes_create(engine, outcomes->warmed_up, uncounted);
    struct snapshot_series series = {replay->snapshots, usage, out->window_ms, 0};
    struct story_recorder recorder = {replay->story, outcomes, causes};
    struct quota_books *books = quota_use_watch(engine, out->window_ms, replay->snapshots);
    void *states[G_N_ELEMENTS(figures)];

    outcomes->bill = bill_watch(engine, out->window_ms);
    engine_watch(engine, &outcomes_observer, outcomes);
    engine_watch(engine, &gpu_usage_observer, usage);
    engine_watch(engine, &causes_observer, causes);
    engine_watch(engine, &disruption_observer, &out->disruption);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        /* A sum in wide_t needs more alignment than the arena gives. */
        states[i] = arena_own(engine->arena, g_malloc0(figures[i].kind->state_size), g_free);
        engine_watch(engine, &figures[i].kind->observer, states[i]);
    }
    if (outcomes->placements)
        engine_watch(engine, &placements_observer, outcomes->placements);
    if (replay->snapshots)
        engine_watch(engine, &(struct observer){.on_clock = snapshots_take_until}, &series);
    if (replay->story)
        engine_watch(engine, &story_observer, &recorder);
    if (replay->wait_limits)
        wait_limits_watch(engine, outcomes, replay->wait_limits);
    if (replay->progress)
        engine_watch(engine, &(struct observer){.on = {[STEP_BOUND] = note_progress}},
                     replay->progress);
    if (!engine_run(engine, out, error))
        return false;
    quota_conclude(engine, out);
    if (replay->snapshots)
        snapshots_take_until(&series, engine, NO_END);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        *(double *)(void *)((char *)&out->figures + figures[i].offset) =
            figures[i].kind->value(states[i]);
    if (books)
        outcomes->quota_figures = quota_use_figures(books, engine);
    outcomes->end_ms = out->end_ms = engine->now_ms;
    out->window_ms[1] = MIN(out->window_ms[1], out->end_ms);
    out->gpu = gpu_usage_figures(usage);
    out->pods_after_end = replay->pods->len - outcomes->submitted;
    return true;
}

static struct outcomes *play(const struct replay *replay, const bool *uncounted,
                             struct run_result *out, GError **error)
{
    g_autoptr(Outcomes) outcomes = set_up(replay, NULL, out, error);

    return outcomes && window_find(outcomes, out, error) &&
                   observe(replay, outcomes, uncounted, out, error)
               ? g_steal_pointer(&outcomes)
               : NULL;
}

/* Those that waited and were then refused on their node; NULL if there are none. */
static bool *find_late_refusals(const struct outcomes *outcomes)
{
    bool *refused = NULL;

    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        if (outcomes_state(outcomes, i) != POD_REJECTED ||
            outcomes->wait_end_ms[i] == pod_at(outcomes->pods, i)->arrival_ms)
            continue;
        if (!refused)
            refused = g_new0(bool, outcomes->submitted);
        refused[i] = true;
    }
    return refused;
}

bool replay_run(const struct replay *replay, struct run_result *out, GError **error)
{
    if (replay->scenario->fill_to > 0)
        return fill(replay, out, error);

    g_autoptr(Outcomes) outcomes = play(replay, NULL, out, error);
    g_autofree bool *refused =
        outcomes && !replay->story && !replay->snapshots ? find_late_refusals(outcomes) : NULL;

    /* A rejected pod has no pending time, but causes are added up before that is known. This is
     * rare, and playing again is cheaper than keeping every pod's causes apart. */
    if (refused) {
        outcomes_destroy(outcomes);
        run_result_clear(out);
        outcomes = play(replay, refused, out, error);
    }
    return outcomes && describe(replay, outcomes, out, error);
}
