#include "sim/figures/quota_use.h"

#include <math.h>

#include "sim/figures/quota_books.h"
#include "sim/quota/admission.h"

#define MS_PER_HOUR 3600000.0

static void hold(struct holder *holder, const int64_t *window_ms, double gpus, int64_t now_ms)
{
    if (now_ms > holder->since_ms) {
        holder->figures.peak_gpus = MAX(holder->figures.peak_gpus, holder->gpus);
        holder->figures.used_gpu_hours +=
            holder->gpus * (double)(now_ms - holder->since_ms) / MS_PER_HOUR;
        holder->window_gpu_ms +=
            holder->gpus * (double)(CLAMP(now_ms, window_ms[0], window_ms[1]) -
                                    CLAMP(holder->since_ms, window_ms[0], window_ms[1]));
        holder->since_ms = now_ms;
    }
    holder->gpus += gpus;
}

static void change_stake(struct quota_books *books, struct stake *stake, double amount,
                         int64_t now_ms)
{
    struct quota *quota = stake->quota;

    account_add(&quota->account, 0, amount, now_ms);
    stake->team->figures.borrowed_gpu_hours += quota->weight * stake->used *
                                               (quota->account.borrowed.ms - stake->borrowed_ms) /
                                               MS_PER_HOUR;
    stake->borrowed_ms = quota->account.borrowed.ms;
    stake->used += amount;
    hold(stake->team, books->window_ms, quota->weight * amount, now_ms);
    hold(&books->all, books->window_ms, quota->weight * amount, now_ms);
    if (books->snapshots && books->snapshots->note_quota)
        books->snapshots->note_quota(books->snapshots->data, stake->team->name, now_ms,
                                     quota->weight * amount);
}

static struct holder *team_of(const struct quota_books *books, const struct engine *engine,
                              const struct pod_record *pod)
{
    return books->by_category[shape_of(engine, pod)->category->number];
}

static void change(struct quota_books *books, const struct engine *engine,
                   const struct pod_record *pod, struct quota *quota, int64_t amount)
{
    const struct holder *team = team_of(books, engine, pod);

    if (!quota || !quota->stakes)
        return;
    if (!quota->last_stake || quota->last_stake->team != team)
        quota->last_stake = g_hash_table_lookup(quota->stakes, team);
    if (quota->last_stake)
        change_stake(books, quota->last_stake, (double)amount, engine->now_ms);
}

static void change_holdings(struct quota_books *books, const struct engine *engine,
                            const struct pod_record *pod, int sign)
{
    const struct quota_holding *holdings = NULL;

    for (size_t i = quota_holdings(engine, pod, &holdings); i-- > 0;) {
        struct quota **quotas =
            books->by_pair[pair_of(books, holdings[i].flavor, holdings[i].resource)];

        if (quotas)
            change(books, engine, pod, quotas[holdings[i].queue], sign * holdings[i].amount);
    }
}

static void take(void *books, const struct engine *engine, const struct pod_record *pod)
{
    change_holdings(books, engine, pod, 1);
}

static void give_back(void *books, const struct engine *engine, const struct pod_record *pod)
{
    change_holdings(books, engine, pod, -1);
}

static void change_charges(struct quota_books *books, const struct engine *engine,
                           const struct pod_record *pod, int sign)
{
    const struct shape_quota *shape = books->charged[pod->number];

    for (uint32_t i = 0; shape && i < shape->charge_count; i++)
        change(books, engine, pod, books->by_limit[shape->charges[i].index],
               sign * shape->charges[i].amount);
}

static void charge(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct quota_books *books = state;

    if (books->charged[pod->number])
        return;
    books->charged[pod->number] = quota_of_shape(books->quotas, shape_of(engine, pod)->origin);
    change_charges(books, engine, pod, 1);
}

static void refund(void *books, const struct engine *engine, const struct pod_record *pod)
{
    change_charges(books, engine, pod, -1);
    ((struct quota_books *)books)->charged[pod->number] = NULL;
}

static void count_preempted(void *books, const struct engine *engine, const struct pod_record *pod)
{
    struct holder *team = team_of(books, engine, pod);

    if (!team || pod->end != POD_PREEMPTED)
        return;

    uint32_t preemptor = quota_preemptor(engine, pod);

    team->figures.preempted++;
    team->figures.reclaimed +=
        preemptor != NO_QUOTA_NODE &&
        preemptor !=
            quota_of_shape(engine->scenario->loader->quotas, shape_of(engine, pod)->origin)->queue;
    if (pod->phase == PHASE_RUNNING && !pod->keeps_work)
        team->figures.lost_gpu_hours += (double)pod->held_units / MIG_GPU_UNITS *
                                        (double)(engine->now_ms - pod->since_ms) / MS_PER_HOUR;
}

