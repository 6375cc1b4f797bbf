#include "sim/quota/admission.h"

#include "sim/engine/admission.h"
#include "sim/quota/pods_ready_private.h"
#include "sim/quota/prefetch_private.h"

static struct workload *workload_for(struct stage *stage, uint32_t pod)
{
    const struct pod_group *group = workloads_group(stage->engine->compiled->workloads, pod);

    if (group) {
        struct workload *workload = &stage->of_groups[group->number];

        if (!workload->members)
            *workload = (struct workload){.members = (const void *)group->members->data,
                                          .member_count = group->members->len,
                                          .missing = group->members->len,
                                          .preemptor = NO_QUOTA_NODE};
        return workload;
    }

    struct workload *workload =
        stage->spare ? stage->spare : arena_alloc_lines(stage->engine->arena, sizeof *workload);

    stage->spare = workload->next_spare;
    *workload = (struct workload){.members = &workload->only_member,
                                  .member_count = 1,
                                  .only_member = pod,
                                  .missing = 1,
                                  .preemptor = NO_QUOTA_NODE,
                                  .flavors = workload->flavors,
                                  .flavor_capacity = workload->flavor_capacity};
    return workload;
}

static enum cause cause_while_held(const struct engine *engine, const struct pod_record *pod)
{
    return shape_of(engine, pod)->traits->gate ? CAUSE_GATED : CAUSE_QUOTA;
}

/* Many members may leave in one instant, so Kueue is told just before its next cycle. */
static void note_change(struct stage *stage, struct workload *workload)
{
    if (!workload->has_changed)
        g_ptr_array_add(stage->changed, workload);
    workload->has_changed = true;
}

static void end_workload(struct stage *stage, struct workload *workload)
{
    if (workload->handle)
        kueue_finish(stage->kueue, g_steal_pointer(&workload->handle));
    workload->state = WORKLOAD_ENDED;
    if (workload->members == &workload->only_member) {
        workload->next_spare = stage->spare;
        stage->spare = workload;
    }
}

/* After a member has come, or gone. */
static void take_stock(struct stage *stage, struct workload *workload)
{
    if (!workload->alive && !workload->missing) {
        end_workload(stage, workload);
    } else if (workload->state == WORKLOAD_WAITING) {
        note_change(stage, workload);
    } else if (workload->state == WORKLOAD_GATHERING && !workload->missing) {
        workload_submit(stage, workload);
        FOR_EACH_MEMBER(pod, stage->engine, workload)
            pod_hold(stage->engine, pod, cause_while_held(stage->engine, pod));
    }
    if (workload->state != WORKLOAD_WAITING)
        pods_ready_update(stage, workload);
    stage_wake(stage);
}

static void enrol(struct stage *stage, const struct pod_record *pod,
                  const struct pod_template *template)
{
    const struct compiled_shape *shape = shape_of(stage->engine, pod);
    struct workload *workload = workload_for(stage, pod->number);
    bool is_new = shape->origin == pod_at(stage->engine->pods, pod->number)->shape;

    stage->members[pod->number] = (struct member){workload, template, false, false};
    workload->missing--;
    workload->alive++;
    if (template->queue == NO_QUOTA_NODE)
        workload->state = WORKLOAD_BARRED;
    else if (stage->has_recorded && workload->state == WORKLOAD_GATHERING && is_new &&
             quota_of_shape(stage->quotas, shape->origin)->admitted_flavors)
        workload_adopt(stage, workload);
    if (!gang_has_given_up(stage->engine, pod))
        take_stock(stage, workload);
}

static bool admit(void *state, struct engine *engine, struct pod_record *pod)
{
    struct stage *stage = state;
    const struct member *member = &stage->members[pod->number];

    if (!member->workload) {
        const struct pod_template *template =
            engine->compiled->workloads->templates[shape_of(engine, pod)->origin];

        if (!template)
            return true;
        enrol(stage, pod, template);
    }
    if (gang_has_given_up(engine, pod))
        return true;
    if (member->workload->state != WORKLOAD_ADMITTED) {
        if (member->workload->state != WORKLOAD_GATHERING)
            pod_hold(engine, pod, cause_while_held(engine, pod));
        return false;
    }
    member_take_quota(stage, pod);
    if (shape_of(engine, pod)->can_run || shape_of(engine, pod)->traits->gate)
        return true;
    pod_hold(engine, pod, CAUSE_CONSTRAINTS); /* No node of its flavor could ever take it. */
    return false;
}

static void give_back(struct stage *stage, const struct workload *workload,
                      const struct pod_template *template)
{
    if (workload->state == WORKLOAD_ADMITTED && (workload->alive || workload->missing))
        kueue_reclaim(stage->kueue, workload->handle, workload_set_of(workload->kind, template),
                      template->each.requests, template->each.request_count);
}

static void note_ended(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct stage *stage = state;
    struct member *member = &stage->members[pod->number];

    (void)engine;
    pods_ready_note_end(stage, member);
    if (!member->workload)
        return;
    member_free_quota(stage, pod);
    member->workload->alive--;
    give_back(stage, member->workload, member->template);
    take_stock(stage, member->workload);
}

static void note_refused(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct stage *stage = state;

    if (!workloads_group(engine->compiled->workloads, pod->number))
        return;

    struct workload *workload = workload_for(stage, pod->number);

    workload->missing--;
    give_back(stage, workload, engine->compiled->workloads->templates[pod->shape]);
    take_stock(stage, workload);
}

