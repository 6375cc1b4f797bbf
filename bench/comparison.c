#include "bench/comparison.h"

#include <string.h>

#include "sim/explain/pod_log.h"
#include "sim/run/replay.h"

#define PROGRESS_INTERVAL_US (G_USEC_PER_SEC / 5)

/* One seed's pods: made for the first policy that needs them, and dropped after the last. */
struct seed {
    GMutex lock;
    GArray *pods;
    unsigned users_left;
};

struct task {
    GString *pod_log;
    gint progress;
    bool done;
};

struct work {
    const struct comparison *comparison;
    struct seed *seeds;
    struct task *tasks;
    GArray *runs;
    guint most_ahead; /* Logs wait in memory for their turn, so no thread may get far ahead. */
    GMutex lock;      /* Guards the rest, and each task's `done`. */
    GCond logged;
    GCond ended;
    guint collected; /* The tasks before this one are done, and their logs written. */
    bool is_over;
};

static bool replay_task(struct work *work, size_t index, GError **error)
{
    const struct scenario *scenario = work->comparison->scenario;
    struct task *task = &work->tasks[index];
    struct seed *seed = &work->seeds[index / scenario->policies->len];
    struct replay replay = {.scenario = scenario,
                            .policy = &g_array_index(scenario->policies, struct policy_choice,
                                                     index % scenario->policies->len),
                            .seed = work->comparison->seeds.first + index / scenario->policies->len,
                            .pod_log = work->comparison->pod_log ? g_string_new(NULL) : NULL,
                            .progress = &task->progress};

    task->pod_log = replay.pod_log;
    g_mutex_lock(&seed->lock);
    if (!seed->pods)
        seed->pods = workload_pods(scenario->workload, replay.seed, error);
    replay.pods = seed->pods;
    g_mutex_unlock(&seed->lock);

    bool done = replay.pods && replay_run(&replay, run_at(work->runs, index), error);

    g_atomic_int_set(&task->progress, 1000);
    g_mutex_lock(&seed->lock);
    if (--seed->users_left == 0)
        g_clear_pointer(&seed->pods, g_array_unref);
    g_mutex_unlock(&seed->lock);
    return done;
}

static void collect(struct work *work)
{
    const struct comparison *comparison = work->comparison;

    for (; work->collected < work->runs->len && work->tasks[work->collected].done;
         work->collected++) {
        g_autoptr(GString) log = g_steal_pointer(&work->tasks[work->collected].pod_log);

        if (log)
            comparison->pod_log(comparison->data, log->str, log->len);
    }
}

static bool run_task(void *data, size_t index, GError **error)
{
    struct work *work = data;

    g_mutex_lock(&work->lock);
    while (work->comparison->pod_log && !work->is_over &&
           index > work->collected + work->most_ahead)
        g_cond_wait(&work->logged, &work->lock);
    g_mutex_unlock(&work->lock);

    bool done = replay_task(work, index, error);

    g_mutex_lock(&work->lock);
    work->tasks[index].done = done;
    work->is_over |= !done;
    collect(work);
    g_cond_broadcast(&work->logged);
    g_mutex_unlock(&work->lock);
    return done;
}

static gpointer report_progress(gpointer data)
{
    struct work *work = data;

    g_mutex_lock(&work->lock);
    while (!work->is_over && !g_cond_wait_until(&work->ended, &work->lock,
                                                g_get_monotonic_time() + PROGRESS_INTERVAL_US)) {
        double done = work->collected;

        for (guint i = work->collected; i < work->runs->len; i++)
            done += g_atomic_int_get(&work->tasks[i].progress) / 1000.0;
        work->comparison->progress(work->comparison->data, done / work->runs->len);
    }
    g_mutex_unlock(&work->lock);
    return NULL;
}

/* If no thread can be had for the progress, the work is done without it. */
static bool run_tasks(struct work *work, GError **error)
{
    const struct comparison *comparison = work->comparison;

    if (comparison->pod_log)
        comparison->pod_log(comparison->data, POD_LOG_HEADER, strlen(POD_LOG_HEADER));

    GThread *reporter =
        comparison->progress ? g_thread_try_new("progress", report_progress, work, NULL) : NULL;
    bool complete = workers_for(comparison->workers, work->runs->len, run_task, work, error);

    g_mutex_lock(&work->lock);
    work->is_over = true;
    g_cond_signal(&work->ended);
    g_mutex_unlock(&work->lock);
    if (reporter)
        g_thread_join(reporter);
    return complete;
}

GArray *comparison_run(const struct comparison *comparison, GError **error)
{
    guint policy_count = comparison->scenario->policies->len;
    guint count = comparison->seeds.count * policy_count;
    g_autoptr(GArray) runs = g_array_set_size(run_results_create(), count);
    g_autofree struct seed *seeds = g_new0(struct seed, comparison->seeds.count);
    g_autofree struct task *tasks = g_new0(struct task, count);
    struct work work = {.comparison = comparison,
                        .seeds = seeds,
                        .tasks = tasks,
                        .runs = runs,
                        .most_ahead = (guint)comparison->workers->idle + 1};

    g_mutex_init(&work.lock);
    g_cond_init(&work.logged);
    g_cond_init(&work.ended);
    for (unsigned i = 0; i < comparison->seeds.count; i++) {
        g_mutex_init(&seeds[i].lock);
        seeds[i].users_left = policy_count;
    }

    bool complete = run_tasks(&work, error);

    for (guint i = 0; i < count; i++)
        if (tasks[i].pod_log)
            g_string_free(tasks[i].pod_log, true);
    for (unsigned i = 0; i < comparison->seeds.count; i++) {
        g_clear_pointer(&seeds[i].pods, g_array_unref);
        g_mutex_clear(&seeds[i].lock);
    }
    g_cond_clear(&work.ended);
    g_cond_clear(&work.logged);
    g_mutex_clear(&work.lock);
    return complete ? g_steal_pointer(&runs) : NULL;
}
