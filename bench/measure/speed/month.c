#include "bench/measure/speed/month.h"

#include <errno.h>
#include <math.h>

#include "traces/input/value.h"

#define TEAM_COUNT 50
#define COHORT_COUNT 5
#define HOUR_S 3600.0
#define DAY_S (24 * HOUR_S)
#define DAILY_SWING 0.4
#define TEAM_SIGMA 0.5 /* Of a team's demand, from day to day. */
#define DURATION_SIGMA 1.5
#define LONGEST_S (7 * DAY_S)
#define SERVICE_PRIORITY 1000

#define H100 "H100-SXM5-80GB"
#define A100 "A100-SXM4-80GB"

/* Kueue tries their flavors in this order. Counts are of a cluster of 100 nodes. */
static const struct pool {
    const char *name;
    const char *keys;
    unsigned nodes;
    unsigned most_nodes;
    unsigned gpus; /* These three are of one node. */
    unsigned cpus;
    unsigned gibibytes;
    double quota; /* The share of it that the teams get. The rest is left for services. */
} pools[] = {
    {"h100", "gpu: " H100, 40, 40, 8, 192, 2048, 1},
    {"a100", "gpu: " A100 ", mig: dynamic", 25, 25, 8, 128, 1024, 0.9},
    {"burst", "gpu: " H100, 10, 15, 8, 192, 2048, 1},
    {"l40s", "gpu: L40S", 15, 15, 4, 96, 768, 0.55},
    {"t4",
     "gpu: T4, plugin_config: {sharing: {timeSlicing: {renameByDefault: true, "
     "resources: [{name: nvidia.com/gpu, replicas: 4}]}}}",
     10, 10, 4, 96, 768, 1},
};

enum form {
    JOB,
    NOTEBOOK,
    TRAINING, /* It has checkpoints, so it keeps its work when it is recreated. */
    SERVICE,  /* A Deployment outside Kueue, whose replicas shun each other's nodes. */
};

static const struct kind {
    enum form form;
    unsigned most_pods; /* It has 2, 4 and so on up to this many, each half as often; or else 1. */
    const char *resource;
    double count;
    double gpus; /* What one pod's devices weigh. */
    const char *models;
    double busy_gpus; /* That its pods would hold in a cluster of 100 nodes, on average. */
    double mean_hours;
} kinds[] = {
    {TRAINING, 16, "gpu", 8, 8, H100, 150, 12},
    {TRAINING, 4, "gpu", 4, 4, H100 "|" A100, 40, 3},
    {TRAINING, 1, "gpu", 8, 8, H100, 50, 4},
    {JOB, 1, "gpu", 4, 4, H100 "|" A100, 30, 2},
    {JOB, 1, "gpu", 2, 2, H100 "|" A100, 30, 2},
    {JOB, 1, "gpu", 1, 1, H100 "|" A100, 110, 3},
    {JOB, 1, "3g.40gb", 1, 0.5, A100, 25, 4},
    {JOB, 1, "2g.20gb", 1, 0.25, A100, 15, 4},
    {JOB, 1, "1g.10gb", 1, 0.125, A100, 10, 4},
    {JOB, 1, "gpu", 0.5, 0.5, "L40S", 13, 4},
    {JOB, 1, "gpu", 0.25, 0.25, "L40S", 10, 4},
    {NOTEBOOK, 1, "nvidia.com/gpu.shared", 1, 0.25, "T4", 25, 6},
    {SERVICE, 16, "nvidia.com/gpu", 1, 1, "l40s", 28, 24},
    {SERVICE, 16, "nvidia.com/mig-3g.40gb", 1, 0.5, "a100", 25, 24},
};

struct month {
    const char *directory;
    unsigned hundreds; /* Of nodes. */
    GRand *random;
    GString *scenario;
    GString *trace;
    double rates[G_N_ELEMENTS(kinds)]; /* Of jobs, in a second. */
    double demands[TEAM_COUNT];        /* On the present day. */
    double now_s;
    unsigned jobs;
};

static bool save(const struct month *month, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(month->directory, name, NULL);

    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    0666, error);
}

/* The largest team is 13 times the size of the smallest. */
static double team_share(unsigned team)
{
    double sum = 0;

    for (unsigned each = 0; each < TEAM_COUNT; each++)
        sum += 1.0 / (each + 4);
    return 1.0 / (team + 4) / sum;
}

#define OBJECT "---\n{apiVersion: kueue.x-k8s.io/v1beta2, "
#define EIGHTHS(resource, count)                                                                   \
    "{input: nvidia.com/" resource ", strategy: Replace, outputs: {example.com/eighths: " #count   \
    "}}"

