#include "serve/model/ledger.h"

/* least-loss learns from the last whole block of so many pods. Forgetting a block at a time, and
 * keeping two, leaves it with the same ones after a replay. */
#define BLOCK 4096

static void clear_change(gpointer change)
{
    holding_release(((struct holding_change *)change)->holding);
}

static void free_change(gpointer change)
{
    clear_change(change);
    g_free(change);
}

static GArray *create_changes(void)
{
    GArray *changes = g_array_new(false, false, sizeof(struct holding_change));

    g_array_set_clear_func(changes, clear_change);
    return changes;
}

static void append_change(GArray *changes, struct holding_change change)
{
    holding_acquire(change.holding);
    g_array_append_val(changes, change);
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){.history = G_QUEUE_INIT, .links = g_hash_table_new(NULL, NULL)};
}

void ledger_clear(struct ledger *ledger)
{
    model_destroy(ledger->model);
    g_queue_clear_full(&ledger->history, free_change);
    g_hash_table_unref(ledger->links);
}

static void forget(struct ledger *ledger, GList *link)
{
    free_change(link->data);
    g_queue_delete_link(&ledger->history, link);
}

static void forget_oldest_block(struct ledger *ledger)
{
    for (GList *link = ledger->history.head, *next; ledger->ended_count > 2 * BLOCK; link = next) {
        next = link->next;
        if (((struct holding_change *)link->data)->step == HOLDING_ENDED) {
            forget(ledger, link);
            ledger->ended_count--;
        }
    }
}

void ledger_record(struct ledger *ledger, struct holding *holding, enum holding_step step)
{
    struct holding_change change = {holding, step};
    GList *link = g_hash_table_lookup(ledger->links, holding);

    if (!link) {
        g_queue_push_tail(&ledger->history, g_memdup2(&change, sizeof change));
        g_hash_table_insert(ledger->links, holding, link = ledger->history.tail);
        ledger->pod_count += holding->demand && !holding->is_maybe;
        ledger->claim_count += !holding->demand;
    } else if (((struct holding_change *)link->data)->step == step) {
        return;
    }
    *(struct holding_change *)link->data = change;
    if (ledger->journal)
        append_change(ledger->journal, change);
    if (ledger->model)
        model_apply(ledger->model, change);
    if (step != HOLDING_ENDED)
        return;
    g_hash_table_remove(ledger->links, holding);
    ledger->claim_count -= !holding->demand;
    if (!holding->demand || holding->is_maybe)
        forget(ledger, link);
    else if (++ledger->ended_count == 3 * BLOCK)
        forget_oldest_block(ledger);
}

GArray *ledger_begin_model(struct ledger *ledger)
{
    GArray *history = create_changes();

    for (const GList *link = ledger->history.head; link; link = link->next)
        append_change(history, *(struct holding_change *)link->data);
    ledger->journal = create_changes();
    return history;
}

GArray *ledger_take_journal(struct ledger *ledger)
{
    GArray *journal = ledger->journal;

    ledger->journal = create_changes();
    return journal;
}

struct model *ledger_finish_model(struct ledger *ledger, struct model *model)
{
    g_autoptr(GArray) journal = g_steal_pointer(&ledger->journal);
    struct model *old = ledger->model;

    for (guint i = 0; model && i < journal->len; i++)
        model_apply(model, g_array_index(journal, struct holding_change, i));
    ledger->model = model;
    ledger->model_count++;
    return old;
}
