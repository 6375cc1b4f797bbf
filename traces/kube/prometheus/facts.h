/* What the series of kube-state-metrics tell of one pod's spec. It is put together as a Pod again,
 * so that one reader serves both. */
#ifndef TRACES_KUBE_PROMETHEUS_FACTS_H
#define TRACES_KUBE_PROMETHEUS_FACTS_H

#include "traces/input/value.h"

#define FACT_PARTS 4

/* The comments list a fact's parts. */
enum fact_kind {
    FACT_CONTAINER,      /* Its name, a resource, and the amount. */
    FACT_INIT_CONTAINER, /* Likewise. */
    FACT_SIDECAR,        /* The name of an init container that keeps running. */
    FACT_OVERHEAD,       /* These five: a key and its value. */
    FACT_SELECTOR,
    FACT_LABEL,
    FACT_ANNOTATION,
    FACT_SPEC,
    FACT_OWNER,      /* Kind and name. */
    FACT_CLAIM,      /* Name, and the name of the claim or else of its template. */
    FACT_TOLERATION, /* Key, operator, value and effect. */
};

struct fact {
    enum fact_kind kind;
    const char *parts[FACT_PARTS]; /* Equal texts are equal pointers. */
    int64_t rank; /* Of two facts about the same thing, the one of higher rank is kept. */
    struct fact *next;
};

/* Add a copy of `fact` to a pod's list, or let it replace one on the same thing. False if the list
 * is full. */
bool facts_add(struct fact **facts, struct fact fact, struct arena *arena);

/* Is there a fact of that kind with `key` as its first part? NULL stands for any. */
bool facts_have(const struct fact *facts, enum fact_kind kind, const char *key);

/* A Pod, all of which is said to be at `at`. */
const struct value *facts_as_pod(const struct fact *facts, const char *name, const char *space,
                                 struct location at, struct arena *arena);

#endif
