/* A shape while it is being read, whatever the format. */
#ifndef TRACES_REQUESTS_SHAPE_DRAFT_H
#define TRACES_REQUESTS_SHAPE_DRAFT_H

#include "traces/requests/gpu_parts.h"
#include "traces/requests/resource_name.h"

#define MAX_COUNTERS 16

/* Start zeroed. The arrays of `request` that have no storage here may point anywhere. */
struct shape_draft {
    struct shape shape;
    struct mig_request_spec request;
    struct mig_want wants[MIG_MAX_WANTS];
    struct mig_counter counters[MAX_COUNTERS];
    const char *models[MAX_MODELS];
    struct part_request part; /* It becomes the last want when the draft is finished. */
    bool has_cpu;             /* If not, the shape gets the padding of one container. */
    bool has_memory;
    bool memory_lacks_unit; /* See lost_units.h. */
};

/* Ask for an amount of any resource: CPU, memory, devices, a share of a GPU, or a counter. */
bool shape_draft_request(struct shape_draft *draft, const struct loader *loader,
                         const char *resource, struct field amount, GError **error);

/* The same for an amount that has been read already, of any kind but RESOURCE_OF_PART. */
bool shape_draft_add(struct shape_draft *draft, struct resource_name resource, int64_t amount,
                     struct location at, GError **error);

/* One more want, though there may be others of its resource. */
bool shape_draft_append(struct shape_draft *draft, struct mig_want want, struct location at,
                        GError **error);

/* Accept only these GPU models, separated by "|". */
bool shape_draft_models(struct shape_draft *draft, struct field list, GError **error);

uint32_t shape_draft_finish(struct shape_draft *draft, struct loader *loader);

#define LIFECYCLE_KEYS "recreated_by", "active_deadline", "pending_timeout"

/* In the order of enum controller; the first is empty. */
extern const char *const controller_names[];

bool controller_read(struct field field, enum controller *out, GError **error);
bool deadline_check(struct field field, int64_t deadline_ms, GError **error);

/* Read the LIFECYCLE_KEYS that the map has. */
bool lifecycle_read(const struct value *map, struct lifecycle *life, GError **error);

#endif
