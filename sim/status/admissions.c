#include "sim/status/admissions.h"

#include <string.h>

#include "sim/compiled/variants.h"
#include "sim/kueue/shortfall.h"

#define MOST_NAMED_VICTIMS 3

struct entry {
    const uint32_t *members;
    uint32_t member_count;
    const struct shape_quota *quota;  /* Of its first member. */
    const struct workload_kind *kind; /* NULL if it is barred. */
    int64_t arrival_ms;               /* 0, or the number of its file of --fit. */
    struct kueue_workload *handle;
    bool is_admitted;
    GPtrArray *victims; /* Of struct entry; NULL if it has none. */
};

struct snapshot {
    struct status *status;
    GArray *pods;
    const struct quotas *quotas;
    struct arena *arena;
    GPtrArray *entries;
};

static const struct pod_template *template_at(const struct snapshot *snapshot, uint32_t pod)
{
    return snapshot->status->compiled->workloads->templates[pod_at(snapshot->pods, pod)->shape];
}

static void add_entry(struct snapshot *snapshot, const uint32_t *members, uint32_t count)
{
    const struct pod *first = pod_at(snapshot->pods, *members);
    struct entry *entry = ARENA_MAKE(
        snapshot->arena, struct entry, arena_copy(snapshot->arena, members, count * sizeof count),
        count, quota_of_shape(snapshot->quotas, first->shape), .arrival_ms = first->arrival_ms);
    g_autoptr(GPtrArray) templates = g_ptr_array_new();

    for (uint32_t i = 0; i < count; i++)
        g_ptr_array_add(templates, (gpointer)template_at(snapshot, members[i]));
    if (template_at(snapshot, *members)->queue != NO_QUOTA_NODE)
        entry->kind = workloads_kind(snapshot->status->compiled, templates);
    g_ptr_array_add(snapshot->entries, entry);
}

static void list_entries(struct snapshot *snapshot)
{
    for (uint32_t pod = 0; pod < snapshot->pods->len; pod++) {
        const struct pod_group *group = workloads_group(snapshot->status->compiled->workloads, pod);

        if (group && g_array_index(group->members, uint32_t, 0) == pod)
            add_entry(snapshot, (const void *)group->members->data, group->members->len);
        else if (!group && template_at(snapshot, pod))
            add_entry(snapshot, &pod, 1);
    }
}

static uint32_t group_count(const struct snapshot *snapshot, const struct entry *entry)
{
    return quota_node_at(snapshot->quotas, entry->kind->spec.queue)->group_count;
}

static void enter(const struct snapshot *snapshot, struct kueue *kueue, struct entry *entry)
{
    const struct pod *first = pod_at(snapshot->pods, *entry->members);
    struct workload_identity identity = {&entry->kind->spec,
                                         entry->arrival_ms - entry->quota->age_ms, first->name,
                                         first->serial, entry};
    uint32_t groups = group_count(snapshot, entry);

    entry->is_admitted = entry->quota->admitted_flavors != NULL;
    if (!entry->is_admitted) {
        entry->handle = kueue_submit(kueue, &identity);
        return;
    }

    g_autofree uint32_t *flavors = g_new0(uint32_t, entry->kind->spec.set_count * groups + 1);

    for (uint32_t i = 0; i < entry->member_count; i++) {
        uint32_t pod = entry->members[i];

        memcpy(
            flavors + (size_t)workload_set_of(entry->kind, template_at(snapshot, pod)) * groups,
            quota_of_shape(snapshot->quotas, pod_at(snapshot->pods, pod)->shape)->admitted_flavors,
            groups * sizeof *flavors);
    }
    entry->handle = kueue_adopt(kueue, &identity, flavors, -entry->quota->admitted_age_ms);
}

/* With the dump's workloads, and those of one file of --fit unless `file` is 0. */
static struct kueue *set_up(const struct snapshot *snapshot, int64_t file)
{
    struct kueue *kueue = kueue_create(snapshot->quotas);

    for (guint i = 0; i < snapshot->entries->len; i++) {
        struct entry *entry = snapshot->entries->pdata[i];

        if (entry->kind && (!entry->arrival_ms || entry->arrival_ms == file))
            enter(snapshot, kueue, entry);
    }
    return kueue;
}

static void give_verdict(const struct snapshot *snapshot, const struct entry *entry, bool holds,
                         const char *reason)
{
    struct quota_verdict verdict = {holds, arena_text(snapshot->status->arena, reason)};

    for (uint32_t i = 0; i < entry->member_count; i++)
        snapshot->status->quota_verdicts[entry->members[i]] = verdict;
}

/* Kueue's own words are added where the files may not tell the whole story. */
static void hold(const struct snapshot *snapshot, const struct kueue *kueue,
                 const struct entry *entry)
{
    const struct recorded_workload *recorded =
        snapshot->status->compiled->shapes[pod_at(snapshot->pods, *entry->members)->shape]
            .source->recorded_workload;
    g_autoptr(GString) text =
        g_string_new(entry->arrival_ms ? "Kueue would not admit it now: " : "It is not admitted: ");

    if (entry->kind)
        kueue_describe_wait(kueue, entry->handle, text);
    else
        g_string_append(text, entry->quota->barred);
    if (recorded && recorded->verdict && (!entry->kind || !strstr(text->str, " is short of ")))
        g_string_append_printf(text, ". Kueue says: %s", recorded->verdict);
    give_verdict(snapshot, entry, true, text->str);
}

