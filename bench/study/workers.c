#include "bench/study/workers.h"

struct loop {
    struct workers *workers;
    size_t count;
    work_f *work;
    void *data;
    GMutex lock; /* Guards the rest. */
    size_t next;
    GPtrArray *helpers;
    size_t failed;
    GError *error;
};

static gpointer work_through(gpointer data);

static bool claim_thread(struct workers *workers)
{
    gint idle = g_atomic_int_get(&workers->idle);

    return idle > 0 && g_atomic_int_compare_and_exchange(&workers->idle, idle, idle - 1);
}

/* A thread that cannot start is not returned to the budget, so the work goes on with fewer. */
static void start_helper(struct loop *loop)
{
    GThread *helper =
        claim_thread(loop->workers) ? g_thread_try_new("worker", work_through, loop, NULL) : NULL;

    if (helper)
        g_ptr_array_add(loop->helpers, helper);
}

static gpointer work_through(gpointer data)
{
    struct loop *loop = data;

    g_mutex_lock(&loop->lock);
    while (!loop->error && loop->next < loop->count) {
        size_t item = loop->next++;
        g_autoptr(GError) error = NULL;

        if (loop->next < loop->count)
            start_helper(loop);
        g_mutex_unlock(&loop->lock);
        loop->work(loop->data, item, &error);
        g_mutex_lock(&loop->lock);
        if (error && (!loop->error || item < loop->failed)) {
            g_clear_error(&loop->error);
            loop->error = g_steal_pointer(&error);
            loop->failed = item;
        }
    }
    g_mutex_unlock(&loop->lock);
    g_atomic_int_inc(&loop->workers->idle);
    return NULL;
}

bool workers_for(struct workers *workers, size_t count, work_f *work, void *data, GError **error)
{
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    struct loop loop = {
        .workers = workers, .count = count, .work = work, .data = data, .helpers = helpers};

    if (count < 2)
        return !count || work(data, 0, error);
    g_mutex_init(&loop.lock);
    work_through(&loop); /* On return, this thread counts as idle while it waits. */
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    g_atomic_int_add(&workers->idle, -1);
    g_mutex_clear(&loop.lock);
    if (loop.error)
        g_propagate_error(error, loop.error);
    return !loop.error;
}
