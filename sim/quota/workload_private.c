#include "sim/quota/workload_private.h"

#include "sim/compiled/variants.h"
#include "sim/engine/eviction.h"

static void schedule_cycle(struct stage *stage, enum task_kind kind)
{
    stage->has_next_cycle = true;
    engine_prompt(stage->engine, (struct timed_task){stage->engine->now_ms, kind, UINT32_MAX,
                                                     stage->run_cycle, .state = stage});
}

void stage_wake(struct stage *stage)
{
    if (!stage->has_next_cycle && !stage_is_blocked(stage) &&
        (stage->changed->len || kueue_has_work(stage->kueue)))
        schedule_cycle(stage, TASK_ADMIT);
}

void stage_wake_after_eviction(struct stage *stage)
{
    schedule_cycle(stage, TASK_RECREATE);
}

/* A pod that was running when a dump was taken is recreated from another template. */
static const struct pod_template *refresh_template(struct stage *stage,
                                                   const struct pod_record *pod)
{
    struct member *member = &stage->members[pod->number];
    const struct pod_template *present =
        stage->engine->compiled->workloads->templates[shape_of(stage->engine, pod)->origin];

    if (present && present->queue == member->template->queue)
        member->template = present;
    return member->template;
}

static void find_kind(struct stage *stage, struct workload *workload)
{
    g_ptr_array_set_size(stage->templates, 0);
    FOR_EACH_MEMBER(pod, stage->engine, workload) {
        const struct pod_template *template = refresh_template(stage, pod);

        if (workload->alive == 1) {
            workload->kind = template->alone;
            return;
        }
        g_ptr_array_add(stage->templates, (gpointer) template);
    }
    workload->kind = workloads_kind(stage->engine->compiled, stage->templates);
}

static struct workload_identity identity_of(const struct stage *stage, struct workload *workload)
{
    const struct pod *first = pod_at(stage->engine->pods, *workload->members);

    return (struct workload_identity){&workload->kind->spec, workload->created_ms, first->name,
                                      first->serial, workload};
}

/* A dump's workloads are older than their pods' arrival in the run. */
static const struct shape_quota *first_quota(const struct stage *stage,
                                             const struct workload *workload)
{
    return quota_of_shape(stage->quotas, pod_at(stage->engine->pods, *workload->members)->shape);
}

void workload_submit(struct stage *stage, struct workload *workload)
{
    if (workload->handle)
        kueue_finish(stage->kueue, workload->handle);
    else
        workload->created_ms = stage->engine->now_ms -
                               (stage->has_recorded ? first_quota(stage, workload)->age_ms : 0);
    find_kind(stage, workload);

    struct workload_identity identity = identity_of(stage, workload);

    workload->handle = kueue_submit(stage->kueue, &identity);
    workload->state = WORKLOAD_WAITING;
}

static void make_room_for_flavors(struct stage *stage, struct workload *workload)
{
    size_t count =
        (size_t)workload->kind->spec.set_count * workload_queue(stage, workload)->group_count;

    if (count <= workload->flavor_capacity)
        return;
    workload->flavors =
        count == 1 ? &workload->only_flavor : ARENA_NEW(stage->engine->arena, uint32_t, count);
    workload->flavor_capacity = count;
}

/* NULL if it has come and gone. */
static const struct pod_template *expected_template(const struct stage *stage, uint32_t pod)
{
    const struct engine *engine = stage->engine;

    return engine->records[pod] || pod >= engine->arrived
               ? engine->compiled->workloads->templates[pod_at(engine->pods, pod)->shape]
               : NULL;
}

static void copy_recorded_flavors(struct stage *stage, struct workload *workload)
{
    const struct quota_node *queue = workload_queue(stage, workload);

    for (uint32_t i = 0; i < workload->member_count; i++) {
        uint32_t pod = workload->members[i];
        const struct pod_template *template = expected_template(stage, pod);
        const uint32_t *recorded =
            quota_of_shape(stage->quotas, pod_at(stage->engine->pods, pod)->shape)
                ->admitted_flavors;

        for (uint32_t group = 0; template && group < queue->group_count; group++)
            workload
                ->flavors[workload_set_of(workload->kind, template) * queue->group_count + group] =
                recorded[group];
    }
}

void workload_adopt(struct stage *stage, struct workload *workload)
{
    g_ptr_array_set_size(stage->templates, 0);
    for (uint32_t i = 0; i < workload->member_count; i++)
        if (expected_template(stage, workload->members[i]))
            g_ptr_array_add(stage->templates,
                            (gpointer)expected_template(stage, workload->members[i]));
    workload->kind = workloads_kind(stage->engine->compiled, stage->templates);
    workload->created_ms = stage->engine->now_ms - first_quota(stage, workload)->age_ms;
    make_room_for_flavors(stage, workload);
    copy_recorded_flavors(stage, workload);

    struct workload_identity identity = identity_of(stage, workload);

    workload->handle =
        kueue_adopt(stage->kueue, &identity, workload->flavors,
                    stage->engine->now_ms - first_quota(stage, workload)->admitted_age_ms);
    workload->state = WORKLOAD_ADMITTED;
}

void member_take_quota(struct stage *stage, struct pod_record *pod)
{
    struct member *member = &stage->members[pod->number];

    pod->shape = variants_pick(stage->engine->compiled, shape_of(stage->engine, pod)->origin,
                               member->workload->kind, member->workload->flavors);
    if (member->holds_quota)
        return;
    member->holds_quota = true;
    engine_tell(stage->engine, STEP_TAKES_QUOTA, pod);
}

void member_free_quota(struct stage *stage, const struct pod_record *pod)
{
    if (stage->members[pod->number].holds_quota)
        engine_tell(stage->engine, STEP_FREES_QUOTA, pod);
    stage->members[pod->number].holds_quota = false;
}

void workload_note_admission(struct stage *stage, struct workload *workload)
{
    /* After a long wait each of these has left the cache, so they are loaded side by side. */
    __builtin_prefetch(&stage->members[*workload->members]);
    __builtin_prefetch(workload->kind);
    if (stage->engine->records[*workload->members])
        pod_prefetch(stage->engine->records[*workload->members]);

    uint32_t groups = workload_queue(stage, workload)->group_count;

    workload->state = WORKLOAD_ADMITTED;
    make_room_for_flavors(stage, workload);
    for (uint32_t set = 0; set < workload->kind->spec.set_count; set++)
        for (uint32_t group = 0; group < groups; group++)
            workload->flavors[set * groups + group] = kueue_flavor(workload->handle, set, group);
}

void workload_release_pods(struct stage *stage, struct workload *workload)
{
    FOR_EACH_MEMBER(pod, stage->engine, workload)
        member_take_quota(stage, pod);
    FOR_EACH_MEMBER(pod, stage->engine, workload) {
        if (pod->next_step)
            continue; /* It goes on by itself when it is recreated. */
        pod_hold(stage->engine, pod, CAUSE_QUEUE);
        pod_admit(stage->engine, pod);
    }
}

void workload_recall_pods(struct stage *stage, struct workload *workload, enum pod_state end,
                          const char *reason)
{
    FOR_EACH_MEMBER(pod, stage->engine, workload)
        member_free_quota(stage, pod);
    pods_recall(stage->engine, workload->members, workload->member_count, end, reason);
}

void workload_requeue(struct stage *stage, struct workload *workload, int64_t queued_ms)
{
    workload->state = WORKLOAD_WAITING;
    if (workload->missing)
        return; /* It is submitted anew when they have come. */
    find_kind(stage, workload);
    kueue_requeue(stage->kueue, workload->handle, &workload->kind->spec, queued_ms);
}