struct quota_books *quota_use_watch(struct engine *engine, const int64_t window_ms[2],
                                    const struct snapshots *snapshots)
{
    static const struct observer of_queues = {.on = {[STEP_TAKES_QUOTA] = take,
                                                     [STEP_FREES_QUOTA] = give_back,
                                                     [STEP_DISRUPTED] = count_preempted}};
    static const struct observer of_limits = {.on = {[STEP_QUEUED] = charge,
                                                     [STEP_BOUND] = charge,

                                                     [STEP_ENDED] = refund}};

    if (!engine->scenario->loader->quotas)
        return NULL;

    struct quota_books *books = quota_books_open(engine);

    books->window_ms = window_ms;
    books->snapshots = snapshots;
    engine_watch(engine, &of_queues, books);
    if (books->charged)
        engine_watch(engine, &of_limits, books);
    return books;
}

static void add_quota_to(struct quota_figures *figures, const struct quota *quota, double part)
{
    double gpus = quota->nominal * quota->weight;

    figures->gpus += gpus;
    figures->shared_gpus += quota->stakes && g_hash_table_size(quota->stakes) > 1 ? gpus : 0;
    figures->lent_gpu_hours += part * gpus * quota->account.lent.ms / MS_PER_HOUR;
}

/* Sums of many small parts are a little off, and an expect line may ask for exactly 4. */
static void round_off(double *figure)
{
    *figure = MAX(round(*figure * 1e6) / 1e6, 0) + 0;
}

static void conclude(const struct quota_books *books, struct holder *holder, int64_t end_ms,
                     GArray *all)
{
    struct quota_figures *own = &holder->figures;
    int64_t window_ms = MIN(books->window_ms[1], end_ms) - books->window_ms[0];

    hold(holder, books->window_ms, 0, end_ms);
    own->is_known = true;
    own->peak_gpus = MAX(own->peak_gpus, holder->gpus);
    own->mean_gpus = window_ms > 0 ? holder->window_gpu_ms / (double)window_ms : holder->gpus;
    own->use = own->gpus > 0 ? own->mean_gpus / own->gpus : 0;
    for (double *const *figure =
             (double *const[]){&own->gpus, &own->shared_gpus, &own->mean_gpus, &own->peak_gpus,
                               &own->use, &own->used_gpu_hours, &own->borrowed_gpu_hours,
                               &own->lent_gpu_hours, &own->lost_gpu_hours, NULL};
         *figure; figure++)
        round_off(*figure);
    if (own->gpus == 0)
        own->use = NAN;
    g_array_append_vals(all, &(struct pod_figures){.key = holder->name, .quota = *own}, 1);
}

GArray *quota_use_figures(struct quota_books *books, const struct engine *engine)
{
    GArray *figures = arena_array(engine->compiled->arena, sizeof(struct pod_figures));
    struct quota_figures *sum = &books->all.figures;

    for (guint i = 0; i < books->every_quota->len; i++) {
        struct quota *quota = books->every_quota->pdata[i];

        account_settle(&quota->account, engine->now_ms);
        add_quota_to(sum, quota, 1);
    }
    for (guint i = 0; i < books->stakes->len; i++) {
        struct stake *stake = books->stakes->pdata[i];

        change_stake(books, stake, 0, engine->now_ms);
        add_quota_to(&stake->team->figures, stake->quota,
                     1.0 / g_hash_table_size(stake->quota->stakes));
    }
    for (guint i = 0; i < books->team_list->len; i++) {
        struct holder *team = books->team_list->pdata[i];

        sum->borrowed_gpu_hours += team->figures.borrowed_gpu_hours;
        sum->preempted += team->figures.preempted;
        sum->reclaimed += team->figures.reclaimed;
        sum->lost_gpu_hours += team->figures.lost_gpu_hours;
        conclude(books, team, engine->now_ms, figures);
    }
    if (figures->len)
        conclude(books, &books->all, engine->now_ms, figures);
    return figures;
}

void quota_figures_merge(const GArray *figures, struct run_result *result)
{
    g_autoptr(GArray) without_pods = g_array_new(false, false, sizeof(struct pod_figures));

    for (guint i = 0; i < figures->len; i++) {
        const struct pod_figures *own = &g_array_index(figures, struct pod_figures, i);
        struct pod_figures *team = (struct pod_figures *)run_pods_by(result, BY_TEAM, own->key);

        if (team)
            team->quota = own->quota;
        else
            g_array_append_vals(without_pods, own, 1);
    }
    g_array_append_vals(result->by[BY_TEAM], without_pods->data, without_pods->len);
    breakdown_sort(BY_TEAM, result->by[BY_TEAM]);
}
