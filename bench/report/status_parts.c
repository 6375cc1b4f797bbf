#include "bench/report/status_parts.h"

#include <math.h>
#include <string.h>

#define MOST_TEAMS 8
#define MOST_QUOTAS 10
#define GIBIBYTE (INT64_C(1) << 30)

static struct phrase phrase_gpus(int64_t units)
{
    return phrase_mean_count(round(100.0 * (double)units / MIG_GPU_UNITS) / 100);
}

char *status_gpu_sentences(const struct status *status)
{
    GString *text = g_string_new(NULL);
    const struct gpu_totals *gpus = &status->gpus;

    g_string_append_printf(text, "%s with %s", COUNTED(mig_node_count(status->cluster), "node"),
                           COUNTED(gpus->count, "GPU"));
    if (gpus->count)
        g_string_append_printf(text, ": %s held, %s free",
                               phrase_gpus(gpus->held_units - gpus->held_out_of_service_units).text,
                               phrase_gpus(gpus->free_units).text);
    if (gpus->stranded_units)
        g_string_append_printf(text, ", %s stranded", phrase_gpus(gpus->stranded_units).text);
    if (gpus->count)
        g_string_append_printf(text, ", %s out of service", COUNTED(gpus->out_of_service, ""));
    if (gpus->held_out_of_service_units)
        g_string_append_printf(text, " (of which pods hold %s)",
                               phrase_gpus(gpus->held_out_of_service_units).text);
    g_string_append(text, ".");
    if (gpus->free_whole != gpus->free_whole_at_most)
        g_string_append_printf(
            text,
            "\n%s to %s whole GPUs are free. The dump does not say which GPUs the pods share.",
            COUNTED(gpus->free_whole, ""), COUNTED(gpus->free_whole_at_most, ""));
    else if (gpus->free_whole * MIG_GPU_UNITS != gpus->free_units)
        g_string_append_printf(text, "\n%s %s free.", COUNTED(gpus->free_whole, "whole GPU"),
                               gpus->free_whole == 1 ? "is" : "are");
    return g_string_free(text, false);
}

struct text_table *status_room_table(const GArray *rooms)
{
    struct text_table *table = text_table_create(1);

    text_table_row(table, KEYS("room", "free", "most for one pod"));
    for (guint i = 0; i < rooms->len; i++) {
        const struct room *room = &g_array_index(rooms, struct room, i);

        text_table_row(table, KEYS(SHOWN(room->resource), COUNTED((guint64)room->free, ""),
                                   COUNTED((guint64)room->largest, "")));
    }
    return table;
}

struct text_table *status_team_table(const GArray *teams, bool in_full)
{
    struct text_table *table = text_table_create(1);
    struct team_use rest = {0};
    guint shown = 0;

    text_table_row(table, KEYS("team", "GPUs", "running", "pending"));
    for (guint i = 0; i < teams->len; i++) {
        const struct team_use *team = &g_array_index(teams, struct team_use, i);

        if (in_full || teams->len <= MOST_TEAMS ||
            (i + 1 < MOST_TEAMS && (team->held_units || team->pending))) {
            text_table_row(table, KEYS(SHOWN(team->team), phrase_gpus(team->held_units).text,
                                       COUNTED(team->running, ""), COUNTED(team->pending, "")));
            shown++;
            continue;
        }
        rest.held_units += team->held_units;
        rest.running += team->running;
        rest.pending += team->pending;
    }
    if (shown < teams->len)
        text_table_row(table, KEYS(FORMATTED("(%s)", COUNTED(teams->len - shown, "other")),
                                   phrase_gpus(rest.held_units).text, COUNTED(rest.running, ""),
                                   COUNTED(rest.pending, "")));
    return table;
}

static struct phrase phrase_amount(const struct quota_use *use, int64_t amount)
{
    bool in_bytes = text_contains_any(use->resource, KEYS("memory", "storage", "hugepages")) &&
                    !strchr(use->resource, '/');
    double number = (double)amount / (double)(in_bytes ? GIBIBYTE : use->unit);

