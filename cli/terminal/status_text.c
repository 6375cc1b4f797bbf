#include "cli/terminal/status_text.h"

#include <stdio.h>

#include "bench/report/status_parts.h"
#include "cli/terminal/print.h"
#include "sim/status/gpu_map.h"
#include "sim/status/remedy_commands.h"
#include "sim/status/remedy_text.h"

#define WIDTH 100
#define MOST_MAP_ENTRIES 12
#define MOST_NAMES 8
#define MOST_REMEDIES 2 /* Of a group. */
#define MOST_PLANS 5    /* Whose moves and commands are printed. */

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

static void print_plan(const struct status *status, const struct remedy *remedy)
{
    g_autoptr(GPtrArray) cautions = remedy_cautions(status, remedy);
    g_autoptr(GPtrArray) commands = remedy_commands(status, &remedy->plan);

    for (uint32_t i = 0; i < remedy->plan.move_count; i++) {
        g_autofree char *move = move_describe(status, &remedy->plan.moves[i]);

        printf("    - %s\n", move);
    }
    for (guint i = 0; i < cautions->len; i++)
        print_wrapped(cautions->pdata[i], 4, 4);
    for (guint i = 0; i < commands->len; i++)
        printf("      %s\n", (const char *)commands->pdata[i]);
}

static void print_remedy(const struct status *status, const struct shown_remedy *shown,
                         bool is_alone, guint *plans_left)
{
    const struct remedy *remedy = shown->remedy;
    g_autofree char *names = status_pod_names(shown->pods, 1);
    g_autofree char *summary = remedy_summary(status, remedy);

    if (!is_alone)
        printf("  For %s:\n", names);
    if (*summary)
        print_wrapped(summary, 4, 4);
    if (remedy->plan.places && *plans_left) {
        print_plan(status, remedy);
        --*plans_left;
    } else if (remedy->plan.places) {
        puts("    --all shows the moves and their commands.");
    }
    for (guint i = 0; i < remedy->advice->len; i++)
        print_wrapped(g_array_index(remedy->advice, struct advice, i).text, 4, 4);
}

static void print_group(const struct status *status, const struct pending_group *group,
                        bool in_full, guint *plans_left)
{
    g_autofree char *names = status_pod_names(group->pods, in_full ? G_MAXUINT : MOST_NAMES);
    g_autofree char *heading = g_strconcat(status_group_title(group).text, ": ", names, NULL);
    g_autoptr(GPtrArray) remedies = group_remedies(status, group);
    guint shown = in_full ? remedies->len : MIN(remedies->len, MOST_REMEDIES);

    print_wrapped(heading, 0, 2);
    print_wrapped(group->reason, 4, 4);
    for (guint i = 0; i < shown; i++)
        print_remedy(status, remedies->pdata[i], remedies->len == 1, plans_left);
    if (shown < remedies->len)
        puts("  --all shows what would help the others.");
}

static void print_groups(const struct status *status, bool of_trials, bool in_full)
{
    guint plans_left = in_full ? G_MAXUINT : MOST_PLANS;

    for (guint i = 0; i < status->groups->len; i++)
        if (((const struct pending_group *)status->groups->pdata[i])->is_trial == of_trials)
            print_group(status, status->groups->pdata[i], in_full, &plans_left);
}

static void print_table_apart(struct text_table *table)
{
    putchar('\n');
    print_table(table);
}

void print_status(const struct status *status, bool in_full)
{
    g_autofree char *gpus = status_gpu_sentences(status);
    g_autofree char *map = gpu_map_draw(status, in_full ? G_MAXUINT : MOST_MAP_ENTRIES);
    struct text_table *quotas = status_quota_table(status->quota_uses, in_full);

    puts(gpus);
    if (status->room->len)
        print_table_apart(status_room_table(status->room));
    if (*map)
        printf("\n%s", map);
    if (status->teams->len)
        print_table_apart(status_team_table(status->teams, in_full));
    if (quotas)
        print_table_apart(quotas);
    printf("\n%s\n", status_pending_sentence(status).text);
    print_groups(status, false, in_full);
    for (guint i = 0; i < status->fits->len; i++) {
        g_autofree char *fit =
            status_fit_sentences(&g_array_index(status->fits, struct fit_answer, i));

        printf("%s%s\n", i ? "" : "\n", fit);
    }
    print_groups(status, true, in_full);
    if (status_has_plans(status)) {
        putchar('\n');
        print_wrapped(REMEDY_CAVEAT, 0, 0);
    }
}