static void name_victims(const struct snapshot *snapshot, const struct entry *entry, GString *text)
{
    g_string_append_printf(text, " after evicting %s (", COUNTED(entry->victims->len, "workload"));
    for (guint i = 0; i < MIN(entry->victims->len, MOST_NAMED_VICTIMS); i++) {
        const struct entry *victim = entry->victims->pdata[i];
        const struct pod *pod = pod_at(snapshot->pods, *victim->members);

        g_string_append_printf(
            text, "%s%s/%s", i ? ", " : "",
            shape_namespace(snapshot->status->compiled->shapes[pod->shape].source), pod->name);
    }
    g_string_append_printf(text, "%s), whose room is not counted as free here",
                           entry->victims->len > MOST_NAMED_VICTIMS ? " and others" : "");
}

static void admit_trial(const struct snapshot *snapshot, const struct entry *entry)
{
    uint32_t groups = group_count(snapshot, entry);
    g_autofree uint32_t *flavors = g_new0(uint32_t, entry->kind->spec.set_count * groups + 1);
    g_autoptr(GString) text = g_string_new("Kueue would admit it to the ClusterQueue ");

    for (uint32_t i = 0; i < entry->kind->spec.set_count * groups; i++)
        flavors[i] = kueue_flavor(entry->handle, i / groups, i % groups);
    for (uint32_t i = 0; i < entry->member_count; i++) {
        struct pod *pod = pod_at(snapshot->pods, entry->members[i]);

        pod->shape = variants_pick(snapshot->status->compiled, pod->shape, entry->kind, flavors);
    }
    g_string_append(text, quota_node_at(snapshot->quotas, entry->kind->spec.queue)->name);
    if (entry->victims)
        name_victims(snapshot, entry, text);
    give_verdict(snapshot, entry, false, text->str);
}

/* Victims do not come back, which is as if their pods took a while to stop. */
static void run_cycles(const struct snapshot *snapshot, struct kueue *kueue, int64_t now_ms)
{
    const struct kueue_decision *decisions = NULL;

    for (size_t count = 0; (count = kueue_schedule(kueue, now_ms, false, &decisions)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            struct entry *preemptor = decisions[i].preemptor;

            ((struct entry *)decisions[i].tag)->is_admitted = !preemptor;
            if (preemptor && !preemptor->victims)
                preemptor->victims = arena_pointers(snapshot->arena);
            if (preemptor)
                g_ptr_array_add(preemptor->victims, decisions[i].tag);
        }
    }
}

static void count_uses(const struct snapshot *snapshot, const struct kueue *kueue)
{
    const struct quotas *quotas = snapshot->quotas;
    g_autofree uint32_t *waiting = g_new0(uint32_t, quotas->nodes->len + 1);

    for (guint i = 0; i < snapshot->entries->len; i++) {
        const struct entry *entry = snapshot->entries->pdata[i];

        if (!entry->arrival_ms && !entry->is_admitted && entry->quota->queue != NO_QUOTA_NODE)
            waiting[entry->quota->queue]++;
    }
    for (uint32_t index = 0; index < quotas->nodes->len; index++) {
        const struct quota_node *node = quota_node_at(quotas, index);

        for (const struct resource_group *group = node->groups;
             !node->is_cohort && group < node->groups + node->group_count; group++) {
            for (uint32_t pair = 0; pair < group->flavor_count * group->resource_count; pair++) {
                uint32_t flavor = group->flavors[pair / group->resource_count];
                uint32_t resource = group->resources[pair % group->resource_count];
                const char *name = quotas->resources->pdata[resource];
                struct quota_use use = {node->name,
                                        flavor_at(quotas, flavor)->name,
                                        name,
                                        strcmp(name, "cpu") == 0 ? 1000 : 1,
                                        group->quotas[pair].nominal,
                                        kueue_balance(kueue, index, flavor, resource).used,
                                        waiting[index]};

                g_array_append_val(snapshot->status->quota_uses, use);
            }
        }
    }
}

/* What the dump shows waiting does wait, so only the pods of --fit are put to the scheduler. */
static void judge_file(const struct snapshot *snapshot, int64_t file)
{
    struct kueue *kueue = set_up(snapshot, file);

    if (file)
        run_cycles(snapshot, kueue, file);
    else
        count_uses(snapshot, kueue);
    for (guint i = 0; i < snapshot->entries->len; i++) {
        const struct entry *entry = snapshot->entries->pdata[i];

        if (entry->arrival_ms == file && !entry->is_admitted)
            hold(snapshot, kueue, entry);
        else if (entry->arrival_ms == file && file)
            admit_trial(snapshot, entry);
    }
    kueue_destroy(kueue);
}

void admissions_judge(struct status *status, GArray *pods)
{
    g_autoptr(Arena) arena = arena_create();
    struct snapshot snapshot = {status, pods, status->scenario->loader->quotas, arena,
                                arena_pointers(arena)};
    int64_t judged = 0;

    if (!status->compiled->workloads)
        return;
    list_entries(&snapshot);
    judge_file(&snapshot, 0);
    for (guint i = 0; i < snapshot.entries->len; i++) {
        int64_t file = ((const struct entry *)snapshot.entries->pdata[i])->arrival_ms;

        if (file > judged)
            judge_file(&snapshot, judged = file);
    }
}