    return phrase_printf("%s%s", phrase_mean_count(round(100 * number) / 100).text,
                         in_bytes ? "Gi" : "");
}

static bool is_of_interest(const struct quota_use *use)
{
    return (use->used && use->used >= use->quota) ||
           ((use->quota || use->used) &&
            text_contains_any(use->resource, KEYS("gpu", "nvidia.com/")));
}

/* The queues in which most wait come first. */
static int by_waiting(const void *a, const void *b)
{
    return THREE_WAY((*(const struct quota_use *const *)b)->waiting,
                     (*(const struct quota_use *const *)a)->waiting);
}

struct text_table *status_quota_table(const GArray *uses, bool in_full)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    for (guint i = 0; i < uses->len; i++)
        if (in_full || is_of_interest(&g_array_index(uses, struct quota_use, i)))
            g_ptr_array_add(rows, &g_array_index(uses, struct quota_use, i));
    if (!rows->len)
        return NULL;
    g_ptr_array_sort(rows, by_waiting);

    struct text_table *table = text_table_create(3);
    guint shown = in_full || rows->len <= MOST_QUOTAS ? rows->len : MOST_QUOTAS - 1;

    text_table_row(table, KEYS("quota of", "resource", "flavor", "quota", "used", "borrowed",
                               "waiting in its queue"));
    for (guint i = 0; i < shown; i++) {
        const struct quota_use *use = rows->pdata[i];

        text_table_row(
            table,
            KEYS(SHOWN(use->name), SHOWN(use->resource), use->flavor ? SHOWN(use->flavor) : "-",
                 phrase_amount(use, use->quota).text, phrase_amount(use, use->used).text,
                 use->flavor ? phrase_amount(use, MAX(use->used - use->quota, 0)).text : "-",
                 use->flavor ? COUNTED(use->waiting, "") : "-"));
    }
    if (shown < rows->len)
        text_table_row(table, KEYS(FORMATTED("(%s)", COUNTED(rows->len - shown, "other")), "", "",
                                   "", "", "", ""));
    return table;
}

char *status_fit_sentences(const struct fit_answer *fit)
{
    GString *text = g_string_new(NULL);

    g_string_append_printf(text, "Would %s fit? ", SHOWN(fit->path));
    if (!fit->pods)
        g_string_append(text, "It makes no pod.");
    else if (fit->pods == 1)
        g_string_append(text, fit->fit_together ? "Yes." : "No.");
    else if (fit->fit_together == fit->pods)
        g_string_append_printf(text, "Yes, all %s fit together.", COUNTED(fit->pods, "pod"));
    else
        g_string_append_printf(text, "%s %s of its %s %s together.",
                               fit->is_exact ? "No," : "Perhaps not. At least",
                               COUNTED(fit->fit_together, ""), COUNTED(fit->pods, "pod"),
                               fit->fit_together == 1 ? "fits" : "fit");
    return g_string_free(text, false);
}

struct phrase status_pending_sentence(const struct status *status)
{
    guint pending = status->pending->len;

    for (guint i = 0; i < status->fits->len; i++)
        pending -= g_array_index(status->fits, struct fit_answer, i).pods;
    if (!pending)
        return phrase_printf("No pod is Pending.");
    return phrase_printf("%s %s Pending.", COUNTED(pending, "pod"), pending > 1 ? "are" : "is");
}

struct phrase status_group_title(const struct pending_group *group)
{
    bool is_too_large = group->never_fits && group->lacks_room && group->cause != CAUSE_CONSTRAINTS;
    const char *detail = group->detail ? group->detail : is_too_large ? "never fits" : NULL;

    return phrase_printf(
        "%s%s", group->is_trial && group->cause == CAUSE_QUEUE ? "fits" : cause_names[group->cause],
        detail ? FORMATTED(" (%s)", SHOWN(detail)) : "");
}

char *status_pod_names(const GPtrArray *pods, guint most)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < MIN(pods->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               SHOWN(((const struct pending_pod *)pods->pdata[i])->name));
    if (most < pods->len)
        g_string_append_printf(text, " and %s more", COUNTED(pods->len - most, ""));
    return g_string_free(text, false);
}
