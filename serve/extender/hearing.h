/* One call of the scheduler while it is judged, and the ways in which it can end. Each function
 * that takes a hearing and returns a bool gives false to wait for the watch and start over, which
 * it may only while `may_wait`, or to spare the pod a refusal while `may_hold`. */
#ifndef SERVE_EXTENDER_HEARING_H
#define SERVE_EXTENDER_HEARING_H

#include "serve/api/client.h"
#include "serve/books/books.h"
#include "serve/extender/call.h"

enum outcome {
    OUTCOME_CHOSEN,    /* The policy's node. */
    OUTCOME_WRITTEN,   /* No node yet: the pod comes again once its allocation shows. */
    OUTCOME_CONFIRMED, /* The node of that allocation. */
    OUTCOME_REFUSED,
    OUTCOME_PASSED,    /* It is left to the stock scheduler, since we are not sure. */
    OUTCOME_UNTOUCHED, /* It is none of our business. */
    OUTCOME_SHADOW,
    OUTCOMES
};

struct verdict {
    enum outcome outcome;
    struct answer answer;
    bool has_written; /* It took a request to the API server. */
    const char *log;  /* NULL if it is not worth a line. */
};

struct extender {
    struct books *books;
    struct api_client *writer; /* NULL if the policy chooses only nodes. */
    GMutex writer_lock;
};

struct hearing {
    struct extender *extender;
    struct books *books;
    const struct call *call;
    struct arena *arena;
    int64_t start_us;
    bool may_wait;
    bool may_hold;
    struct verdict verdict;

    /* These hold only while the lock does. */
    struct live_pod *pod;
    struct model *model;
    const struct pod_demand *demand; /* NULL if it is not known. */
    bool *open; /* By node of the model: it is on offer, and we are sure of it. */
    size_t open_count;
};

/* Each of these ends it. `reason` is for the log, and that of a refusal for the pod's status too.
 */
bool hearing_send(struct hearing *hearing, const char *node, enum outcome outcome,
                  const char *reason);
bool hearing_pass(struct hearing *hearing, const char *reason);
bool hearing_leave(struct hearing *hearing, enum outcome outcome); /* With all its nodes. */
bool hearing_refuse(struct hearing *hearing, const char *reason);  /* For lack of a place. */
bool hearing_defer(struct hearing *hearing, const char *reason);   /* For a reason of our own. */

/* False once the pod has been refused for long enough. */
bool hearing_is_patient(const struct hearing *hearing);

/* May the scheduler not have seen an allocation there for another pod? */
bool hearing_node_has_unseen(const struct hearing *hearing, const char *node);

#endif
