#include "bench/measure/fuzz/status.h"

#include <string.h>

#include "bench/measure/fuzz/rules.h"
#include "bench/report/status_page.h"
#include "sim/status/gpu_map.h"
#include "sim/status/reading.h"
#include "sim/status/remedies.h"
#include "sim/status/remedy_commands.h"
#include "sim/status/status_json.h"
#include "traces/input/objects.h"

static void check_figures(const struct status *status)
{
    const struct gpu_totals *gpus = &status->gpus;
    int64_t in_service = (int64_t)gpus->count - gpus->out_of_service;

    g_assert(gpus->held_units >= 0 && gpus->free_units >= 0 && gpus->stranded_units >= 0);
    g_assert(gpus->held_units - gpus->held_out_of_service_units + gpus->free_units +
                 gpus->stranded_units <=
             in_service * MIG_GPU_UNITS);
    g_assert(gpus->free_whole <= gpus->free_whole_at_most);
    g_assert(gpus->free_whole_at_most <= in_service);
    for (guint i = 0; i < status->room->len; i++) {
        const struct room *room = &g_array_index(status->room, struct room, i);

        g_assert(room->largest >= 0 && room->largest <= room->free);
    }
    for (guint i = 0; i < status->fits->len; i++) {
        const struct fit_answer *fit = &g_array_index(status->fits, struct fit_answer, i);

        g_assert(fit->fit_together <= fit->at_most && fit->at_most <= fit->pods);
    }
}

static void check_texts(const struct status *status)
{
    g_autofree char *json = status_json(status);
    g_autofree char *page = status_page(status);
    g_autofree char *map = gpu_map_draw(status, G_MAXUINT);

    g_assert(json_from_text(json, strlen(json), "the status", status->arena, NULL));
    g_assert(g_utf8_validate(page, -1, NULL) && g_utf8_validate(map, -1, NULL));
    for (guint i = 0; i < status->pending->len; i++)
        g_assert(*g_array_index(status->pending, struct pending_pod, i).group->reason);
}

bool fuzz_status(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct state_files files = {.objects = (char *[]){"input", NULL},
                                .trials = (char *[]){fuzz_save_both(text) ? "second" : NULL, NULL}};
    g_autoptr(Status) status = status_create(&files, &error);

    if (!fuzz_judge(status, error))
        return false;
    check_figures(status);
    if (status->pending->len <= MOST_REPLAYED && status->gpus.count <= MOST_REPLAYED) {
        remedy_commands_address(status, NULL, NULL);
        remedies_find(status);
        check_texts(status);
    }
    return true;
}
