#include "cli/files/kubectl.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traces/input/value.h"

#define MOST_COMPLAINT_BYTES 4096

/* Pods come before what they refer to, so that a pod created in between is not missing its claim.
 * A kind that the cluster does not have is passed over. The readers refuse a pod whose claim,
 * or whose node's slices, are missing. */
static const struct kind {
    const char *resource;
    const char *if_missing; /* NULL if there is no answer without it. */
} kinds[] = {
    {"pods", NULL},
    {"nodes", NULL},
    {"resourceslices.resource.k8s.io", "GPUs that only a DRA driver offers are not seen"},
    {"deviceclasses.resource.k8s.io", "a class of devices other than NVIDIA's own is not known"},
    {"resourceclaims.resource.k8s.io", "the devices of pods with claims are not known"},
    {"resourceclaimtemplates.resource.k8s.io", "what a new or moved pod would claim is not known"},
    {"devicetaintrules.resource.k8s.io", "a device that such a rule taints counts as free"},
    {"namespaces", "pod affinity that selects namespaces by their labels can be misjudged"},
    {"persistentvolumeclaims", "a pod may seem to fit on a node that its volume cannot reach"},
    {"persistentvolumes", "a pod may seem to fit on a node that its volume cannot reach"},
    {"poddisruptionbudgets.policy", "a move may be proposed that a budget forbids"},
    {"priorityclasses.scheduling.k8s.io", "a pod of --fit that names a class seems to be rejected"},
    {"runtimeclasses.node.k8s.io", "a pod of --fit lacks its runtime's overhead and node selector"},
    {"limitranges", "a pod of --fit lacks its namespace's default requests"},
    {"podgroups.scheduling.x-k8s.io", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.volcano.sh", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.run.ai", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.k8s.io", "the pods of a gang are judged one by one"},
};

/* Sets `*complaint` to what kubectl said if it failed. False if it could not be run. */
static bool get(const struct kubectl_options *options, const char *resource, int output,
                char **complaint, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    g_autofree char *context =
        options->context ? g_strconcat("--context=", options->context, NULL) : NULL;
    g_autofree char *config =
        options->kubeconfig ? g_strconcat("--kubeconfig=", options->kubeconfig, NULL) : NULL;
    GPid child = 0;
    int errors = -1;
    int outcome = 0;
    char chunk[MOST_COMPLAINT_BYTES];

    g_strv_builder_add_many(builder, "kubectl", "get", resource, "--all-namespaces", "-o", "json",
                            NULL);
    g_strv_builder_add_many(builder, context, NULL);
    g_strv_builder_add_many(builder, config, NULL);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
            NULL, NULL, -1, output, -1, NULL, NULL, 0, &child, NULL, NULL, &errors, &problem))
        return INPUT_FAIL(error, (struct location){0},
                          "with no file, status asks kubectl, which cannot be run: %s. Install it, "
                          "or give the output of \"kubectl get nodes,pods -A -o json\" as a file",
                          problem->message);
    for (ssize_t size = 0; (size = read(errors, chunk, sizeof chunk)) > 0;) {
        g_string_append_len(said, chunk, size);
        g_string_erase(said, 0, (gssize)(said->len - MIN(said->len, sizeof chunk)));
    }
    close(errors);
    if (waitpid(child, &outcome, 0) < 0 || !g_spawn_check_wait_status(outcome, &problem)) {
        const char *last_line = strrchr(g_strstrip(said->str), '\n');

        *complaint = g_utf8_make_valid(last_line                ? last_line + 1
                                       : *said->str || !problem ? said->str
                                                                : problem->message,
                                       -1);
        for (char *at = *complaint; *at; at++)
            *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    }
    return true;
}

static bool judge_failure(const struct kind *kind, const char *complaint, GPtrArray *warnings,
                          GError **error)
{
    g_autofree char *lower = g_ascii_strdown(complaint, -1);

    if (kind->if_missing &&
        text_contains_any(lower, KEYS("doesn't have a resource type",
                                      "could not find the requested resource", "no matches for")))
        return true;
    if (!kind->if_missing || !strstr(lower, "forbidden"))
        return INPUT_FAIL(
            error, (struct location){0}, "kubectl could not list %s%s: %s", kind->resource,
            strstr(lower, "forbidden") ? ", and without all of them any answer would be wrong" : "",
            complaint);
    input_warn(warnings, (struct location){0}, "this account may not list %s, so %s",
               kind->resource, kind->if_missing);
    return true;
}

char **kubectl_list(const struct kubectl_options *options, struct input_copies *copies,
                    GPtrArray *warnings, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *name = g_strconcat("kubectl get ", kind->resource, NULL);
        g_autofree char *complaint = NULL;
        int output = input_copies_add(copies, name, error);

        if (output < 0 || !get(options, kind->resource, output, &complaint, error) ||
            (complaint && !judge_failure(kind, complaint, warnings, error)))
            return NULL;
        if (!complaint)
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}
