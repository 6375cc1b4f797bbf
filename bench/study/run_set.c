#include "bench/study/run_set.h"

#include <string.h>

#include "sim/explain/spool.h"
#include "sim/run/replay.h"
#include "traces/input/document.h"
#include "traces/workload/workload.h"

#define PROGRESS_INTERVAL_US (G_USEC_PER_SEC / 5)

struct run_set *run_set_create(const struct value *settings, GArray *runs, guint policies)
{
    return g_memdup2(&(struct run_set){settings, runs, policies}, sizeof(struct run_set));
}

void run_set_destroy(void *set)
{
    if (set)
        g_array_unref(((struct run_set *)set)->runs);
    g_free(set);
}

guint policy_or_first(const struct scenario *scenario, const char *name)
{
    for (guint i = 0; i < scenario->policies->len; i++)
        if (g_str_equal(policy_at(scenario, i)->name, name))
            return i;
    return scenario_reference(scenario);
}

bool policy_is_random(const char *policy)
{
    return g_str_equal(policy, "random") || g_str_equal(policy, "fgd-random") ||
           g_str_has_prefix(policy, "random+") || g_str_has_suffix(policy, "+random");
}

static guint find_reference(const void *owner, guint count,
                            const char *(*name_at)(const void *owner, guint position))
{
    guint reference = 0;

    for (guint i = count; policy_is_random(name_at(owner, 0)) && --i;) {
        if (g_str_equal(name_at(owner, i), STOCK_POLICY))
            return i;
        if (!policy_is_random(name_at(owner, i)))
            reference = i;
    }
    return reference;
}

static const char *name_in_scenario(const void *scenario, guint position)
{
    return policy_at(scenario, position)->name;
}

static const char *name_in_set(const void *set, guint position)
{
    return run_set_policy(set, position);
}

guint scenario_reference(const struct scenario *scenario)
{
    return find_reference(scenario, scenario->policies->len, name_in_scenario);
}

guint run_set_reference(const struct run_set *set)
{
    return find_reference(set, set->policies, name_in_set);
}

static int by_key(const void *a, const void *b, void *breakdown)
{
    return breakdown_compare(*(enum breakdown *)breakdown, *(const char *const *)a,
                             *(const char *const *)b);
}

GPtrArray *run_set_keys(const struct run_set *set, enum breakdown breakdown)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *keys = g_ptr_array_new();

    for (guint i = 0; i < set->runs->len; i++) {
        const GArray *figures = run_at(set->runs, i)->by[breakdown];

        for (guint j = 0; j < figures->len; j++) {
            gpointer key = (gpointer)g_array_index(figures, struct pod_figures, j).key;

            if (g_hash_table_add(seen, key))
                g_ptr_array_add(keys, key);
        }
    }
    g_ptr_array_sort_with_data(keys, by_key, &breakdown);
    return keys;
}

bool run_set_has_quota(const struct run_set *set, const char *team)
{
    for (guint i = 0; i < set->runs->len; i++) {
        const struct pod_figures *pods = run_pods_by(run_at(set->runs, i), BY_TEAM, team);

        if (pods && pods->quota.is_known)
            return true;
    }
    return false;
}

bool run_set_has_mixed_pods(const struct run_set *set)
{
    for (guint i = 0; i < set->runs->len; i++)
        if (run_at(set->runs, i)->gpu_pods.submitted)
            return true;
    return false;
}

/* One seed's pods: made for the first policy that needs them, and dropped after the last. */
struct seed {
    GMutex lock;
    GArray *pods;
    unsigned users_left;
};

/* The run of one policy and seed. */
struct task {
    struct work *work;
    struct spool *early_rows; /* Of its log, if that began before its turn; or NULL. */
    gint progress;            /* In thousandths. */
    bool done;
};

