#include "sim/engine/eviction.h"

#include "sim/engine/admission.h"
#include "sim/engine/pod_names.h"
#include "sim/engine/seams_private.h"

/* A gang comes back only if all its members are recreated. */
static bool close_unless_recreated(struct engine *engine, const struct gang *gang,
                                   enum pod_state end)
{
    FOR_EACH_MEMBER(member, engine, gang) {
        if (pod_recreated_by(engine, member) == CONTROLLER_NONE) {
            gang_close(engine, gang, end);
            return true;
        }
    }
    return false;
}

void pod_disrupt(struct engine *engine, struct pod_record *pod, enum pod_state end,
                 const char *reason, int64_t delay_ms)
{
    const struct gang *gang = shape_of(engine, pod)->gang;
    struct loss loss = {end, reason, delay_ms, false};

    if (!gang) {
        pod_lose_place(engine, pod, loss);
        return;
    }
    loss.for_good = close_unless_recreated(engine, gang, end);
    pod_lose_place(engine, pod, loss);
    loss.reason = "another member of its gang lost its place";
    FOR_EACH_MEMBER(member, engine, gang)
        if (pod_is_bound(member))
            pod_lose_place(engine, member, loss);
}

void pods_recall(struct engine *engine, const uint32_t *pods, uint32_t count, enum pod_state end,
                 const char *reason)
{
    const struct gang *last = NULL;
    bool is_closed = false;

    for (uint32_t i = 0; i < count; i++) {
        struct pod_record *pod = engine->records[pods[i]];
        const struct gang *gang = pod ? shape_of(engine, pod)->gang : NULL;

        if (gang && gang != last) {
            is_closed = gang_has_given_up(engine, pod) || close_unless_recreated(engine, gang, end);
            last = gang;
        }
        if (pod)
            pod_lose_place(engine, pod, (struct loss){end, reason, 0, gang && is_closed});
    }
}

void pod_delete(struct engine *engine, uint32_t number, const char *reason)
{
    struct pod_record *pod = engine->records[number];

    /* A controller would replace a waiting pod by its like, so nothing changes for that one. */
    if (!pod)
        pod_names_release(private_of(engine)->names, number);
    else if (pod_is_bound(pod))
        pod_disrupt(engine, pod, POD_DELETED, reason, 0);
    else if (pod_recreated_by(engine, pod) == CONTROLLER_NONE)
        pod_lose_place(engine, pod, (struct loss){POD_DELETED, reason, .for_good = true});
}
