#include "traces/requests/lost_units.h"

#include <string.h>

#include "traces/loader/inventory.h"

#define IGNORED_AS "memory-in-bytes"
#define LEAST_REAL_NODE_MEMORY 1000000000
#define MOST_REAL_CORES 4096
#define UNIT_STEP 1000

/* The first of the entry. */
struct suspect {
    int64_t bytes; /* 0 if there is none. */
    struct location at;
};

DEFINE_LOADER_STATE(suspect, 0)

static bool is_bare(const char *text)
{
    return *text && !text[strspn(text, "0123456789.")];
}

bool memory_lacks_unit(const char *text, int64_t bytes)
{
    return bytes > 0 && bytes < LEAST_REAL_MEMORY && is_bare(text);
}

void lost_units_note(const struct loader *loader, int64_t bytes, struct location at)
{
    struct suspect *first = suspect_of(loader);

    if (!first->bytes)
        *first = (struct suspect){bytes, {arena_text(loader->arena, at.path), at.line}};
}

static bool has_real_memory(const struct mig_node_spec *node)
{
    return node && node->memory_bytes != MIG_NO_LIMIT &&
           node->memory_bytes >= LEAST_REAL_NODE_MEMORY;
}

bool some_node_has_real_memory(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++) /* A plan may fill an empty one. */
        if (has_real_memory(g_array_index(loader->groups, struct node_group, i).pattern))
            return true;
    for (guint i = 0; i < loader->nodes->len; i++)
        if (has_real_memory(inventory_node(loader, i)))
            return true;
    return false;
}

bool lost_units_are_noted(const struct loader *loader)
{
    return suspect_of(loader)->bytes && some_node_has_real_memory(loader);
}

static struct phrase phrase_slip(int64_t bytes)
{
    return phrase_printf("memory has no unit, so it is %s; write %" G_GINT64_FORMAT
                         "Gi or %" G_GINT64_FORMAT "Mi",
                         COUNTED((guint64)bytes, "byte"), bytes, bytes);
}

bool lost_units_judge_pods(struct loader *loader, struct memory_tally pods, GError **error)
{
    struct suspect first = *suspect_of(loader);

    suspect_of(loader)->bytes = 0;
    if (memory_is_mostly_tiny(pods))
        return loader_refuse_unless_ignored(loader, first.at, IGNORED_AS,
                                            phrase_slip(first.bytes).text,
                                            "such pods take next to no memory", error);
    if (pods.tiny && !loader_ignores(loader, IGNORED_AS))
        input_warn(loader->warnings, first.at, "%s. As it is, %s will take next to no memory",
                   phrase_slip(first.bytes).text, COUNTED(pods.tiny, "pod"));
    return true;
}

static struct shape largest_request(const struct shapes *shapes)
{
    struct shape most = {0};

    for (uint32_t i = 0; i < shapes_count(shapes); i++) {
        most.cpu_milli = MAX(most.cpu_milli, shapes_get(shapes, i)->cpu_milli);
        most.memory_bytes = MAX(most.memory_bytes, shapes_get(shapes, i)->memory_bytes);
    }
    return most;
}

static void warn_of_millicores(const struct loader *loader, const struct value *cpu)
{
    int64_t milli = 0;

    if (!cpu || !is_bare(value_field(cpu).text) ||
        !field_cpu_milli(value_field(cpu), &milli, NULL) || milli / UNIT_STEP <= MOST_REAL_CORES)
        return;

    int64_t most = largest_request(loader->shapes).cpu_milli;

    if (most && most <= milli / UNIT_STEP)
        input_warn(loader->warnings, cpu->at,
                   "each node has %s, so they never run out; for millicores write %sm",
                   COUNTED((guint64)milli / UNIT_STEP, "CPU"), SHOWN(cpu->text));
}

static bool judge_memory(struct loader *loader, const struct value *memory, GError **error)
{
    int64_t bytes = 0;

    if (!memory || !is_bare(value_field(memory).text) ||
        !field_quantity(value_field(memory), &bytes, NULL) || !bytes ||
        bytes >= LEAST_REAL_NODE_MEMORY ||
        largest_request(loader->shapes).memory_bytes < MAX(bytes * UNIT_STEP, LEAST_REAL_MEMORY))
        return true;
    return loader_refuse_unless_ignored(loader, memory->at, IGNORED_AS, phrase_slip(bytes).text,
                                        "such nodes hold next to nothing", error);
}

bool lost_units_judge_nodes(struct loader *loader, GError **error)
{
    bool is_sound = true;

    FOR_EACH_CHILD(group, value_get(loader->scenario, "cluster")) {
        loader->entry = group;
        warn_of_millicores(loader, value_get(group, "cpu"));
        is_sound = is_sound && judge_memory(loader, value_get(group, "memory"), error);
    }
    loader->entry = NULL;
    return is_sound;
}
