#include "bench/report/status_page.h"

#include "bench/report/status_map.h"
#include "bench/report/status_parts.h"
#include "sim/status/remedy_commands.h"
#include "sim/status/remedy_text.h"

#define MOST_NAMES 4 /* In a heading. */

static void add_marked(struct page *page, const char *before, const char *text, const char *after)
{
    g_autoptr(GString) html = g_string_new(before);

    append_markup_text(html, text);
    page_markup(page, g_string_append(html, after)->str);
}

static void add_plan(struct page *page, const struct status *status, const struct remedy *remedy)
{
    g_autoptr(GPtrArray) moves = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cautions = remedy_cautions(status, remedy);
    g_autoptr(GPtrArray) commands = remedy_commands(status, &remedy->plan);

    for (uint32_t i = 0; i < remedy->plan.move_count; i++)
        g_ptr_array_add(moves, move_describe(status, &remedy->plan.moves[i]));
    page_list(page, moves);
    for (guint i = 0; i < cautions->len; i++)
        page_paragraph(page, "%s", (const char *)cautions->pdata[i]);
    g_ptr_array_add(commands, NULL);

    g_autofree char *script = g_strjoinv("\n", (char **)commands->pdata);

    add_marked(page, "<pre class=\"commands\">", script, "</pre>\n");
}

static void add_remedy(struct page *page, const struct status *status,
                       const struct shown_remedy *shown, bool is_alone)
{
    const struct remedy *remedy = shown->remedy;
    g_autofree char *names = status_pod_names(shown->pods, MOST_NAMES);
    g_autofree char *summary = remedy_summary(status, remedy);
    g_autoptr(GPtrArray) advice = g_ptr_array_new();

    if (!is_alone)
        add_marked(page, "<p><b>For ", names, ":</b></p>\n");
    if (*summary)
        page_paragraph(page, "%s", summary);
    if (remedy->plan.places)
        add_plan(page, status, remedy);
    for (guint i = 0; i < remedy->advice->len; i++)
        g_ptr_array_add(advice, (gpointer)g_array_index(remedy->advice, struct advice, i).text);
    page_list(page, advice);
}

static void add_group(struct page *page, const struct status *status,
                      const struct pending_group *group)
{
    g_autofree char *first = status_pod_names(group->pods, MOST_NAMES);
    g_autofree char *all = status_pod_names(group->pods, G_MAXUINT);
    g_autofree char *heading = g_strconcat(status_group_title(group).text, ": ", first, NULL);
    g_autoptr(GPtrArray) remedies = group_remedies(status, group);

    add_marked(page, "<h3>", heading, "</h3>\n");
    if (group->pods->len > MOST_NAMES)
        add_marked(page, "<details><summary>All their names</summary>", all, "</details>\n");
    page_paragraph(page, "%s", group->reason);
    for (guint i = 0; i < remedies->len; i++)
        add_remedy(page, status, remedies->pdata[i], remedies->len == 1);
}

static void add_groups(struct page *page, const struct status *status, bool of_trials)
{
    for (guint i = 0; i < status->groups->len; i++)
        if (((const struct pending_group *)status->groups->pdata[i])->is_trial == of_trials)
            add_group(page, status, status->groups->pdata[i]);
}

char *status_page(const struct status *status)
{
    struct page *page = page_create(PAGE_HTML, "Cluster status");
    const GPtrArray *warnings = status->scenario->loader->warnings;
    g_autofree char *gpus = status_gpu_sentences(status);
    g_autofree char *lead = g_strconcat(gpus, " ", status_pending_sentence(status).text, NULL);

    page_lead(page, lead);
    if (warnings->len)
        page_heading(page, "Warnings");
    page_list(page, warnings);
    if (status->room->len) {
        page_heading(page, "What would still fit");
        page_table(page, status_room_table(status->room));
    }
    page_gpu_map(page, status);
    if (status->teams->len) {
        page_heading(page, "Use by team");
        page_table(page, status_team_table(status->teams, true));
    }
    if (status->quota_uses->len) {
        page_heading(page, "Use against quota");
        page_table(page, status_quota_table(status->quota_uses, true));
    }
    page_heading(page, "Pending pods");
    page_paragraph(page, "%s %s", status_pending_sentence(status).text,
                   status_has_plans(status) ? REMEDY_CAVEAT : "");
    add_groups(page, status, false);
    if (status->fits->len)
        page_heading(page, "Would it fit?");
    for (guint i = 0; i < status->fits->len; i++) {
        g_autofree char *fit =
            status_fit_sentences(&g_array_index(status->fits, struct fit_answer, i));

        page_paragraph(page, "%s", fit);
    }
    add_groups(page, status, true);
    add_marked(page, "<h2>About this page</h2>\n<p>migsim ", MIGSIM_VERSION,
               " made it, and status.json beside it has the same for programs.</p>\n");
    return page_finish(page);
}
