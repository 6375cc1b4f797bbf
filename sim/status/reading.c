#include "sim/status/reading.h"

#include "sim/compiled/compile.h"
#include "sim/status/admissions.h"
#include "sim/status/capacity.h"
#include "sim/status/namespace_limits.h"
#include "sim/status/pending.h"
#include "sim/status/residents.h"
#include "sim/status/trials.h"
#include "traces/kube/recorded/snapshot.h"
#include "traces/workload/workload.h"

/* A list that was forgotten must not pass for an empty one. */
static bool check_lists(const struct loader *loader, const GArray *pods, GError **error)
{
    if (!loader->nodes->len && snapshot_has_bound_pods(loader))
        return INPUT_FAIL(error, (struct location){0},
                          "the files have pods that are on nodes, but no Node; add the output of "
                          "\"kubectl get nodes -o json\"");
    if (!loader->nodes->len)
        input_warn(loader->warnings, (struct location){0}, "no Node is listed, so nothing fits");
    else if (!snapshot_has_bound_pods(loader) && (!pods->len || pod_at(pods, 0)->arrival_ms))
        input_warn(loader->warnings, (struct location){0},
                   "no Pod is listed, so all counts as free; if there are any, add the output of "
                   "\"kubectl get pods -A -o json\"");
    return true;
}

struct status *status_create(const struct state_files *files, GError **error)
{
    struct arena *arena = arena_create();
    g_autoptr(Status) status = ARENA_MAKE(
        arena, struct status, .arena = arena,
        .pending = arena_array(arena, sizeof(struct pending_pod)), .groups = arena_pointers(arena),
        .fits = arena_array(arena, sizeof(struct fit_answer)),
        .room = arena_array(arena, sizeof(struct room)),
        .teams = arena_array(arena, sizeof(struct team_use)),
        .quota_uses = arena_array(arena, sizeof(struct quota_use)),
        .single_claims = arena_table(arena, g_free));

    status->scenario = scenario_of_state(files, error);

    g_autoptr(GArray) pods =
        status->scenario ? workload_pods(status->scenario->workload, 0, error) : NULL;

    if (!pods || !check_lists(status->scenario->loader, pods, error))
        return NULL;
    status->compiled = compiled_create(status->scenario, pods, error);
    if (!status->compiled)
        return NULL;
    status->cluster = status->compiled->cluster;
    if (!residents_settle(status, pods, error))
        return NULL;
    if (status->scenario->loader->quotas) {
        status->quota_verdicts = ARENA_NEW(arena, struct quota_verdict, pods->len + 1);
        admissions_judge(status, pods);
        namespace_limits_judge(status, pods);
    }
    pending_judge(status, pods);
    trials_answer(status, pods, files->trials);
    capacity_count(status);
    return g_steal_pointer(&status);
}

void status_destroy(struct status *status)
{
    if (!status)
        return;
    compiled_destroy(status->compiled);
    scenario_destroy(status->scenario);
    arena_destroy(status->arena);
}
