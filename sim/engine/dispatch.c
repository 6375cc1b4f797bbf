/* Carries out what seams.h offers: observers, tasks, and the registered queues and stages. */
#include "sim/engine/seams_private.h"

#define ADMISSION_ADDRESS(name) &admission_##name,
const struct admission *const admissions[ADMISSIONS] = {FOR_EACH_ADMISSION(ADMISSION_ADDRESS)};

const struct queue_kind *queue_of(const struct scenario *scenario)
{
#define QUEUE_ADDRESS(name) &queue_##name,
    static const struct queue_kind *const kinds[] = {FOR_EACH_QUEUE(QUEUE_ADDRESS)};

    return scenario->twin_queue ? scenario->twin_queue : kinds[scenario->queue];
}

void *engine_stage(const struct engine *engine, enum admission_number stage)
{
    return private_of(engine)->admissions[stage];
}

void engine_tell(const struct engine *engine, enum step step, const struct pod_record *pod)
{
    notify(engine, step, pod);
}

static void add_listener(struct listener *list, struct listener listener)
{
    while (list->on_step)
        list++;
    *list = listener;
}

void engine_watch(struct engine *engine, const struct observer *observer, void *state)
{
    struct engine_private *own = private_of(engine);

    if (++own->observer_count > MOST_OBSERVERS)
        g_error("too many observers; raise MOST_OBSERVERS");
    for (enum step step = 0; step < STEPS; step++)
        add_listener(own->on_step[step], (struct listener){.on_step = observer->on[step], state});
    add_listener(own->on_node, (struct listener){.on_node = observer->on_node, state});
    add_listener(own->on_clock, (struct listener){.on_clock = observer->on_clock, state});
}

void engine_note_node(struct engine *engine, uint32_t node)
{
    engine->supplies->changes.obstacles[node] = engine->nodes[node].obstacle;
    node_changes_add(&engine->supplies->changes, node);
    for (const struct listener *each = private_of(engine)->on_node; each->on_node; each++)
        each->on_node(each->state, engine, node);
    engine->unplanned_changes++;
    note_room(engine, node);
}

void engine_wake_queue(struct engine *engine)
{
    private_of(engine)->must_serve = private_of(engine)->was_woken = true;
}

int64_t engine_next_departure_ms(const struct engine *engine)
{
    return departures_next_ms(private_of(engine)->departures);
}

const struct pod_record *engine_next_departure(const struct engine *engine)
{
    return departures_peek(private_of(engine)->departures);
}

void engine_preview_departures(const struct engine *engine,
                               bool (*visit)(void *data, struct pod_record *pod), void *data)
{
    departures_preview(private_of(engine)->departures, visit, data);
}

void engine_list_declined(const struct engine *engine, declined_f *visit, void *data)
{
    const struct engine_private *own = private_of(engine);

    if (own->queue_kind->list_declined)
        own->queue_kind->list_declined(own->queue, visit, data);
}

static gint earlier_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    const struct timed_task *first = a;
    const struct timed_task *second = b;
    const int64_t differences[] = {
        first->at_ms - second->at_ms, (int64_t)first->kind - second->kind,
        (int64_t)first->subject - second->subject, (int64_t)first->position - second->position};

    (void)unused;
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

GSequenceIter *engine_schedule(struct engine *engine, struct timed_task task)
{
    struct engine_private *own = private_of(engine);

    own->next_listed_ms = MIN(own->next_listed_ms, task.at_ms);
    own->next_task_ms = MIN(own->next_task_ms, task.at_ms);
    return g_sequence_insert_sorted(own->tasks, g_memdup2(&task, sizeof task), earlier_first, NULL);
}

void engine_prompt(struct engine *engine, struct timed_task task)
{
    private_of(engine)->prompt_task = task;
    private_of(engine)->next_task_ms = task.at_ms;
}

static void note_first_listed(struct engine_private *own)
{
    GSequenceIter *first = g_sequence_get_begin_iter(own->tasks);

    own->next_listed_ms = g_sequence_iter_is_end(first)
                              ? NO_END
                              : ((struct timed_task *)g_sequence_get(first))->at_ms;
    if (!own->prompt_task.run)
        own->next_task_ms = own->next_listed_ms;
}

void engine_cancel(struct engine *engine, GSequenceIter **handle)
{
    if (!*handle)
        return;
    g_sequence_remove(g_steal_pointer(handle));
    note_first_listed(private_of(engine));
}

void fail_on_pod(struct engine *engine, const struct pod_record *pod, const char *lead,
                 enum mig_status status)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) time = g_string_new(NULL);

    append_seconds(time, engine->now_ms);
    if (!engine->error)
        g_set_error(&engine->error, SIM_ERROR, 0, "policy %s, pod \"%s\" at %s s: %s: %s",
                    engine->policy, SHOWN(pod_name(pod_at(engine->pods, pod->number), name)),
                    time->str, lead, mig_status_text(status));
}
