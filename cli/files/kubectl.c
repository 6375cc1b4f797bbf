#include "cli/files/kubectl.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traces/input/value.h"

#define MOST_COMPLAINT_BYTES 4096
#define NAME_OF(resource) UNSEEN_INPUT("kubectl get " resource)
#define CLAIMS "resourceclaims.resource.k8s.io"
#define TEMPLATES "resourceclaimtemplates.resource.k8s.io"
#define OF_KUEUE ".kueue.x-k8s.io"
#define CLUSTER_QUEUES "clusterqueues" OF_KUEUE
#define LOCAL_QUEUES "localqueues" OF_KUEUE
#define FLAVORS "resourceflavors" OF_KUEUE
#define CONFIG_MAPS "configmaps"
#define QUOTAS_UNKNOWN "it is not known which of Kueue's quotas is short"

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
    {CLAIMS, "the devices of pods with claims are not known"},
    {TEMPLATES, "what a new or moved pod would claim is not known"},
    {"devicetaintrules.resource.k8s.io", "a device that such a rule taints counts as free"},
    {"namespaces", "pod affinity that selects namespaces by their labels can be misjudged"},
    {"persistentvolumeclaims", "a pod may seem to fit on a node that its volume cannot reach"},
    {"persistentvolumes", "a pod may seem to fit on a node that its volume cannot reach"},
    {"poddisruptionbudgets.policy", "a move may be proposed that a budget forbids"},
    {"jobs.batch", "a move may be proposed that makes a Job fail"},
    {"priorityclasses.scheduling.k8s.io", "a pod of --fit that names a class seems to be rejected"},
    {"runtimeclasses.node.k8s.io", "a pod of --fit lacks its runtime's overhead and node selector"},
    {"limitranges", "a pod of --fit lacks its namespace's default requests"},
    {"podgroups.scheduling.x-k8s.io", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.volcano.sh", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.run.ai", "the pods of a gang are judged one by one"},
    {"podgroups.scheduling.k8s.io", "the pods of a gang are judged one by one"},
    {"resourcequotas", "a pod of --fit may seem to fit although its namespace has no quota left"},
    {"workloads" OF_KUEUE, "of the jobs that wait for Kueue, only batch Jobs are seen"},
    {LOCAL_QUEUES, QUOTAS_UNKNOWN},
    {FLAVORS, QUOTAS_UNKNOWN},
    {CLUSTER_QUEUES, QUOTAS_UNKNOWN},
    {"cohorts" OF_KUEUE, "a queue may be able to borrow more than it seems"},
    {"workloadpriorityclasses" OF_KUEUE, "a job of --fit has the priority of its pods"},
    {CONFIG_MAPS, "Kueue is taken to have its default Configuration"},
};

static char **arguments_for(const struct kubectl_options *options, const char *resource)
{
    GPtrArray *arguments = g_ptr_array_new();
    bool wants_one = strcmp(resource, CONFIG_MAPS) == 0;

    for (const char *const *word =
             KEYS("kubectl", "get", resource, "--all-namespaces", "-o", "json");
         *word; word++)
        g_ptr_array_add(arguments, g_strdup(*word));
    if (wants_one)
        g_ptr_array_add(arguments, g_strdup("--field-selector=metadata.name=kueue-manager-config"));
    if (options->context)
        g_ptr_array_add(arguments, g_strconcat("--context=", options->context, NULL));
    if (options->kubeconfig)
        g_ptr_array_add(arguments, g_strconcat("--kubeconfig=", options->kubeconfig, NULL));
    g_ptr_array_add(arguments, NULL);
    return (char **)g_ptr_array_free(arguments, false);
}

