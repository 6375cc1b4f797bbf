#include "bench/report/deployment.h"

#include <string.h>

#include "bench/report/conclusion.h"
#include "bench/study/estimate.h"
#include "traces/model/node.h"

/* Who gives out the cluster's devices, and whether it matters which one a pod gets. */
struct devices {
    bool by_dra;
    bool by_plugin;
    bool are_shared;
};

static struct devices devices_of(const struct loader *loader)
{
    struct devices devices = {0};
    bool asks_plugin = false;
    bool has_plugin = false;

    for (uint32_t i = 0; i < shapes_request_count(loader->shapes); i++) {
        const struct mig_request_spec *request = shapes_request(loader->shapes, i);

        for (size_t j = 0; j < request->want_count; j++) {
            /* A claim's device class has no slash, and a resource has. */
            *(strchr(request->wants[j].resource, '/') ? &asks_plugin : &devices.by_dra) = true;
            devices.are_shared |= request->wants[j].share > 0;
        }
    }
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &g_array_index(loader->nodes, struct mig_node_spec, i);
        unsigned dynamic = node_gpus_in_mode(node, MIG_MODE_DYNAMIC);

        devices.by_dra |= dynamic > 0; /* The device plugin cuts no instances. */
        has_plugin |= dynamic < node->gpu_count && !node->claims_only;
        devices.are_shared |= node->plugin && node->plugin->shared_count;
    }
    devices.by_plugin = asks_plugin && has_plugin;
    return devices;
}

static bool is_stock(const struct mig_policy *policy)
{
    return policy == mig_builtin_find(STOCK_POLICY) || policy == mig_builtin_find("kube-scheduler");
}

struct pairing pairing_of(const struct scenario *scenario, guint policy)
{
    const struct policy_choice *own = policy_at(scenario, policy);
    struct pairing pairing = {is_stock(own->allocation) ? NOT_RUN : policy, NOT_RUN};

    for (guint i = 0; i < scenario->policies->len; i++) {
        const struct policy_choice *other = policy_at(scenario, i);

        if (other->placement != own->placement)
            continue;
        if (is_stock(other->allocation))
            pairing.node_only = i;
        else if (other->allocation == own->placement && pairing.full == NOT_RUN)
            pairing.full = i;
    }
    return pairing;
}

static struct phrase name_of_node_only(const struct scenario *scenario, struct pairing pairing)
{
    if (pairing.node_only != NOT_RUN)
        return phrase_printable(policy_at(scenario, pairing.node_only)->name);

    const struct policy_choice *full = policy_at(scenario, pairing.full);

    return phrase_printf(
        "%s%s", SHOWN(full->placement == full->allocation ? full->name : full->placement->name),
        is_stock(full->placement) ? "" : "+" STOCK_POLICY);
}

static void append_what_can_be_had(GString *text, struct devices devices, const char *full,
                                   const char *node_only)
{
    if (devices.by_dra && !devices.by_plugin)
        g_string_append_printf(text,
                               "You can have all of %s: migsim serve chooses both node and device "
                               "for pods that use DRA claims. With the node alone, you get %s.",
                               full, node_only);
    else if (devices.by_dra)
        g_string_append_printf(text,
                               "You can have %s for pods that use DRA claims, where migsim serve "
                               "chooses both node and device. For those of the device plugin it "
                               "chooses only the node, which is %s.",
                               full, node_only);
    else if (devices.are_shared)
        g_string_append_printf(text,
                               "You can have only %s, and not all of %s: without DRA, migsim serve "
                               "chooses the node but not the device.",
                               node_only, full);
    else
        g_string_append_printf(text,
                               "You can have %s with migsim serve. It chooses only the node, but "
                               "here a node's devices of one kind are alike.",
                               full);
}

char *deployment_note(const struct scenario *scenario, guint policy, const char *gains)
{
    const struct policy_choice *own = policy_at(scenario, policy);

    if (is_stock(own->placement) && is_stock(own->allocation))
        return NULL;

    struct pairing pairing = pairing_of(scenario, policy);
    struct devices devices = devices_of(scenario->loader);
    struct phrase node_only = name_of_node_only(scenario, pairing);
    GString *text = g_string_new(NULL);

    if (pairing.full == NOT_RUN)
        g_string_printf(text, "You can have %s with migsim serve, since it chooses only the node.",
                        node_only.text);
    else
        append_what_can_be_had(text, devices, SHOWN(policy_at(scenario, pairing.full)->name),
                               node_only.text);
    if (gains)
        g_string_append_printf(text, " %s", gains);
    else if (pairing.node_only == NOT_RUN && (devices.by_dra || devices.are_shared))
        g_string_append_printf(text, " Add %s to the policies to measure it.", node_only.text);
    return g_string_free(text, false);
}

static bool is_run_both_ways(const struct scenario *scenario, guint policy)
{
    struct pairing pairing = pairing_of(scenario, policy);

    return pairing.full != NOT_RUN && pairing.node_only != NOT_RUN;
}

static char *gains_of(const struct run_set *set, struct pairing pairing, struct choice choice)
{
    struct choice full = {pairing.full, choice.reference, choice.figure, false};
    struct choice node_only = {pairing.node_only, choice.reference, choice.figure, false};
    const char *caveat = why_waits_mislead(set, pairing.node_only);

    return g_strdup_printf("Against %s, choosing both %s, and choosing the node alone %s%s%s.",
                           SHOWN(run_set_policy(set, choice.reference)),
                           phrase_change(set, full, choice.figure).text,
                           phrase_change(set, node_only, choice.figure).text,
                           caveat ? ", but " : "", caveat ? caveat : "");
}

char *deployment_of_run(const struct scenario *scenario, const struct run_set *set)
{
    struct choice choice = choose_policy(set);
    guint policy = choice.policy;

    if (policy == choice.reference)
        for (policy = 0; policy < set->policies && !is_run_both_ways(scenario, policy);)
            policy++;
    if (policy == set->policies || run_set_is_fill(set))
        return NULL;

    g_autofree char *gains = is_run_both_ways(scenario, policy)
                                 ? gains_of(set, pairing_of(scenario, policy), choice)
                                 : NULL;

    return deployment_note(scenario, policy, gains);
}
