#include "sim/engine/agenda.h"

static gint earlier_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    const struct task *first = a;
    const struct task *second = b;
    const int64_t differences[] = {
        first->at_ms - second->at_ms, (int64_t)first->kind - second->kind,
        (int64_t)first->subject - second->subject, (int64_t)first->position - second->position};

    (void)unused;
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

GSequence *agenda_create(void)
{
    return g_sequence_new(g_free);
}

GSequenceIter *agenda_add(GSequence *agenda, struct task task)
{
    return g_sequence_insert_sorted(agenda, g_memdup2(&task, sizeof task), earlier_first, NULL);
}

void agenda_cancel(GSequenceIter **handle)
{
    if (*handle)
        g_sequence_remove(g_steal_pointer(handle));
}

struct task agenda_peek(GSequence *agenda)
{
    if (g_sequence_is_empty(agenda))
        return (struct task){.at_ms = INT64_MAX};
    return *(const struct task *)g_sequence_get(g_sequence_get_begin_iter(agenda));
}

void agenda_drop_first(GSequence *agenda)
{
    g_sequence_remove(g_sequence_get_begin_iter(agenda));
}
