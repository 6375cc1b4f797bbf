#include "traces/history/past_nodes.h"

#include "traces/history/past_labels.h"
#include "traces/loader/inventory.h"

#define NEVER INT64_MAX

/* The pods of one request that ran on a node. */
struct visit {
    uint32_t request;
    int64_t left_ms; /* When the last one did, or NEVER; 0 if all were there from the start. */
};

struct past_node {
    const struct trace *trace;
    GArray *visits;
};

struct past_nodes {
    GArray *nodes;         /* Of struct past_node, by number. */
    GHashTable *visits;    /* From a node and a request to the place in its visits, plus one. */
    GHashTable *taints_ms; /* From "NODE KEY" to an int64_t. */
    GHashTable *histories; /* The traces that have visits. */
    GArray *closings;
    GArray *reopened;
    int64_t last_end_ms;
};

DEFINE_LOADER_STATE(
    past_nodes, arena_array(arena, sizeof(struct past_node)),
    arena_own_table(arena, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)),
    arena_table(arena, g_free), arena_own_table(arena, g_hash_table_new(NULL, NULL)),
    arena_array(arena, sizeof(struct closing)), arena_array(arena, sizeof(uint32_t)), 0)

GArray *past_nodes_closings(const struct loader *loader)
{
    return past_nodes_of(loader)->closings;
}

const GArray *past_nodes_reopened(const struct loader *loader)
{
    return past_nodes_of(loader)->reopened;
}

void past_nodes_note_taint(struct loader *loader, const char *node, const char *key,
                           int64_t since_ms)
{
    g_hash_table_insert(past_nodes_of(loader)->taints_ms, g_strdup_printf("%s %s", node, key),
                        arena_copy(loader->arena, &since_ms, sizeof since_ms));
}

static struct visit *find_visit(const struct trace *trace, uint32_t node, uint32_t request)
{
    struct past_nodes *all = past_nodes_of(trace->loader);
    int64_t key = (int64_t)request * MAX_NODES + node;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(all->visits, &key));

    g_array_set_size(all->nodes, trace->loader->nodes->len);

    struct past_node *past = &g_array_index(all->nodes, struct past_node, node);

    past->trace = trace;
    if (!past->visits)
        past->visits = arena_array(trace->loader->arena, sizeof(struct visit));
    if (!place) {
        place = g_array_append_vals(past->visits, &(struct visit){request, 0}, 1)->len;
        g_hash_table_insert(all->visits, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(place));
    }
    return &g_array_index(past->visits, struct visit, place - 1);
}

/* On a node with GPUs only their users count. One small pod that was put there by hand must not
 * open it to all others, nor keep it in service. */
void past_nodes_note_pod(const struct trace *trace, uint32_t node, const struct shape *shape,
                         struct recorded_times times, bool is_given)
{
    const struct loader *loader = trace->loader;
    int64_t left_ms = times.ended_ms == NOT_RECORDED ? NEVER : times.ended_ms;

    if (left_ms <= trace->from_ms || loader_ignores(loader, NODE_CHANGES) ||
        (inventory_node(loader, node)->gpu_count && !shape->claims &&
         !shapes_request(loader->shapes, shape->request)->want_count))
        return;

    struct past_nodes *all = past_nodes_of(loader);
    struct visit *visit = find_visit(trace, node, shape->request);

    visit->left_ms = MAX(visit->left_ms, is_given ? 0 : left_ms);
    g_hash_table_add(all->histories, (gpointer)trace);
    all->last_end_ms = MAX(all->last_end_ms, times.ended_ms);
}

static const struct visit *visit_at(const struct past_node *past, guint index)
{
    return &g_array_index(past->visits, struct visit, index);
}

static const struct mig_request_spec *request_at(const struct past_node *past, guint index)
{
    return shapes_request(past->trace->loader->shapes, visit_at(past, index)->request);
}

