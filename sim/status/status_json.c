#include "sim/status/status_json.h"

#include "sim/results/json_writer.h"
#include "sim/status/remedy_json.h"

#define STATUS_VERSION 1

static double share_of(const struct gpu_totals *gpus, int64_t units)
{
    return gpus->count ? (double)units / (double)(gpus->count * MIG_GPU_UNITS) : 0;
}

static void write_gpus(yajl_gen json, const struct gpu_totals *gpus)
{
    json_open_map(json, "gpu");
    json_count(json, "count", gpus->count);
    json_real(json, "allocation", share_of(gpus, gpus->held_units));
    json_real(json, "free", share_of(gpus, gpus->free_units));
    json_real(json, "stranded", share_of(gpus, gpus->stranded_units));
    json_real(json, "out_of_service", share_of(gpus, gpus->out_of_service * MIG_GPU_UNITS));
    json_count(json, "free_whole", gpus->free_whole);
    json_count(json, "free_whole_at_most", gpus->free_whole_at_most);
    json_close_map(json);
}

static void write_room(yajl_gen json, const struct room *room)
{
    json_open_map(json, room->resource);
    json_count(json, "free", (uint64_t)room->free);
    json_count(json, "largest", (uint64_t)room->largest);
    json_close_map(json);
}

static void write_team(yajl_gen json, const struct team_use *team)
{
    json_open_map(json, team->team);
    json_real(json, "gpus", (double)team->held_units / MIG_GPU_UNITS);
    json_count(json, "running", team->running);
    json_count(json, "pending", team->pending);
    json_close_map(json);
}

static void write_quota(yajl_gen json, const struct quota_use *use)
{
    json_open_map(json, NULL);
    json_text(json, "kind", use->flavor ? "ClusterQueue" : "ResourceQuota");
    json_text(json, "name", use->name);
    json_text(json, "flavor", use->flavor);
    json_text(json, "resource", use->resource);
    json_real(json, "quota", (double)use->quota / (double)use->unit);
    json_real(json, "used", (double)use->used / (double)use->unit);
    json_count(json, "waiting", use->waiting);
    json_close_map(json);
}

static void write_pending(yajl_gen json, const struct status *status, const struct pending_pod *pod)
{
    json_open_map(json, NULL);
    json_text(json, "pod", pod->name);
    json_text(json, "cause", cause_names[pod->group->cause]);
    json_text(json, "reason", pod->group->reason);
    json_boolean(json, "certain", pod->group->is_certain);
    json_boolean(json, "never_fits", pod->group->never_fits);
    json_boolean(json, "from_fit", pod->group->is_trial);
    remedy_write_json(json, status, pod);
    json_close_map(json);
}

static void write_fit(yajl_gen json, const struct fit_answer *fit)
{
    json_open_map(json, NULL);
    json_text(json, "file", fit->path);
    json_count(json, "pods", fit->pods);
    json_count(json, "fit_together", fit->fit_together);
    json_count(json, "at_most", fit->at_most);
    json_boolean(json, "exact", fit->is_exact);
    json_close_map(json);
}

char *status_json(const struct status *status)
{
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", STATUS_VERSION);
    json_texts(json, "warnings", status->scenario->loader->warnings);
    write_gpus(json, &status->gpus);
    json_open_map(json, "room");
    for (guint i = 0; i < status->room->len; i++)
        write_room(json, &g_array_index(status->room, struct room, i));
    json_close_map(json);
    json_open_map(json, "by_team");
    for (guint i = 0; i < status->teams->len; i++)
        write_team(json, &g_array_index(status->teams, struct team_use, i));
    json_close_map(json);
    json_open_list(json, "quotas");
    for (guint i = 0; i < status->quota_uses->len; i++)
        write_quota(json, &g_array_index(status->quota_uses, struct quota_use, i));
    json_close_list(json);
    json_open_list(json, "pending");
    for (guint i = 0; i < status->pending->len; i++)
        write_pending(json, status, &g_array_index(status->pending, struct pending_pod, i));
    json_close_list(json);
    json_open_list(json, "fit");
    for (guint i = 0; i < status->fits->len; i++)
        write_fit(json, &g_array_index(status->fits, struct fit_answer, i));
    json_close_list(json);
    json_close_map(json);
    return json_finish(json);
}
