#include "sim/engine/eviction.h"

#include "sim/engine/admission.h"
#include "sim/engine/pod_names.h"
#include "sim/engine/seams_private.h"

void pod_disrupt(struct engine *engine, struct pod_record *pod, enum pod_state end,
                 const char *reason, int64_t delay_ms)
{
    const struct gang *gang = shape_of(engine, pod)->gang;
    struct loss loss = {end, reason, delay_ms, false};

    if (!gang) {
        pod_lose_place(engine, pod, loss);
        return;
    }
    /* A gang comes back only if all its members are recreated. */
    FOR_EACH_MEMBER(member, engine, gang)
        loss.for_good |= pod_recreated_by(engine, member) == CONTROLLER_NONE;
    if (loss.for_good)
        gang_close(engine, gang, end);
    pod_lose_place(engine, pod, loss);
    loss.reason = "another member of its gang lost its place";
    FOR_EACH_MEMBER(member, engine, gang)
        if (pod_is_bound(member))
            pod_lose_place(engine, member, loss);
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