struct work {
    const struct run_spec *spec;
    struct seed *seeds;
    struct task *tasks;
    GArray *runs;
    guint policies;
    guint most_ahead; /* Logs wait for their turn, so no thread may get far ahead. */
    GMutex lock;      /* Guards the rest, and each task's `done`. */
    GCond logged;
    GCond ended;
    guint collected; /* The tasks before this one are done, and their logs written. */
    bool is_over;
};

static GArray *make_pods(const struct run_spec *spec, uint64_t seed, GError **error)
{
    g_autoptr(GArray) pods = workload_pods(spec->scenario->workload, seed, error);

    if (!pods || (!spec->before_ms && spec->scenario->factors.duration == 0))
        return g_steal_pointer(&pods);

    GArray *own = g_array_copy(pods); /* The workload may share its array. */

    while (spec->before_ms && own->len && pod_at(own, own->len - 1)->arrival_ms >= spec->before_ms)
        g_array_set_size(own, own->len - 1);
    factors_apply_to_pods(spec->scenario->factors, own);
    return own;
}

static void drain_log(void *data, GString *log)
{
    struct task *task = data;
    struct work *work = task->work;

    g_mutex_lock(&work->lock);
    if (!task->early_rows && task != &work->tasks[work->collected])
        task->early_rows = spool_create();
    if (!task->early_rows)
        work->spec->pod_log(work->spec->data, log->str, log->len);
    g_mutex_unlock(&work->lock);
    if (task->early_rows)
        spool_append(task->early_rows, log->str, log->len);
    g_string_truncate(log, 0);
}

static bool replay_task(struct work *work, size_t index, GError **error)
{
    const struct run_spec *spec = work->spec;
    struct task *task = &work->tasks[index];
    struct seed *seed = &work->seeds[index / work->policies];
    size_t policy = spec->policy == ALL_POLICIES ? index % work->policies : spec->policy;
    g_autoptr(GString) log = spec->pod_log ? g_string_new(NULL) : NULL;
    struct replay replay = {.scenario = spec->scenario,
                            .policy = policy_at(spec->scenario, policy),
                            .seed = spec->seeds.first + index / work->policies,
                            .is_part = spec->before_ms != 0,
                            .wait_limits = spec->wait_limits,
                            .pod_log = log,
                            .drain = drain_log,
                            .drain_data = task,
                            .progress = &task->progress};

    task->work = work;
    g_mutex_lock(&seed->lock);
    if (!seed->pods)
        seed->pods = make_pods(spec, replay.seed, error);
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

static bool write_rows(const struct run_spec *spec, const struct spool *rows, GError **error)
{
    g_autofree char *piece = g_malloc(POD_LOG_PIECE);

    for (uint64_t offset = 0; offset < spool_size(rows); offset += POD_LOG_PIECE) {
        size_t size = MIN(spool_size(rows) - offset, POD_LOG_PIECE);

        if (!spool_read(rows, offset, piece, size, error))
            return false;
        spec->pod_log(spec->data, piece, size);
    }
    return true;
}

/* Write the logs of the finished tasks that no unfinished one precedes. */
static bool collect(struct work *work, GError **error)
{
    for (; work->collected < work->runs->len && work->tasks[work->collected].done;
         work->collected++) {
        g_autoptr(Spool) rows = g_steal_pointer(&work->tasks[work->collected].early_rows);

        if (rows && !write_rows(work->spec, rows, error))
            return false;
    }
    return true;
}

static bool run_task(void *data, size_t index, GError **error)
{
    struct work *work = data;

    g_mutex_lock(&work->lock);
    while (work->spec->pod_log && !work->is_over && index > work->collected + work->most_ahead)
        g_cond_wait(&work->logged, &work->lock);
    g_mutex_unlock(&work->lock);

    bool done = replay_task(work, index, error);

    g_mutex_lock(&work->lock);
    work->tasks[index].done = done;
    done = done && collect(work, error);
    work->is_over |= !done;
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
        work->spec->progress(work->spec->data, done / work->runs->len);
    }
    g_mutex_unlock(&work->lock);
    return NULL;
}

