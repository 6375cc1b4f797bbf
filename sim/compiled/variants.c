#include "sim/compiled/variants.h"

#define MOST_VARIANTS 1024

/* A resource group in which the pods of a template get a flavor that changes them. */
struct choice {
    const struct pod_template *template; /* NULL in a lone pod's list, where it is its own. */
    uint32_t group;
    uint32_t group_count;  /* Of the queue. */
    uint64_t flavor_count; /* So wide that there is no padding to compare. */
    uint32_t flavors[MAX_FLAVORS_IN_GROUP];
};

static bool asks_in(const struct quota_node *queue, const struct pod_template *template,
                    uint32_t group)
{
    for (uint32_t i = 0; i < template->each.request_count; i++)
        if (quota_group_of(queue, template->each.requests[i].index) == group)
            return true;
    return false;
}

static void add_choices(GArray *choices, const struct quotas *quotas,
                        const struct pod_template *template)
{
    const struct quota_node *queue = quota_node_at(quotas, template->queue);

    for (guint i = 0; i < choices->len; i++)
        if (g_array_index(choices, struct choice, i).template == template)
            return;
    for (uint32_t group = 0; group < queue->group_count; group++) {
        struct choice choice = {template, group, queue->group_count, .flavor_count = 0};
        bool changes_pods = false;

        for (uint32_t i = 0; i < queue->groups[group].flavor_count; i++) {
            uint32_t flavor = queue->groups[group].flavors[i];

            if (template->each.barred_flavors && template->each.barred_flavors[flavor])
                continue;
            choice.flavors[choice.flavor_count++] = flavor;
            changes_pods |= flavor_at(quotas, flavor)->label_count ||
                            flavor_at(quotas, flavor)->toleration_count;
        }
        if (changes_pods && asks_in(queue, template, group))
            g_array_append_val(choices, choice);
    }
}

/* Lone pods with equal lists share one, which then stays in the processor's cache. */
static const GArray *list_of_lone_pod(struct compiled *compiled,
                                      const struct pod_template *template, GArray *draft,
                                      GHashTable *known)
{
    g_array_set_size(draft, 0);
    add_choices(draft, compiled->workloads->quotas, template);
    for (guint i = 0; i < draft->len; i++)
        g_array_index(draft, struct choice, i).template = NULL;

    g_autoptr(GBytes) key = g_bytes_new(draft->data, draft->len * sizeof(struct choice));
    GArray *list = g_hash_table_lookup(known, key);

    if (!list) {
        list = arena_array(compiled->arena, sizeof(struct choice));
        g_hash_table_insert(known, g_steal_pointer(&key),
                            g_array_append_vals(list, draft->data, draft->len));
    }
    return list;
}

/* The members of a gang change shape together, so they share one list. */
static const GArray *list_of_member(struct compiled *compiled, const struct pod_template *template,
                                    const char *gang, GHashTable *known)
{
    GArray *list = g_hash_table_lookup(known, gang);

    if (!list)
        g_hash_table_insert(known, (gpointer)gang,
                            list = arena_array(compiled->arena, sizeof(struct choice)));
    add_choices(list, compiled->workloads->quotas, template);
    return list;
}

static uint32_t count_variants(const GArray *choices)
{
    uint32_t count = choices && choices->len;

    for (guint i = 0; count && i < choices->len; i++)
        count = (uint32_t)MIN(count * g_array_index(choices, struct choice, i).flavor_count,
                              MOST_VARIANTS + 1);
    return count;
}

static void apply_flavor(struct arena *arena, struct mig_request_spec *spec,
                         const struct flavor *flavor)
{
    for (size_t i = 0; i < flavor->label_count; i++)
        spec->selector = arena_append(arena, spec->selector, spec->selector_count++,
                                      &flavor->labels[i], sizeof *flavor->labels);
    for (size_t i = 0; i < flavor->toleration_count; i++)
        request_add_toleration(arena, spec, flavor->tolerations[i]);
}

/* A variant's number has a digit for each choice, the first one lowest. */
static const struct mig_request *request_of(struct compiled *compiled,
                                            const struct compiled_shape *shape, uint32_t variant,
                                            GHashTable *known)
{
    const struct workloads *workloads = compiled->workloads;
    const struct mig_request *request = shape->pod.request;
    const GArray *choices = workloads->choices[shape->origin];

    for (guint i = 0; !shape->pod.bound && i < choices->len; i++) {
        const struct choice *choice = &g_array_index(choices, struct choice, i);
        uint32_t flavor = choice->flavors[variant % choice->flavor_count];
        gint64 key = (gint64)mig_request_id(request) << 32 | flavor;

        variant /= (uint32_t)choice->flavor_count;
        if (choice->template && choice->template != workloads->templates[shape->origin])
            continue;
        if (!g_hash_table_contains(known, &key)) {
            struct mig_request_spec spec = *mig_request_spec(request);

            apply_flavor(compiled->arena, &spec, flavor_at(workloads->quotas, flavor));
            require_memory(mig_request_create(compiled->cluster, &spec, &request));
            compiled->request_count++;
            g_hash_table_insert(known, g_memdup2(&key, sizeof key), (gpointer)request);
        }
        request = g_hash_table_lookup(known, &key);
    }
    return request;
}