static void append_team(GString *text, unsigned team, unsigned hundreds)
{
    g_string_append_printf(
        text,
        OBJECT "kind: LocalQueue, metadata: {name: default, namespace: team-%u}, "
               "spec: {clusterQueue: team-%u}}\n" OBJECT
               "kind: ClusterQueue, metadata: {name: team-%u}, spec: {cohortName: cohort-%u, "
               "namespaceSelector: {}, preemption: {reclaimWithinCohort: Any, withinClusterQueue: "
               "LowerPriority}, resourceGroups: [{coveredResources: [example.com/eighths, cpu, "
               "memory], flavors: [",
        team, team, team, team % COHORT_COUNT);
    for (const struct pool *pool = pools; pool < pools + G_N_ELEMENTS(pools); pool++) {
        double nodes = team_share(team) * pool->quota * pool->most_nodes * hundreds;

        g_string_append_printf(text,
                               "\n {name: %s, resources: [{name: example.com/eighths, "
                               "nominalQuota: %.0f}, {name: cpu, nominalQuota: %.0f}, "
                               "{name: memory, nominalQuota: %.0fGi}]},",
                               pool->name, nodes * pool->gpus * 8, nodes * pool->cpus,
                               nodes * pool->gibibytes);
    }
    g_string_append(text, "]}]}}\n");
}

static bool write_quotas(const struct month *month, GError **error)
{
    static const char *const transformations[] = {
        EIGHTHS("gpu", 8),         EIGHTHS("gpu.shared", 2),  EIGHTHS("mig-1g.10gb", 1),
        EIGHTHS("mig-2g.20gb", 2), EIGHTHS("mig-3g.40gb", 4), NULL};
    g_autofree char *list = g_strjoinv(", ", (char **)transformations);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text,
                    "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, "
                    "resources: {transformations: [%s]}}\n",
                    list);
    for (const struct pool *pool = pools; pool < pools + G_N_ELEMENTS(pools); pool++)
        g_string_append_printf(
            text,
            OBJECT "kind: ResourceFlavor, metadata: {name: %s}, spec: {nodeLabels: {pool: %s}}}\n",
            pool->name, pool->name);
    for (unsigned team = 0; team < TEAM_COUNT; team++)
        append_team(text, team, month->hundreds);
    return save(month, "quotas.yaml", text, error);
}

static void begin_scenario(const struct month *month)
{
    g_string_append(month->scenario, "policies: [best-fit]\nquotas: {file: quotas.yaml}\nevents:\n"
                                     "- {do: fail-node, nodes: all, mtbf: 150d, for: 4h}\n"
                                     "- {do: fail-gpu, nodes: all, mtbf: 150d, for: 12h, "
                                     "evict: true}\n"
                                     "- {do: drain, nodes: all, mtbf: 90d, for: 30m}\ncluster:\n");
    for (const struct pool *pool = pools; pool < pools + G_N_ELEMENTS(pools); pool++) {
        g_string_append_printf(month->scenario,
                               "- {name: %s, count: %u, %s, gpus: %u, cpu: %u, memory: %uGi, "
                               "labels: {pool: %s}",
                               pool->name, pool->nodes * month->hundreds, pool->keys, pool->gpus,
                               pool->cpus, pool->gibibytes, pool->name);
        if (pool->most_nodes > pool->nodes)
            g_string_append_printf(month->scenario, ", autoscale: {min: 0, max: %u}",
                                   pool->most_nodes * month->hundreds);
        g_string_append(month->scenario, "}\n");
    }
    g_string_append(month->scenario,
                    "workload:\n- {file: jobs.csv, measured_on: H100-SXM5-80GB}\n");
}

static double sum_of(const double *weights, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    return sum;
}

static unsigned draw_index(GRand *random, const double *weights, size_t count)
{
    double left = g_rand_double(random) * sum_of(weights, count);
    unsigned index = 0;

    while (index + 1 < count && (left -= weights[index]) > 0)
        index++;
    return index;
}

/* With a mean of 1. */
static double draw_lognormal(GRand *random, double sigma)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return exp(sigma * radius * cos(2 * G_PI * g_rand_double(random)) - sigma * sigma / 2);
}

static unsigned draw_pod_count(GRand *random, const struct kind *kind)
{
    unsigned pods = MIN(kind->most_pods, 2);

    while (pods < kind->most_pods && g_rand_boolean(random))
        pods *= 2;
    return pods;
}

/* Each doubling that may follow adds one pod to the mean. */
static double mean_pod_count(const struct kind *kind)
{
    return 1 + log2(kind->most_pods);
}

static void draw_demands(struct month *month)
{
    for (unsigned team = 0; team < TEAM_COUNT; team++)
        month->demands[team] = team_share(team) * draw_lognormal(month->random, TEAM_SIGMA);
}

