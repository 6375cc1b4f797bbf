#include "sim/compiled/compiled.h"

G_DEFINE_QUARK(migsim_simulation_error, sim_error)

void compiled_bypass_scheduler(struct compiled *compiled, struct mig_request_spec *spec,
                               bool is_on_node)
{
    struct mig_toleration *tolerations =
        ARENA_NEW(compiled->arena, struct mig_toleration, spec->toleration_count + 1);

    for (size_t i = 0; i < spec->toleration_count; i++)
        tolerations[i] = spec->tolerations[i];
    tolerations[spec->toleration_count++] = (struct mig_toleration){
        .any_value = true, .effect = is_on_node ? MIG_EFFECT_ANY : MIG_EFFECT_NO_SCHEDULE};
    spec->tolerations = tolerations;
    if (is_on_node)
        spec->selector_count = spec->affinity_count = 0;
}

void compiled_destroy(struct compiled *compiled)
{
    if (!compiled)
        return;
    mig_scheduler_destroy(compiled->plain_scheduler);
    mig_trial_destroy(compiled->trial);
    mig_cluster_destroy(compiled->cluster);
    g_ptr_array_unref(compiled->categories);
    arena_destroy(compiled->arena);
    g_free(compiled);
}

enum mig_status require_memory(enum mig_status status)
{
    if (status == MIG_NO_MEMORY)
        g_error("%s", mig_status_text(status)); /* As GLib's own allocators do. */
    return status;
}

/* The same for two requests only if they differ in nothing but their constraints. */
static char *spell_needs(const struct mig_request_spec *spec)
{
    GString *text = g_string_new(NULL);

    for (const struct mig_want *want = spec->wants; want && want < spec->wants + spec->want_count;
         want++)
        g_string_append_printf(text, "%s %u %u %u %d %p %p\n", want->resource, want->count,
                               want->share, want->same_gpu, want->one_per_container,
                               (const void *)want->matches, (const void *)want->details);
    for (size_t i = 0; i < spec->counter_count; i++)
        g_string_append_printf(text, "%s=%" G_GINT64_FORMAT "\n", spec->counters[i].resource,
                               spec->counters[i].amount);
    return g_string_free(text, false);
}

static const struct mig_request *find_unconstrained(struct compiled *compiled,
                                                    struct mig_request_spec spec)
{
    g_autofree char *needs = spell_needs(&spec);
    const struct mig_request *twin = g_hash_table_lookup(compiled->unconstrained_by_needs, needs);

    if (!twin) {
        compiled_bypass_scheduler(compiled, &spec, true);
        spec.model_count = 0;
        require_memory(mig_request_create(compiled->cluster, &spec, &twin));
        g_hash_table_insert(compiled->unconstrained_by_needs, g_steal_pointer(&needs),
                            (gpointer)twin);
    }
    return twin;
}

const struct mig_request *compiled_unconstrained(struct compiled *compiled,
                                                 const struct mig_request *request)
{
    const struct mig_request **twin = &compiled->unconstrained[mig_request_id(request)];

    if (!*twin)
        *twin = find_unconstrained(compiled, *mig_request_spec(request));
    return *twin;
}

struct mig_scheduler *compiled_plain_scheduler(struct compiled *compiled)
{
    if (!compiled->plain_scheduler)
        require_memory(mig_scheduler_create(
            compiled->cluster,
            &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
            &compiled->plain_scheduler));
    return compiled->plain_scheduler;
}