static void find_choices(struct compiled *compiled)
{
    struct workloads *workloads = compiled->workloads;
    g_autoptr(GHashTable) of_gangs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) of_lone_pods =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) draft = g_array_new(false, false, sizeof(struct choice));

    workloads->choices = ARENA_NEW(compiled->arena, const GArray *, compiled->shape_count);
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct pod_template *template = workloads->templates[i];
        struct compiled_shape *shape = &compiled->shapes[i];

        if (!template || template->queue == NO_QUOTA_NODE)
            continue;
        if (shape->source->gang && !shape->source->follows_gang)
            workloads->choices[i] =
                list_of_member(compiled, template, shape->source->gang, of_gangs);
        else if (!shape->pod.bound)
            workloads->choices[i] = list_of_lone_pod(compiled, template, draft, of_lone_pods);
    }
}

static void append_variants(struct compiled *compiled, uint32_t total)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct compiled_shape *shapes = arena_alloc_lines(compiled->arena, total * sizeof *shapes);

    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        shapes[i] = compiled->shapes[i];
        for (uint32_t variant = 0; variant < shapes[i].variant_count; variant++) {
            uint32_t number = shapes[i].first_variant + variant;

            shapes[number] = (struct compiled_shape){
                shapes[i].pod,        shapes[i].source,         shapes[i].traits,
                .origin = i,          .units = shapes[i].units, .line = number,
                .first_alike = number};
            shapes[number].pod.request = request_of(compiled, &shapes[i], variant, known);
        }
    }
    compiled->shapes = shapes;
    compiled->shape_count = total;
}

static bool some_flavor_changes_pods(const struct quotas *quotas)
{
    for (guint i = 0; i < quotas->flavors->len; i++)
        if (flavor_at(quotas, i)->label_count || flavor_at(quotas, i)->toleration_count)
            return true;
    return false;
}

bool variants_add(struct compiled *compiled, GError **error)
{
    uint64_t total = compiled->shape_count;

    if (!compiled->workloads || !some_flavor_changes_pods(compiled->workloads->quotas))
        return true;
    find_choices(compiled);
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        struct compiled_shape *shape = &compiled->shapes[i];

        shape->first_variant = (uint32_t)total;
        shape->variant_count = (uint16_t)count_variants(compiled->workloads->choices[i]);
        total += shape->variant_count;
        if (shape->variant_count > MOST_VARIANTS || total > MAX_PODS) {
            const struct quota_node *queue = quota_node_at(
                compiled->workloads->quotas, compiled->workloads->templates[i]->queue);

            return INPUT_FAIL(
                error, queue->at,
                "the ClusterQueue \"%s\" could give its workloads too many "
                "combinations of flavors; the limits are %d for one workload and %d "
                "for all kinds of pod. Have the pods select the flavors that they need",
                SHOWN(queue->name), MOST_VARIANTS, MAX_PODS);
        }
    }
    append_variants(compiled, (uint32_t)total);
    return true;
}

static uint32_t digit_of(const struct choice *choice, const struct pod_template *own,
                         const struct workload_kind *kind, const uint32_t *flavors)
{
    uint32_t set = workload_set_of(kind, choice->template ? choice->template : own);
    uint32_t flavor =
        set < kind->spec.set_count ? flavors[set * choice->group_count + choice->group] : NO_FLAVOR;

    for (uint32_t digit = 0; digit < choice->flavor_count; digit++)
        if (choice->flavors[digit] == flavor)
            return digit;
    return 0; /* Those members have ended, so it makes no difference. */
}

uint32_t variants_pick(const struct compiled *compiled, uint32_t shape,
                       const struct workload_kind *kind, const uint32_t *flavors)
{
    const struct compiled_shape *own = &compiled->shapes[shape];
    uint32_t variant = 0;

    if (!own->variant_count)
        return shape;
    for (guint i = compiled->workloads->choices[shape]->len; i-- > 0;) {
        const struct choice *choice =
            &g_array_index(compiled->workloads->choices[shape], struct choice, i);

        variant = variant * (uint32_t)choice->flavor_count +
                  digit_of(choice, compiled->workloads->templates[shape], kind, flavors);
    }
    return own->first_variant + variant;
}

void variants_sum_up(struct compiled *compiled)
{
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        compiled->shapes[compiled->shapes[i].origin].can_run |= compiled->shapes[i].can_run;
}