/* Arrivals at the highest rate of the day, thinned. */
static void await_job(struct month *month)
{
    double peak = sum_of(month->rates, G_N_ELEMENTS(kinds)) * (1 + DAILY_SWING);
    double day = floor(month->now_s / DAY_S);

    do
        month->now_s -= log(1 - g_rand_double(month->random)) / peak;
    while (g_rand_double(month->random) * (1 + DAILY_SWING) >
           1 - DAILY_SWING * cos(2 * G_PI * month->now_s / DAY_S));
    if (floor(month->now_s / DAY_S) > day)
        draw_demands(month);
}

struct job {
    const struct kind *kind;
    unsigned pods;
    double duration_s;
    double cpus;
    double gibibytes;
};

static struct job draw_job(struct month *month)
{
    struct job job = {.kind = &kinds[draw_index(month->random, month->rates, G_N_ELEMENTS(kinds))]};

    job.pods = draw_pod_count(month->random, job.kind);
    job.duration_s = job.kind->mean_hours * HOUR_S * draw_lognormal(month->random, DURATION_SIGMA);
    job.duration_s = CLAMP(job.duration_s, 1, LONGEST_S);
    job.cpus = job.kind->gpus * 4 * g_rand_int_range(month->random, 1, 5);
    job.gibibytes = job.kind->gpus * (32 << g_rand_int_range(month->random, 0, 3));
    return job;
}

static void append_job(struct month *month, const struct job *job)
{
    static const double priorities[] = {3, 6, 1}; /* Weights of 0, 100 and 200. */
    const struct kind *kind = job->kind;
    unsigned team = draw_index(month->random, month->demands, TEAM_COUNT);
    unsigned priority = 100 * draw_index(month->random, priorities, G_N_ELEMENTS(priorities));

    for (unsigned pod = 0; pod < job->pods; pod++) {
        g_string_append_printf(month->trace, "job-%u-%u,%.3f,%.0f,%s,%g,%g,%gGi,%u,team-%u,%s,%s,",
                               month->jobs, pod, month->now_s, job->duration_s, kind->resource,
                               kind->count, job->cpus, job->gibibytes, priority, team, kind->models,
                               kind->form == TRAINING ? "deployment" : "job");
        if (job->pods > 1)
            g_string_append_printf(month->trace, "job-%u", month->jobs);
        g_string_append(month->trace, kind->form == NOTEBOOK ? ",0.3\n" : ",\n");
    }
}

static bool write_service(const struct month *month, const struct job *job, GError **error)
{
    g_autofree char *name = g_strdup_printf("service-%u", month->jobs);
    g_autofree char *file = g_strdup_printf("%s.yaml", name);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(
        text,
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: serving}, spec: "
        "{replicas: %u, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: "
        "{app: %s}}, spec: {priority: %d, nodeSelector: {pool: %s}, affinity: {podAntiAffinity: "
        "{requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: "
        "{app: %s}}, topologyKey: kubernetes.io/hostname}]}}, containers: [{name: model, "
        "resources: {limits: {%s: %g, cpu: %g, memory: %gGi}}}]}}}}\n",
        name, job->pods, name, name, SERVICE_PRIORITY, job->kind->models, name, job->kind->resource,
        job->kind->count, job->cpus, job->gibibytes);
    g_string_append_printf(month->scenario, "- {file: %s, at: %.3f, duration: %.0f}\n", file,
                           month->now_s, job->duration_s);
    return save(month, file, text, error);
}

static bool draw_workload(struct month *month, unsigned pods, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        month->rates[i] =
            month->hundreds * kinds[i].busy_gpus /
            (mean_pod_count(&kinds[i]) * kinds[i].gpus * kinds[i].mean_hours * HOUR_S);
    draw_demands(month);
    for (; pods; month->jobs++) {
        await_job(month);

        struct job job = draw_job(month);

        job.pods = MIN(job.pods, pods);
        pods -= job.pods;
        if (job.kind->form != SERVICE)
            append_job(month, &job);
        else if (!write_service(month, &job, error))
            return false;
    }
    return true;
}

bool write_month(const char *directory, unsigned pods, unsigned nodes, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) scenario = g_string_new(NULL);
    g_autoptr(GString) trace = g_string_new("name,arrival,duration,resource,count,cpu,memory,"
                                            "priority,namespace,gpu_spec,recreated_by,gang,busy\n");
    struct month month = {directory, nodes / 100, random, scenario, .trace = trace};

    if (g_mkdir_with_parents(directory, 0777) != 0)
        return INPUT_FAIL(error, ((struct location){directory, 0}), "%s", g_strerror(errno));
    begin_scenario(&month);
    return draw_workload(&month, pods, error) && write_quotas(&month, error) &&
           save(&month, "jobs.csv", trace, error) && save(&month, "month.yaml", scenario, error);
}