/* Returns the key of a label that changed, or NULL. None does that some pod there went by. */
static const char *restore_labels(const struct past_node *past, struct mig_node_spec *node)
{
    const char *changed = NULL;

    for (guint i = 0; i < past->visits->len; i++) {
        struct mig_node_spec then = *node;
        const char *key =
            visit_at(past, i)->left_ms && !labels_suit(node, request_at(past, i))
                ? labels_make_suit(past->trace->loader->arena, &then, request_at(past, i))
                : NULL;

        for (guint j = 0; key && j < past->visits->len; j++)
            if (labels_suit(node, request_at(past, j)) && !labels_suit(&then, request_at(past, j)))
                key = NULL;
        if (key) {
            *node = then;
            changed = key;
        }
    }
    return changed;
}

static const struct mig_taint cordon = {CORDON_TAINT, "", MIG_EFFECT_NO_SCHEDULE};

static bool came_later(const struct past_node *past, const struct mig_taint *taint)
{
    for (guint i = 0; taint->effect != MIG_EFFECT_PREFER_NO_SCHEDULE && i < past->visits->len; i++)
        if (!mig_tolerates(request_at(past, i), taint))
            return true;
    return false;
}

/* The node without the cordon and taints that came later. */
struct opening {
    struct mig_node_spec node;
    const char *key;  /* Of one of them; NULL if there are none. */
    int64_t since_ms; /* The earliest date that they have, or NEVER. */
};

static void lift(const struct loader *loader, const char *key, struct opening *opening)
{
    g_autofree char *name = g_strdup_printf("%s %s", opening->node.name, key);
    const int64_t *since_ms = g_hash_table_lookup(past_nodes_of(loader)->taints_ms, name);

    opening->key = key;
    opening->since_ms = MIN(opening->since_ms, since_ms ? *since_ms : NEVER);
}

static struct opening open_node(const struct past_node *past, const struct mig_node_spec *node)
{
    const struct loader *loader = past->trace->loader;
    struct opening opening = {*node, NULL, NEVER};
    struct mig_taint *kept = ARENA_NEW(loader->arena, struct mig_taint, node->taint_count + 1);

    opening.node.taints = kept;
    opening.node.taint_count = 0;
    for (size_t i = 0; i < node->taint_count; i++) {
        const struct mig_taint *taint = &node->taints[i];
        /* Pods tolerate the NoExecute taint of a node that is not Ready, but only for minutes. */
        struct mig_taint lasting = {taint->key, taint->value, MIG_EFFECT_NO_SCHEDULE};

        if (came_later(past, taint_closes(taint) ? &lasting : taint))
            lift(loader, taint->key, &opening);
        else
            kept[opening.node.taint_count++] = *taint;
    }
    if (node->cordoned && came_later(past, &cordon)) {
        opening.node.cordoned = false;
        lift(loader, cordon.key, &opening);
    }
    return opening;
}

/* Not before its last pod has left: the replay may have put that one elsewhere, and then needs the
 * room for another. NEVER if some pod there goes with the new taints, since the node is in use. */
static int64_t closing_ms(const struct past_node *past, const struct mig_node_spec *node,
                          int64_t since_ms)
{
    int64_t at_ms = since_ms == NEVER ? 0 : since_ms;

    for (guint i = 0; i < past->visits->len; i++) {
        const struct mig_request_spec *request = request_at(past, i);
        enum mig_fit fit = mig_check_constraints(request, node);

        if (mig_tolerates(request, &cordon) || !visit_at(past, i)->left_ms)
            continue;
        if (fit != MIG_UNFIT_CORDONED && fit != MIG_UNFIT_TAINT)
            return NEVER;
        at_ms = MAX(at_ms, visit_at(past, i)->left_ms);
    }
    return at_ms;
}

/* From then on a closed node explains nothing, and would only strand a slower replay's last pods.
 */
