#include "bench/comparison.h"

#include <string.h>

#include "sim/pod_log.h"
#include "sim/replay.h"

#define PROGRESS_INTERVAL_US (G_USEC_PER_SEC / 5)

/* One seed's pods: made for the first policy that needs them, and dropped after the last. */
struct seed {
    GMutex lock;
    GArray *pods;
    unsigned users_left;
};

struct task {
    GString *pod_log;
    GError *error;
    gint progress;
    bool done;
};

struct work {
    const struct comparison *comparison;
    struct seed *seeds;
    struct task *tasks;
    GArray *runs;
    GMutex lock; /* Guards the rest, and each task's `done`. */
    GCond changed;
    guint started;
    guint collected;
    bool stopping;
};

static void run_task(struct work *work, guint index)
{
    const struct scenario *scenario = work->comparison->scenario;
    struct task *task = &work->tasks[index];
    struct seed *seed = &work->seeds[index / scenario->policies->len];
    struct replay replay = {.scenario = scenario,
                            .policy = &g_array_index(scenario->policies, struct policy_choice,
                                                     index % scenario->policies->len),
                            .seed = work->comparison->first_seed + index / scenario->policies->len,
                            .pod_log = work->comparison->pod_log ? g_string_new(NULL) : NULL,
                            .progress = &task->progress};

    task->pod_log = replay.pod_log;
    g_mutex_lock(&seed->lock);
    if (!seed->pods)
        seed->pods = workload_pods(scenario->workload, replay.seed, &task->error);
    replay.pods = seed->pods;
    g_mutex_unlock(&seed->lock);
    if (replay.pods)
        replay_run(&replay, &g_array_index(work->runs, struct run_result, index), &task->error);
    g_atomic_int_set(&task->progress, 1000);
    g_mutex_lock(&seed->lock);
    if (--seed->users_left == 0)
        g_clear_pointer(&seed->pods, g_array_unref);
    g_mutex_unlock(&seed->lock);
}

static gpointer work_through_tasks(gpointer data)
{
    struct work *work = data;

    g_mutex_lock(&work->lock);
    while (!work->stopping && work->started < work->runs->len) {
        /* Logs wait in memory for their turn, so no thread may get far ahead. */
        if (work->comparison->pod_log &&
            work->started > work->collected + work->comparison->threads) {
            g_cond_wait(&work->changed, &work->lock);
            continue;
        }

        guint index = work->started++;

        g_mutex_unlock(&work->lock);
        run_task(work, index);
        g_mutex_lock(&work->lock);
        work->tasks[index].done = true;
        g_cond_broadcast(&work->changed);
    }
    g_mutex_unlock(&work->lock);
    return NULL;
}

static void await_next_task(struct work *work, gint64 *report_at_us)
{
    const struct comparison *comparison = work->comparison;

    g_mutex_lock(&work->lock);
    while (!work->tasks[work->collected].done) {
        g_cond_wait_until(&work->changed, &work->lock, *report_at_us);
        if (g_get_monotonic_time() < *report_at_us)
            continue;

        double done = work->collected;

        for (guint i = work->collected; i < work->started; i++)
            done += g_atomic_int_get(&work->tasks[i].progress) / 1000.0;
        if (comparison->progress)
            comparison->progress(comparison->data, done / work->runs->len);
        *report_at_us = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
    }
    g_mutex_unlock(&work->lock);
}

/* Taking the tasks in order also makes the error, if several fail, always the same one. */
static bool collect(struct work *work, GError **error)
{
    const struct comparison *comparison = work->comparison;
    gint64 report_at_us = g_get_monotonic_time() + PROGRESS_INTERVAL_US;

    if (comparison->pod_log)
        comparison->pod_log(comparison->data, POD_LOG_HEADER, strlen(POD_LOG_HEADER));
    while (!work->stopping && work->collected < work->runs->len) {
        await_next_task(work, &report_at_us);

        struct task *task = &work->tasks[work->collected];
        g_autoptr(GString) log = g_steal_pointer(&task->pod_log);

        if (task->error)
            g_propagate_error(error, g_error_copy(task->error));
        else if (comparison->pod_log)
            comparison->pod_log(comparison->data, log->str, log->len);
        g_mutex_lock(&work->lock);
        work->stopping = task->error != NULL;
        work->collected++;
        g_cond_broadcast(&work->changed);
        g_mutex_unlock(&work->lock);
    }
    return !work->stopping;
}

GArray *comparison_run(const struct comparison *comparison, GError **error)
{
    guint policy_count = comparison->scenario->policies->len;
    guint count = comparison->seed_count * policy_count;
    g_autoptr(GArray) runs = g_array_set_size(run_results_create(), count);
    g_autofree struct seed *seeds = g_new0(struct seed, comparison->seed_count);
    g_autofree struct task *tasks = g_new0(struct task, count);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    struct work work = {.comparison = comparison, .seeds = seeds, .tasks = tasks, .runs = runs};

    g_mutex_init(&work.lock);
    g_cond_init(&work.changed);
    for (unsigned i = 0; i < comparison->seed_count; i++) {
        g_mutex_init(&seeds[i].lock);
        seeds[i].users_left = policy_count;
    }
    while (threads->len < MIN(comparison->threads, count))
        g_ptr_array_add(threads, g_thread_new("replay", work_through_tasks, &work));

    bool complete = collect(&work, error);

    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    for (guint i = 0; i < count; i++) {
        g_clear_error(&tasks[i].error);
        if (tasks[i].pod_log)
            g_string_free(tasks[i].pod_log, true);
    }
    for (unsigned i = 0; i < comparison->seed_count; i++) {
        g_clear_pointer(&seeds[i].pods, g_array_unref);
        g_mutex_clear(&seeds[i].lock);
    }
    g_cond_clear(&work.changed);
    g_mutex_clear(&work.lock);
    return complete ? g_steal_pointer(&runs) : NULL;
}
