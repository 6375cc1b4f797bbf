/* kubectl cannot say where a replacement goes. But it does no harm on a node that the plan has no
 * use for, so it is enough to open the plan's own nodes one at a time. A drain evicts through the
 * Eviction API and waits until the pods are gone; a label narrows it to those that move. */
#include "sim/status/remedy_commands.h"

#include <string.h>

#define MOVE_LABEL "migsim/move"
#define SETTLE "sleep 10" /* For the controller to make a pod, and the scheduler to bind it. */

struct stop {
    uint32_t node;
    bool is_target; /* A Pending pod is to go there. */
    bool is_closed;
    bool was_closed;
    bool is_done;
};

struct script {
    const struct status *status;
    const struct move_plan *plan;
    GPtrArray *lines;
    GArray *stops; /* The nodes of the plan. */
    bool *evicted; /* By move. */
};

static void append_word(GString *line, const char *word)
{
    bool is_plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:@")];
    g_autofree char *valid = g_utf8_make_valid(word, -1);
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(valid);

    g_string_append_c(line, ' ');
    for (const char *at = quoted ? quoted : word; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(line,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
}

static void append_joined(GString *line, const char *prefix, const char *rest)
{
    g_autofree char *word = g_strconcat(prefix, rest, NULL);

    append_word(line, word);
}

void remedy_commands_address(struct status *status, const char *context, const char *kubeconfig)
{
    GString *options = arena_string(status->arena);

    if (kubeconfig)
        append_joined(options, "--kubeconfig=", kubeconfig);
    if (context)
        append_joined(options, "--context=", context);
    status->kubectl_options = options->str;
}

static GString *begin(const struct script *script, const char *verb)
{
    GString *line = g_string_new("kubectl");
    const char *options = script->status->kubectl_options;

    g_string_append_printf(line, "%s %s", options ? options : "", verb);
    return line;
}

static void append_node(const struct script *script, GString *line, uint32_t node)
{
    const char *name = status_node_name(script->status, node);

    append_joined(line, *name == '-' ? "node/" : "", name);
}

static struct stop *stop_at(const struct script *script, guint index)
{
    return &g_array_index(script->stops, struct stop, index);
}

static struct stop *stop_of(const struct script *script, uint32_t node)
{
    bool is_closed = mig_node_spec(script->status->cluster, node)->cordoned;

    for (guint i = 0; i < script->stops->len; i++)
        if (stop_at(script, i)->node == node)
            return stop_at(script, i);
    g_array_append_vals(
        script->stops,
        &(struct stop){.node = node, .is_closed = is_closed, .was_closed = is_closed}, 1);
    return stop_at(script, script->stops->len - 1);
}

/* Close or open every stop but two, which may be NULL. One that was closed before stays so. */
static void set_all(const struct script *script, bool closed, const struct stop *except,
                    const struct stop *also_except)
{
    GString *line = NULL;

    for (guint i = 0; i < script->stops->len; i++) {
        struct stop *stop = stop_at(script, i);

        if (stop == except || stop == also_except || stop->was_closed || stop->is_closed == closed)
            continue;
        line = line ? line : begin(script, closed ? "cordon" : "uncordon");
        append_node(script, line, stop->node);
        stop->is_closed = closed;
    }
    if (line)
        g_ptr_array_add(script->lines, g_string_free(line, false));
}

static void open_one(const struct script *script, struct stop *stop)
{
    if (!stop->is_closed || stop->was_closed)
        return;

    GString *line = begin(script, "uncordon");

    append_node(script, line, stop->node);
    g_ptr_array_add(script->lines, g_string_free(line, false));
    stop->is_closed = false;
}

/* MIG_NO_NODE stands for any. */
static bool is_due(const struct script *script, uint32_t move, uint32_t from, uint32_t to)
{
    const struct pod_move *own = &script->plan->moves[move];

    return !script->evicted[move] && (from == MIG_NO_NODE || own->from == from) &&
           (to == MIG_NO_NODE || own->to.node == to);
}

static bool any_due(const struct script *script, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; i < script->plan->move_count; i++)
        if (is_due(script, i, from, to))
            return true;
    return false;
}

static const char *space_of(const struct script *script, uint32_t move)
{
    return shape_namespace(script->plan->moves[move].pod->shape->source);
}

/* The label's value depends on the pods, so one that an earlier attempt left selects no others. */
static void drain(const struct script *script, struct stop *from, uint32_t to)
{
    const struct move_plan *plan = script->plan;
    bool has_empty_dir = false;
    guint hash = 0;

    if (!any_due(script, from->node, to))
        return;
    for (uint32_t i = 0; i < plan->move_count; i++) {
        if (is_due(script, i, from->node, to)) {
            hash = (hash * 31 + g_str_hash(space_of(script, i))) * 31 +
                   g_str_hash(plan->moves[i].pod->name);
            has_empty_dir |= plan->moves[i].pod->shape->source->life.has_empty_dir;
        }
    }
    for (uint32_t i = 0; i < plan->move_count; i++) {
        if (!is_due(script, i, from->node, to))
            continue;

        GString *line = begin(script, "label --overwrite");

        append_joined(line, "--namespace=", space_of(script, i));
        for (uint32_t j = i; j < plan->move_count; j++) {
            if (is_due(script, j, from->node, to) &&
                g_str_equal(space_of(script, i), space_of(script, j))) {
                append_joined(line, "pod/", plan->moves[j].pod->name);
                script->evicted[j] = true;
            }
        }
        g_string_append_printf(line, " " MOVE_LABEL "=%08x", hash);
        g_ptr_array_add(script->lines, g_string_free(line, false));
    }

    GString *line = begin(script, "drain");

    append_node(script, line, from->node);
    g_string_append_printf(line, " --pod-selector=" MOVE_LABEL "=%08x --timeout=10m%s", hash,
                           has_empty_dir ? " --delete-emptydir-data" : "");
    g_ptr_array_add(script->lines, g_string_free(line, false));
    from->is_closed = true;
}

/* A destination that no pod still has to leave comes first, and the Pending pods' nodes last. */
static struct stop *next_destination(const struct script *script)
{
    struct stop *best = NULL;
    int least = INT_MAX;

    for (uint32_t i = 0; i < script->plan->move_count; i++) {
        struct stop *stop = stop_of(script, script->plan->moves[i].to.node);
        int rank = 2 * stop->is_target + any_due(script, stop->node, MIG_NO_NODE);

        if (!stop->is_done && rank < least) {
            best = stop;
            least = rank;
        }
    }
    return best;
}

/* A Pending pod's node opens only when all the room on it has been made. */
static void fill(const struct script *script, struct stop *to)
{
    struct stop *first = any_due(script, to->node, MIG_NO_NODE) ? to : NULL;

    for (guint i = 0; !first && i < script->stops->len; i++)
        if (any_due(script, stop_at(script, i)->node, to->node))
            first = stop_at(script, i);
    set_all(script, true, to, first); /* A drain closes its own node. */
    drain(script, to, MIG_NO_NODE);
    if (!to->is_target)
        open_one(script, to);
    for (guint i = 0; i < script->stops->len; i++)
        drain(script, stop_at(script, i), to->node);
    open_one(script, to);
    to->is_done = true;
    if (script->stops->len > 1)
        g_ptr_array_add(script->lines, g_strdup(SETTLE));
}

GPtrArray *remedy_commands(const struct status *status, const struct move_plan *plan)
{
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(struct stop));
    g_autofree bool *evicted = g_new0(bool, plan->move_count + 1);
    struct script script = {status, plan, g_ptr_array_new_with_free_func(g_free), stops, evicted};

    for (uint32_t i = 0; i < plan->place_count; i++)
        stop_of(&script, plan->places[i].node)->is_target = true;
    for (uint32_t i = 0; i < plan->move_count; i++) {
        stop_of(&script, plan->moves[i].from);
        stop_of(&script, plan->moves[i].to.node);
    }
    for (struct stop *to = next_destination(&script); to; to = next_destination(&script))
        fill(&script, to);
    set_all(&script, false, NULL, NULL);
    return script.lines;
}