static int64_t last_demand_ms(const struct past_nodes *all)
{
    g_autoptr(GList) traces = g_hash_table_get_keys(all->histories);
    int64_t last_ms = 0;

    for (const GList *link = traces; link; link = link->next) {
        const struct trace *trace = link->data;

        if (trace->intake->never_scheduled)
            last_ms = MAX(last_ms, all->last_end_ms);
        for (guint i = 0; i < trace->pods->len; i++)
            last_ms = MAX(last_ms, pod_at(trace->pods, i)->arrival_ms);
    }
    return last_ms;
}

/* What was assumed of some nodes, in the words for the first. */
struct remark {
    guint nodes;
    struct phrase text;
};

static void add_remark(struct remark *remark, struct phrase text)
{
    if (!remark->nodes++)
        remark->text = text;
}

static struct phrase phrase_opening(const struct opening *opening, int64_t until_ms)
{
    const char *key = opening->key;
    g_autoptr(GDateTime) date =
        until_ms == NEVER ? NULL : g_date_time_new_from_unix_utc(until_ms / 1000);
    g_autofree char *until = date ? g_date_time_format(date, "until %FT%TZ") : NULL;

    return phrase_printf("node %s %s now, but pods of the history ran on it, so it takes pods %s",
                         SHOWN(opening->node.name),
                         g_str_equal(key, CORDON_TAINT) ? "is cordoned"
                         : g_strv_contains(KEYS(NOT_READY_TAINT, UNREACHABLE_TAINT), key)
                             ? "is not Ready"
                             : FORMATTED("has the taint %s", SHOWN(key)),
                         until ? until : "throughout the replay");
}

struct restoration {
    int64_t last_demand_ms;
    struct remark relabelled;
    struct remark open;
    struct remark closing;
};

static void restore(const struct past_node *past, uint32_t number, struct restoration *done)
{
    const struct loader *loader = past->trace->loader;
    struct mig_node_spec *node = inventory_node(loader, number);
    const char *label = restore_labels(past, node);
    struct opening opening = open_node(past, node);
    int64_t until_ms = closing_ms(past, node, opening.since_ms);

    if (label)
        add_remark(&done->relabelled,
                   phrase_printf("the label %s of node %s would now keep off pods of the history "
                                 "that ran there, so it is taken to be as they ask",
                                 SHOWN(label), SHOWN(node->name)));
    if (!opening.key || until_ms <= past->trace->from_ms)
        return;
    *node = opening.node;
    g_array_append_val(past_nodes_of(loader)->reopened, number);
    if (until_ms > done->last_demand_ms) {
        add_remark(&done->open, phrase_opening(&opening, NEVER));
        return;
    }
    add_remark(&done->closing, phrase_opening(&opening, until_ms));
    g_array_append_vals(past_nodes_closings(loader),
                        &(struct closing){number, past->trace, until_ms}, 1);
}

static void warn(const struct loader *loader, const struct remark *remark)
{
    if (remark->nodes)
        input_warn(loader->warnings, (struct location){0},
                   "%s%s. To take the nodes as they are now, write \"ignore: [" NODE_CHANGES "]\"",
                   remark->text.text,
                   remark->nodes > 1
                       ? FORMATTED("; likewise for %s", COUNTED(remark->nodes - 1, "other node"))
                       : "");
}

void past_nodes_restore(struct loader *loader)
{
    const struct past_nodes *all = past_nodes_of(loader);
    struct restoration done = {.last_demand_ms = last_demand_ms(all)};

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);
        /* A node that the scenario describes is meant to be as it is. */
        guint end = group->pattern ? 0 : MIN(group->first + group->count, all->nodes->len);

        for (guint node = group->first; node < end; node++)
            if (g_array_index(all->nodes, struct past_node, node).visits)
                restore(&g_array_index(all->nodes, struct past_node, node), node, &done);
    }
    warn(loader, &done.open);
    warn(loader, &done.closing);
    warn(loader, &done.relabelled);
}
