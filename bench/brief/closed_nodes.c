#include "bench/brief/closed_nodes.h"

#include "bench/brief/assumptions.h"
#include "traces/history/past_nodes.h"
#include "traces/loader/inventory.h"

#define MOST_NAMES 3

/* "Nodes a, b and 5 others are out of service today". */
static void append_nodes(GString *text, const struct loader *loader, const GArray *nodes)
{
    guint named = nodes->len > MOST_NAMES ? MOST_NAMES - 1 : nodes->len;

    g_string_append_printf(text, "%sNode%s", text->len ? " " : "", nodes->len > 1 ? "s" : "");
    for (guint i = 0; i < named; i++)
        g_string_append_printf(
            text, "%s %s",
            !i                   ? ""
            : i + 1 < nodes->len ? ","
                                 : " and",
            phrase_name(inventory_node(loader, g_array_index(nodes, uint32_t, i))->name).text);
    if (named < nodes->len)
        g_string_append_printf(text, " and %s", COUNTED(nodes->len - named, "other"));
    g_string_append_printf(text, " %s out of service today", nodes->len > 1 ? "are" : "is");
}

/* No event undoes what a Node object says, so these take no pods in the whole replay. */
static GArray *find_closed(const struct loader *loader)
{
    GArray *nodes = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t node = 0; node < loader->nodes->len; node++)
        if (node_is_closed(inventory_node(loader, node)))
            g_array_append_val(nodes, node);
    return nodes;
}

void closed_nodes_describe(const struct scenario *scenario, struct page *page)
{
    const GArray *reopened = past_nodes_reopened(scenario->loader);
    g_autoptr(GArray) closed = find_closed(scenario->loader);
    g_autoptr(GString) text = g_string_new(NULL);

    if (reopened->len) {
        const char *them = reopened->len > 1 ? "them" : "it";

        append_nodes(text, scenario->loader, reopened);
        g_string_append_printf(text,
                               ", but the answer counts on %s, since recorded pods ran there. To "
                               "do without %s, write \"ignore: [" NODE_CHANGES "]\".",
                               them, them);
    }
    if (closed->len) {
        const char *them = closed->len > 1 ? "them" : "it";

        append_nodes(text, scenario->loader, closed);
        g_string_append_printf(
            text, ", and the answer does not count on %s, though any cost includes %s.", them,
            them);
    }
    if (text->len)
        page_paragraph(page, "%s", text->str);
}
