/* The holdings, with the model that has them. It also remembers the latest pods that have ended, so
 * that the policy of a new model learns what the old one knew. */
#ifndef SERVE_MODEL_LEDGER_H
#define SERVE_MODEL_LEDGER_H

#include "serve/model/model.h"

struct ledger {
    struct model *model;  /* NULL until the first is built. */
    uint64_t model_count; /* Of those that it has had. */
    uint64_t pod_count;   /* Of all that were ever taken. */
    GQueue history;       /* Of struct holding_change, in the order of taking. */
    GHashTable *links;    /* From a holding that has not ended to its place there. */
    guint ended_count;
    guint claim_count;
    GArray *journal; /* The changes since ledger_begin_model(), or NULL. */
};

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

/* The ledger owns a holding from HOLDING_TAKEN on. A step that it has made already is skipped. */
void ledger_record(struct ledger *ledger, struct holding *holding, enum holding_step step);

/* Returns the history for model_create(), which may then run without a lock. */
GArray *ledger_begin_model(struct ledger *ledger);

/* The changes so far that the new model lacks, to be applied without a lock. */
GArray *ledger_take_journal(struct ledger *ledger);

/* Bring the new model, which may be NULL, up to date and use it. Returns the old one. */
struct model *ledger_finish_model(struct ledger *ledger, struct model *model);

#endif