/* If the thread that reports progress cannot start, the work goes on without it. */
static bool run_tasks(struct work *work, GError **error)
{
    const struct run_spec *spec = work->spec;

    if (spec->pod_log)
        spec->pod_log(spec->data, POD_LOG_HEADER, strlen(POD_LOG_HEADER));

    GThread *reporter =
        spec->progress ? g_thread_try_new("progress", report_progress, work, NULL) : NULL;
    bool complete = workers_for(spec->workers, work->runs->len, run_task, work, error);

    g_mutex_lock(&work->lock);
    work->is_over = true;
    g_cond_signal(&work->ended);
    g_mutex_unlock(&work->lock);
    if (reporter)
        g_thread_join(reporter);
    return complete;
}

struct run_set *run_set_replay(const struct run_spec *spec, GError **error)
{
    guint policy_count = spec->policy == ALL_POLICIES ? spec->scenario->policies->len : 1;
    guint count = spec->seeds.count * policy_count;
    g_autoptr(GArray) runs = g_array_set_size(run_results_create(), count);
    g_autofree struct seed *seeds = g_new0(struct seed, spec->seeds.count);
    g_autofree struct task *tasks = g_new0(struct task, count);
    struct work work = {.spec = spec,
                        .seeds = seeds,
                        .tasks = tasks,
                        .runs = runs,
                        .policies = policy_count,
                        .most_ahead = (guint)MAX(g_atomic_int_get(&spec->workers->idle), 0) + 1};

    g_mutex_init(&work.lock);
    g_cond_init(&work.logged);
    g_cond_init(&work.ended);
    for (unsigned i = 0; i < spec->seeds.count; i++) {
        g_mutex_init(&seeds[i].lock);
        seeds[i].users_left = policy_count;
    }

    bool complete = run_tasks(&work, error);

    for (guint i = 0; i < count; i++)
        spool_destroy(tasks[i].early_rows);
    for (unsigned i = 0; i < spec->seeds.count; i++) {
        g_clear_pointer(&seeds[i].pods, g_array_unref);
        g_mutex_clear(&seeds[i].lock);
    }
    g_cond_clear(&work.ended);
    g_cond_clear(&work.logged);
    g_mutex_clear(&work.lock);
    return complete ? run_set_create(spec->settings, g_steal_pointer(&runs), policy_count) : NULL;
}

void settings_add(struct value *settings, const char *path, const char *yaml, struct arena *arena)
{
    value_append(settings, document_from_text(yaml, arena_text(arena, path),
                                              (struct location){"plan", 0}, arena, NULL));
}

static void append_value(GString *text, const struct value *value)
{
    if (value->kind == VALUE_TEXT || value->kind == VALUE_NULL) {
        g_string_append(text, value->kind == VALUE_TEXT ? value->text : "null");
        return;
    }
    g_string_append_c(text, value->kind == VALUE_MAP ? '{' : '[');
    FOR_EACH_CHILD(child, value) {
        if (value->kind == VALUE_MAP)
            g_string_append_printf(text, "%s: ", child->name);
        append_value(text, child);
        g_string_append(text, child->next ? ", " : "");
    }
    g_string_append_c(text, value->kind == VALUE_MAP ? '}' : ']');
}

char *setting_text(const struct value *value)
{
    GString *text = g_string_new(NULL);

    append_value(text, value);
    return g_string_free(text, false);
}

char *settings_text(const struct value *settings)
{
    GString *text = g_string_new(NULL);

    FOR_EACH_CHILD(setting, settings) {
        g_autofree char *value = setting_text(setting);

        g_string_append_printf(text, "%s=%s%s", SHOWN(setting->name), SHOWN(value),
                               setting->next ? ", " : "");
    }
    return g_string_free(text, false);
}