/* The last line that comes through the pipe, safe to print. */
static char *last_line_of(int pipe, bool echoes)
{
    g_autoptr(GString) said = g_string_new(NULL);
    char chunk[MOST_COMPLAINT_BYTES];

    for (ssize_t size = 0; (size = read(pipe, chunk, sizeof chunk)) > 0;) {
        if (echoes)
            (void)fwrite(chunk, 1, (size_t)size, stderr);
        g_string_append_len(said, chunk, size);
        g_string_erase(said, 0, (gssize)(said->len - MIN(said->len, sizeof chunk)));
    }

    const char *line_break = strrchr(g_strstrip(said->str), '\n');
    char *line = g_utf8_make_valid(line_break ? line_break + 1 : said->str, -1);

    for (char *at = line; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return line;
}

/* Sets `*complaint` to what kubectl said if it failed. False if it could not be run. */
static bool get(const struct kubectl_options *options, const struct kind *kind, int output,
                char **complaint, GError **error)
{
    g_auto(GStrv) argv = arguments_for(options, kind->resource);
    g_autoptr(GError) problem = NULL;
    /* At the first call, a credential plug-in may ask the user to log in. */
    bool may_ask = kind == kinds && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    GPid child = 0;
    int errors = -1;
    int outcome = 0;

    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)argv, NULL,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                              (may_ask ? G_SPAWN_CHILD_INHERITS_STDIN : 0),
                                          NULL, NULL, -1, output, -1, NULL, NULL, 0, &child, NULL,
                                          NULL, &errors, &problem))
        return INPUT_FAIL(error, (struct location){0},
                          "with no file, status asks kubectl, which cannot be run: %s. Install it, "
                          "or give the output of \"kubectl get nodes,pods -A -o json\" as a file",
                          problem->message);

    g_autofree char *said = last_line_of(errors, may_ask);

    close(errors);
    if (waitpid(child, &outcome, 0) < 0 || outcome != 0)
        *complaint = g_strdup(*said ? said : "it failed without a message");
    return true;
}

static bool judge_failure(const struct kind *kind, const char *complaint, GPtrArray *warnings,
                          GError **error)
{
    g_autofree char *lower = g_ascii_strdown(complaint, -1);
    bool is_forbidden = strstr(lower, "forbidden") != NULL;

    if (!kind->if_missing)
        return INPUT_FAIL(
            error, (struct location){0}, "kubectl could not list %s%s: %s", kind->resource,
            is_forbidden ? ", and without all of them any answer would be wrong" : "", complaint);
    if (is_forbidden)
        input_warn(warnings, (struct location){0}, "this account may not list %s, so %s",
                   kind->resource, kind->if_missing);
    else if (!text_contains_any(lower,
                                KEYS("doesn't have a resource type",
                                     "could not find the requested resource", "no matches for")))
        input_warn(warnings, (struct location){0}, "kubectl could not list %s, so %s. It said: %s",
                   kind->resource, kind->if_missing, complaint);
    return true;
}

static bool has(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

char **kubectl_list(const struct kubectl_options *options, struct input_copies *copies,
                    GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (strcmp(kind->resource, CONFIG_MAPS) == 0 && !has(names, NAME_OF(CLUSTER_QUEUES)))
            continue;

        g_autofree char *name = g_strdup_printf(NAME_OF("%s"), kind->resource);
        g_autofree char *complaint = NULL;
        int output = input_copies_add(copies, name, error);

        if (output < 0 || !get(options, kind, output, &complaint, error) ||
            (complaint && !judge_failure(kind, complaint, warnings, error)))
            return NULL;
        /* Without these, the ClusterQueues would seem to admit nothing. */
        if (strcmp(kind->resource, CLUSTER_QUEUES) == 0 &&
            !(has(names, NAME_OF(LOCAL_QUEUES)) && has(names, NAME_OF(FLAVORS))))
            continue;
        if (!complaint && (!kind->if_missing || lseek(output, 0, SEEK_END) > 0))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), false);
}

bool kubectl_listed_claims(char *const *names)
{
    return g_strv_contains((const char *const *)names, NAME_OF(CLAIMS)) &&
           g_strv_contains((const char *const *)names, NAME_OF(TEMPLATES));
}
