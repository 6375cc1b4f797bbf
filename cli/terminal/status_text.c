#include "cli/terminal/status_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/terminal/print.h"
#include "sim/status/gpu_map.h"

#define WIDTH 100
#define MOST_MAP_ENTRIES 12
#define MOST_TEAMS 8
#define MOST_NAMES 8

static struct phrase phrase_gpus(int64_t units)
{
    return phrase_mean_count(round(100.0 * (double)units / MIG_GPU_UNITS) / 100);
}

/* The first line begins with `first_indent` spaces, and the others with `indent`. */
static void print_wrapped(const char *text, int first_indent, int indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    glong column = printf("%*s", first_indent, "");

    for (char **word = words; *word; word++) {
        glong length = g_utf8_strlen(*word, -1);

        if (word > words)
            column = column + 1 + length > WIDTH ? printf("\n%*s", indent, "") - 1
                                                 : column + printf(" ");
        (void)fputs(*word, stdout);
        column += length;
    }
    putchar('\n');
}

static void print_gpus(const struct status *status)
{
    const struct gpu_totals *gpus = &status->gpus;

    printf("%s with %s", COUNTED(mig_node_count(status->cluster), "node"),
           COUNTED(gpus->count, "GPU"));
    if (gpus->count)
        printf(": %s held, %s free", phrase_gpus(gpus->held_units).text,
               phrase_gpus(gpus->free_units).text);
    if (gpus->stranded_units)
        printf(", %s stranded", phrase_gpus(gpus->stranded_units).text);
    if (gpus->count)
        printf(", %s out of service", COUNTED(gpus->out_of_service, ""));
    if (gpus->held_out_of_service_units)
        printf(" (of which pods hold %s)", phrase_gpus(gpus->held_out_of_service_units).text);
    puts(".");
    if (gpus->free_whole != gpus->free_whole_at_most)
        printf("Whole GPUs free: %s to %s. The dump does not say which GPUs the pods share.\n",
               COUNTED(gpus->free_whole, ""), COUNTED(gpus->free_whole_at_most, ""));
    else if (gpus->free_whole * MIG_GPU_UNITS != gpus->free_units)
        printf("Whole GPUs free: %s.\n", COUNTED(gpus->free_whole, ""));
}

static void print_room(const GArray *rooms)
{
    struct text_table *table = text_table_create(1);

    text_table_row(table, KEYS("room", "free", "most for one pod"));
    for (guint i = 0; i < rooms->len; i++) {
        const struct room *room = &g_array_index(rooms, struct room, i);

        text_table_row(table, KEYS(SHOWN(room->resource), COUNTED((guint64)room->free, ""),
                                   COUNTED((guint64)room->largest, "")));
    }
    putchar('\n');
    print_table(table);
}

static void print_teams(const GArray *teams, bool in_full)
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
    putchar('\n');
    print_table(table);
}

static void print_group(const struct pending_group *group, bool in_full)
{
    guint shown = in_full ? group->pods->len : MIN(group->pods->len, MOST_NAMES);
    g_autoptr(GString) heading = g_string_new(NULL);

    g_string_printf(
        heading,
        "%s:", group->is_trial && group->cause == CAUSE_QUEUE ? "fits" : cause_names[group->cause]);
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(heading, "%s %s", i ? "," : "",
                               SHOWN(((const struct pending_pod *)group->pods->pdata[i])->name));
    if (shown < group->pods->len)
        g_string_append_printf(heading, " and %s more", COUNTED(group->pods->len - shown, ""));
    print_wrapped(heading->str, 0, 2);
    print_wrapped(group->reason, 4, 4);
}

static void print_groups(const struct status *status, bool of_trials, bool in_full)
{
    for (guint i = 0; i < status->groups->len; i++)
        if (((const struct pending_group *)status->groups->pdata[i])->is_trial == of_trials)
            print_group(status->groups->pdata[i], in_full);
}

static void print_fit(const struct fit_answer *fit)
{
    printf("Would %s fit? ", SHOWN(fit->path));
    if (!fit->pods)
        puts("It makes no pod.");
    else if (fit->pods == 1)
        puts(fit->fit_together ? "Yes." : "No.");
    else if (fit->fit_together == fit->pods)
        printf("Yes, all %s fit together.\n", COUNTED(fit->pods, "pod"));
    else
        printf("%s %s of its %s %s together.\n", fit->is_exact ? "No," : "Perhaps not. At least",
               COUNTED(fit->fit_together, ""), COUNTED(fit->pods, "pod"),
               fit->fit_together == 1 ? "fits" : "fit");
}

void print_status(const struct status *status, bool in_full)
{
    g_autofree char *map = gpu_map_draw(status, in_full ? G_MAXUINT : MOST_MAP_ENTRIES);
    guint pending = status->pending->len;

    print_gpus(status);
    if (status->room->len)
        print_room(status->room);
    if (*map)
        printf("\n%s", map);
    if (status->teams->len)
        print_teams(status->teams, in_full);
    for (guint i = 0; i < status->fits->len; i++)
        pending -= g_array_index(status->fits, struct fit_answer, i).pods;
    printf("\n%s Pending.\n",
           pending ? FORMATTED("%s %s", COUNTED(pending, "pod"), pending > 1 ? "are" : "is")
                   : "No pod is");
    print_groups(status, false, in_full);
    if (status->fits->len)
        putchar('\n');
    for (guint i = 0; i < status->fits->len; i++)
        print_fit(&g_array_index(status->fits, struct fit_answer, i));
    print_groups(status, true, in_full);
}
