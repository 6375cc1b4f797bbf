/* Decides what to answer the scheduler, and books it. */
#ifndef SERVE_EXTENDER_VERDICT_H
#define SERVE_EXTENDER_VERDICT_H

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

/* Any thread may call it, without the lock of the books. The verdict points into `arena`. */
struct verdict verdict_reach(struct extender *extender, const struct call *call,
                             struct arena *arena);

#endif
