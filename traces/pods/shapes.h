/* All that a pod asks for, stored once however many pods ask for the same. */
#ifndef TRACES_PODS_SHAPES_H
#define TRACES_PODS_SHAPES_H

#include "migpolicy/cluster.h"
#include "traces/input/arena.h"

/* What kube-scheduler assumes, when it scores, of a container that does not say. */
#define CPU_PADDING_MILLI 100
#define MEMORY_PADDING_BYTES (INT64_C(200) << 20)

/* The texts are NULL where they do not apply. */
struct shape {
    uint32_t request;
    int32_t priority;
    int64_t cpu_milli;
    int64_t memory_bytes;
    int64_t cpu_padding_milli; /* These three as in struct mig_pod. */
    int64_t memory_padding_bytes;
    uint32_t owner;
    bool admitted;    /* It is on `node` already, so no constraint can keep it off. */
    const char *node; /* It runs there or waits. */
    const char *gang;
    const char *rejection; /* Why the API server refuses it. */
    const char *space;     /* The namespace of its name. */
    /* References to objects that may come in a later file; see kube/references.h. */
    const char *priority_class;
    const char *claims;
    const struct mig_decision
        *held; /* What the claims of an admitted pod really got, if that is known. */
};

struct shapes *shapes_create(struct arena *arena);
void shapes_destroy(struct shapes *shapes);

/* Both copy what they are given, and return the same number for the same content. Wants are put in
 * one order, largest device first, whatever order they were written in, unless some are claims. */
uint32_t shapes_add_request(struct shapes *shapes, const struct mig_request_spec *spec);
uint32_t shapes_add(struct shapes *shapes, const struct shape *shape);

/* Change a shape for all the pods that have it. Its texts must last as long as the arena. */
void shapes_amend(struct shapes *shapes, uint32_t number, const struct shape *shape);

uint32_t shapes_count(const struct shapes *shapes);
uint32_t shapes_request_count(const struct shapes *shapes);
const struct shape *shapes_get(const struct shapes *shapes, uint32_t shape);
const struct mig_request_spec *shapes_request(const struct shapes *shapes, uint32_t request);

#endif