static const char *reason_for_victims(const struct stage *stage, const struct workload *preemptor)
{
    const struct engine *engine = stage->engine;
    const char *name = pod_name(pod_at(engine->pods, *preemptor->members), stage->name);
    g_autofree char *reason =
        g_strconcat("its quota went to ", name,
                    stage->quotas->is_short_form ? ", of the team " : ", of the ClusterQueue ",
                    workload_queue(stage, preemptor)->name, NULL);

    return arena_text(engine->compiled->arena, reason);
}

static void preempt(struct stage *stage, struct workload *victim, const struct workload *preemptor,
                    const char *reason)
{

    victim->preemptor = preemptor->kind->spec.queue;
    pods_ready_update(stage, victim);
    workload_recall_pods(stage, victim, POD_PREEMPTED, reason);
    victim->preemptor = NO_QUOTA_NODE;
    if (victim->state != WORKLOAD_ENDED)
        workload_requeue(stage, victim, victim->created_ms);
}

static void submit_changed(struct stage *stage)
{
    for (guint i = 0; i < stage->changed->len; i++) {
        struct workload *workload = stage->changed->pdata[i];

        workload->has_changed = false;
        if (workload->state == WORKLOAD_WAITING && !workload->missing)
            workload_submit(stage, workload);
    }
    g_ptr_array_set_size(stage->changed, 0);
}

/* Evictions come first: Kueue has made them already, and a pod that starts could end a victim. */
static bool carry_out(struct stage *stage, const struct kueue_decision *decisions, size_t count)
{
    const char *reason = NULL;

    for (size_t i = 0; i < count; i++) {
        if (decisions[i].preemptor)
            ((struct workload *)decisions[i].tag)->state = WORKLOAD_EVICTED;
        else
            workload_note_admission(stage, decisions[i].tag);
    }
    for (size_t i = 0; i < count; i++) {
        if (!decisions[i].preemptor)
            continue;
        if (!i || decisions[i].preemptor != decisions[i - 1].preemptor)
            reason = reason_for_victims(stage, decisions[i].preemptor);
        preempt(stage, decisions[i].tag, decisions[i].preemptor, reason);
    }
    for (size_t i = 0; i < count; i++) {
        if (decisions[i].preemptor)
            continue;
        workload_release_pods(stage, decisions[i].tag);
        pods_ready_update(stage, decisions[i].tag);
    }
    return reason != NULL;
}

/* One cycle at a time, so that pods which are Pending already get the room that it frees first. */
static void run_cycle(struct engine *engine, struct timed_task task)
{
    struct stage *stage = task.state;
    const struct kueue_decision *decisions = NULL;

    stage->has_next_cycle = false;
    if (stage_is_blocked(stage))
        return;
    submit_changed(stage);

    size_t count = kueue_schedule(stage->kueue, engine->now_ms,
                                  stage->quotas->pods_ready.blocks_admission, &decisions);

    if (carry_out(stage, decisions, count))
        stage_wake_after_eviction(stage);
    else if (count)
        stage_wake(stage);
}

static void *create(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_REFUSED] = note_refused, [STEP_ENDED] = note_ended}};
    const struct workloads *workloads = engine->compiled->workloads;
    struct arena *arena = engine->arena;

    if (!workloads)
        return NULL;

    struct stage *stage = ARENA_MAKE(
        arena, struct stage, engine, workloads->quotas, kueue_create(workloads->quotas),
        arena_own(arena, g_new0(struct member, engine->pods->len + 1), g_free),
        ARENA_NEW(arena, struct workload, workloads->groups->len), .changed = arena_pointers(arena),
        .run_cycle = run_cycle, .holdings = arena_array(arena, sizeof(struct quota_holding)),
        .templates = arena_pointers(arena), .name = arena_string(arena),
        .stuck = arena_pointers(arena));

    for (guint i = 0; i < stage->quotas->shapes->len; i++)
        stage->has_recorded |= quota_of_shape(stage->quotas, i)->age_ms ||
                               quota_of_shape(stage->quotas, i)->admitted_flavors;
    if (engine->scenario->takes_no_shortcuts)
        kueue_take_no_shortcuts(stage->kueue);
    engine_watch(engine, &observer, stage);
    pods_ready_watch(stage);
    prefetch_watch(stage);
    return stage;
}

static void destroy(void *stage)
{
    kueue_destroy(((struct stage *)stage)->kueue);
}

const struct admission admission_kueue = {.create = create, .destroy = destroy, .admit = admit};

const struct kueue *quota_kueue(const struct engine *engine)
{
    return stage_of(engine) ? stage_of(engine)->kueue : NULL;
}

size_t quota_holdings(const struct engine *engine, const struct pod_record *pod,
                      const struct quota_holding **holdings)
{
    const struct stage *stage = stage_of(engine);
    const struct member *member = &stage->members[pod->number];
    const struct pod_set *each = &member->template->each;
    const struct quota_node *queue = workload_queue(stage, member->workload);
    uint32_t first = workload_set_of(member->workload->kind, member->template) * queue->group_count;
    size_t count = 0;

    if (stage->holdings->len < each->request_count)
        g_array_set_size(stage->holdings, each->request_count);
    for (const struct quota_amount *request = each->requests;
         request < each->requests + each->request_count; request++) {
        uint32_t group = quota_group_of(queue, request->index);

        if (group < queue->group_count && member->workload->flavors[first + group] != NO_FLAVOR)
            g_array_index(stage->holdings, struct quota_holding, count++) = (struct quota_holding){
                member->template->queue, member->workload->flavors[first + group], request->index,
                request->amount};
    }
    *holdings = (const void *)stage->holdings->data;
    return count;
}

uint32_t quota_preemptor(const struct engine *engine, const struct pod_record *pod)
{
    const struct stage *stage = stage_of(engine);

    return stage && stage->members[pod->number].workload
               ? stage->members[pod->number].workload->preemptor
               : NO_QUOTA_NODE;
}
