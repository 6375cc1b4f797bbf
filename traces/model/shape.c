#include "traces/model/shape.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "migpolicy/parts.h"

/* Requests or shapes, numbered in the order of their first appearance and found by their key. */
struct numbering {
    GHashTable *numbers;
    GPtrArray *things;
};

/* Most fields are 0, so a row of those is only counted. No walk begins like another that ends
 * sooner, so the last row can be left out. */
struct key {
    GString *text;
    uint64_t zeros;
};

struct shapes {
    struct arena *arena;
    struct numbering requests;
    struct numbering shapes;
    struct numbering peers;
    struct key key;
};

struct shapes *shapes_create(struct arena *arena)
{
    return ARENA_MAKE(arena, struct shapes, arena,
                      {arena_table(arena, NULL), arena_pointers(arena)},
                      {arena_table(arena, NULL), arena_pointers(arena)},
                      {arena_table(arena, NULL), arena_pointers(arena)}, {arena_string(arena), 0});
}

static struct key *begin_key(struct shapes *shapes)
{
    shapes->key = (struct key){g_string_truncate(shapes->key.text, 0), 0};
    return &shapes->key;
}

static void append_digits(GString *text, uint64_t number, char end)
{
    for (; number; number /= 64)
        g_string_append_c(text, (char)('0' + number % 64));
    g_string_append_c(text, end);
}

static inline void append_number(struct key *key, uint64_t number)
{
    if (!number) {
        key->zeros++;
        return;
    }
    append_digits(key->text, key->zeros, '*');
    append_digits(key->text, number, ' ');
    key->zeros = 0;
}

static inline void append_text(struct key *key, const char *text)
{
    append_number(key, text ? strlen(text) + 1 : 0);
    if (text)
        g_string_append(key->text, text);
}

/* One walk over a request or shape serves two ends. Without an arena it appends a key that
 * identifies the content. With one it makes a deep copy. */
struct walk {
    struct key *key;
    struct arena *arena;
};

static inline void walk_number(const struct walk *walk, uint64_t number)
{
    if (!walk->arena)
        append_number(walk->key, number);
}

static inline void walk_text(const struct walk *walk, const char *const *text)
{
    if (walk->arena)
        *(const char **)text = arena_text(walk->arena, *text);
    else
        append_text(walk->key, *text);
}

static const void *walk_array(const struct walk *walk, const void *array, size_t count, size_t size)
{
    walk_number(walk, count);
    return walk->arena ? arena_copy(walk->arena, array, count * size) : array;
}

static void walk_texts(const struct walk *walk, const char *const **texts, size_t count)
{
    *texts = walk_array(walk, *texts, count, sizeof **texts);
    for (size_t i = 0; i < count; i++)
        walk_text(walk, &(*texts)[i]);
}

static void walk_labels(const struct walk *walk, const struct mig_label **labels, size_t count)
{
    *labels = walk_array(walk, *labels, count, sizeof **labels);
    for (size_t i = 0; i < count; i++) {
        walk_text(walk, &(*labels)[i].key);
        walk_text(walk, &(*labels)[i].value);
    }
}

static void walk_term(const struct walk *walk, const struct mig_term *original)
{
    struct mig_term term = *original;

    walk_number(walk, (uint32_t)term.weight);

    term.expressions =
        walk_array(walk, term.expressions, term.expression_count, sizeof *term.expressions);
    for (size_t i = 0; i < term.expression_count; i++) {
        struct mig_expression expression = term.expressions[i];

        walk_text(walk, &expression.key);
        walk_number(walk, expression.test);
        walk_texts(walk, &expression.values, expression.value_count);
        if (walk->arena)
            *(struct mig_expression *)&term.expressions[i] = expression;
    }
    if (walk->arena)
        *(struct mig_term *)original = term;
}

/* A claim's matches and details outlast the shapes, and are not copied. Other details are. */
static void walk_matches(const struct walk *walk, const struct mig_want *want)
{
    if (want->matches || !want->details) {
        walk_number(walk, (uintptr_t)want->matches);
        return;
    }

    struct mig_want_details details = *want->details;
    const uint32_t numbers[] = {details.any_scheme, details.memory_mib, details.memory_percent,
                                details.memory_step_mib, details.cores};

    walk_number(walk, 1);
    walk_text(walk, &details.scheme);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        walk_number(walk, numbers[i]);
    details.containers =
        walk_array(walk, details.containers, details.container_count, sizeof *details.containers);
    for (size_t i = 0; i < details.container_count; i++)
        walk_number(walk, details.containers[i]);
    if (walk->arena)
        ((struct mig_want *)want)->details = arena_copy(walk->arena, &details, sizeof details);
}

static void walk_request(const struct walk *walk, struct mig_request_spec *spec)
{
    spec->wants = walk_array(walk, spec->wants, spec->want_count, sizeof *spec->wants);
    for (size_t i = 0; i < spec->want_count; i++) {
        walk_text(walk, &spec->wants[i].resource);
        walk_number(walk, spec->wants[i].count);
        walk_number(walk, spec->wants[i].share);
        walk_matches(walk, &spec->wants[i]);
        walk_number(walk, spec->wants[i].same_gpu);
        walk_number(walk, spec->wants[i].one_per_container);
    }
    spec->counters = walk_array(walk, spec->counters, spec->counter_count, sizeof *spec->counters);
    for (size_t i = 0; i < spec->counter_count; i++) {
        walk_text(walk, &spec->counters[i].resource);
        walk_number(walk, (uint64_t)spec->counters[i].amount);
    }
    walk_texts(walk, &spec->models, spec->model_count);
    walk_labels(walk, &spec->selector, spec->selector_count);
    spec->affinity = walk_array(walk, spec->affinity, spec->affinity_count, sizeof *spec->affinity);
    for (size_t i = 0; i < spec->affinity_count; i++)
        walk_term(walk, &spec->affinity[i]);
    spec->preferences =
        walk_array(walk, spec->preferences, spec->preference_count, sizeof *spec->preferences);
    for (size_t i = 0; i < spec->preference_count; i++)
        walk_term(walk, &spec->preferences[i]);
    spec->tolerations =
        walk_array(walk, spec->tolerations, spec->toleration_count, sizeof *spec->tolerations);
    for (size_t i = 0; i < spec->toleration_count; i++) {
        walk_text(walk, &spec->tolerations[i].key);
        walk_text(walk, &spec->tolerations[i].value);
        walk_number(walk, spec->tolerations[i].any_value);
        walk_number(walk, spec->tolerations[i].effect);
    }
}

/* A profile's name starts with its compute slices. Whole GPUs come before all. */
static unsigned long size_of(const struct mig_want *want)
{
    if (!g_str_has_prefix(want->resource, MIG_PROFILE_RESOURCE_PREFIX))
        return ULONG_MAX;
    return strtoul(want->resource + strlen(MIG_PROFILE_RESOURCE_PREFIX), NULL, 10);
}

static int largest_first(const void *a, const void *b)
{
    const struct mig_want *first = a;
    const struct mig_want *second = b;

    if (size_of(first) != size_of(second))
        return size_of(first) > size_of(second) ? -1 : 1;
    return strcmp(second->resource, first->resource);
}

static bool find_number(const struct shapes *shapes, const struct numbering *numbering,
                        uint32_t *number)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, shapes->key.text->str));

    *number = found - 1;
    return found != 0;
}

static uint32_t add_thing(const struct shapes *shapes, const struct numbering *numbering,
                          const void *thing, size_t size)
{
    g_ptr_array_add(numbering->things, arena_copy(shapes->arena, thing, size));
    g_hash_table_insert(numbering->numbers, arena_text(shapes->arena, shapes->key.text->str),
                        GUINT_TO_POINTER(numbering->things->len));
    return numbering->things->len - 1;
}

uint32_t shapes_add_request(struct shapes *shapes, const struct mig_request_spec *spec)
{
    struct mig_request_spec copy = *spec;
    struct mig_want wants[MIG_MAX_WANTS];
    uint32_t number = 0;
    bool keeps_order = false;

    for (size_t i = 0; i < spec->want_count; i++) {
        wants[i] = spec->wants[i];
        keeps_order |= wants[i].matches || wants[i].details;
    }
    if (!keeps_order)
        qsort(wants, spec->want_count, sizeof *wants, largest_first);
    copy.wants = wants;
    walk_request(&(struct walk){.key = begin_key(shapes)}, &copy);
    if (find_number(shapes, &shapes->requests, &number))
        return number;
    walk_request(&(struct walk){.arena = shapes->arena}, &copy);
    return add_thing(shapes, &shapes->requests, &copy, sizeof copy);
}

static void walk_selector(const struct walk *walk, const struct mig_label_selector *const *selector)
{
    walk_number(walk, *selector != NULL);
    if (!*selector)
        return;

    struct mig_term term = {.expressions = (*selector)->expressions,
                            .expression_count = (*selector)->expression_count};

    walk_term(walk, &term);
    if (walk->arena)
        *(const struct mig_label_selector **)selector = ARENA_MAKE(
            walk->arena, struct mig_label_selector, term.expressions, term.expression_count);
}

static void walk_peers(const struct walk *walk, struct mig_peer_spec *spec)
{
    walk_text(walk, &spec->space);
    walk_labels(walk, &spec->namespace_labels, spec->namespace_label_count);
    walk_labels(walk, &spec->labels, spec->label_count);
    walk_number(walk, spec->terminating);
    spec->terms = walk_array(walk, spec->terms, spec->term_count, sizeof *spec->terms);
    for (size_t i = 0; i < spec->term_count; i++) {
        struct mig_affinity_term term = spec->terms[i];

        walk_selector(walk, &term.pods);
        walk_texts(walk, &term.namespaces, term.namespace_count);
        walk_selector(walk, &term.namespace_selector);
        walk_text(walk, &term.topology_key);
        walk_number(walk, term.anti);
        walk_number(walk, (uint32_t)term.weight);
        if (walk->arena)
            *(struct mig_affinity_term *)&spec->terms[i] = term;
    }
    spec->constraints =
        walk_array(walk, spec->constraints, spec->constraint_count, sizeof *spec->constraints);
    for (size_t i = 0; i < spec->constraint_count; i++) {
        const struct mig_spread_constraint *constraint = &spec->constraints[i];

        walk_selector(walk, &constraint->pods);
        walk_text(walk, &constraint->topology_key);
        walk_number(walk, (uint32_t)constraint->max_skew);
        walk_number(walk, (uint32_t)constraint->min_domains);
        walk_number(walk, constraint->schedule_anyway);
        walk_number(walk, constraint->ignores_node_affinity);
        walk_number(walk, constraint->honors_taints);
    }
    spec->ports = walk_array(walk, spec->ports, spec->port_count, sizeof *spec->ports);
    for (size_t i = 0; i < spec->port_count; i++) {
        walk_text(walk, &spec->ports[i].ip);
        walk_text(walk, &spec->ports[i].protocol);
        walk_number(walk, spec->ports[i].port);
    }
}

const struct mig_peer_spec *shapes_add_peers(struct shapes *shapes,
                                             const struct mig_peer_spec *spec)
{
    struct mig_peer_spec copy = *spec;
    uint32_t number = 0;

    walk_peers(&(struct walk){.key = begin_key(shapes)}, &copy);
    if (!find_number(shapes, &shapes->peers, &number)) {
        walk_peers(&(struct walk){.arena = shapes->arena}, &copy);
        number = add_thing(shapes, &shapes->peers, &copy, sizeof copy);
    }
    return shapes->peers.things->pdata[number];
}

static void walk_lifecycle(const struct walk *walk, const struct lifecycle *life)
{
    const int64_t numbers[] = {life->controller,
                               life->has_timeout,
                               life->never_preempts,
                               life->splits,
                               life->owns_name,
                               life->name_is_taken,
                               life->successor,
                               life->timeout_ms,
                               life->deadline_ms,
                               life->lifetime_ms,
                               life->recorded_start_ms,
                               life->is_starting,
                               life->was_unschedulable,
                               life->is_unready,
                               life->has_local_data,
                               life->is_safe_to_evict,
                               life->blocks_scale_down,
                               life->has_empty_dir,
                               life->has_unseen_volume,
                               life->stays_ms,
                               life->has_no_duration,
                               life->may_be_resized,
                               life->is_old,
                               life->is_of_history,
                               life->was_cancelled};

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        walk_number(walk, (uint64_t)numbers[i]);
}

static void walk_speed(const struct walk *walk, struct speed_traits *speed)
{
    const double reals[] = {speed->demand, speed->idle, speed->reference_speed};
    uint64_t bits[G_N_ELEMENTS(reals)];

    memcpy(bits, reals, sizeof bits);
    for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
        walk_number(walk, bits[i]);
    walk_number(walk, (uintptr_t)speed->table);
    walk_text(walk, &speed->measured_on);
    walk_number(walk, speed->states_busy);
    walk_number(walk, (uint64_t)speed->gpu_memory_bytes);
}

static void walk_held(const struct walk *walk, struct shape *shape)
{
    struct mig_decision held = *shape->held;

    walk_number(walk, held.node);
    held.devices = (struct mig_device *)walk_array(walk, held.devices, held.device_count,
                                                   sizeof *held.devices);
    for (uint32_t i = 0; i < held.device_count; i++) {
        walk_number(walk, held.devices[i].gpu);
        walk_number(walk, held.devices[i].start);
        walk_number(walk, held.devices[i].replica);
    }
    if (walk->arena)
        shape->held = arena_copy(walk->arena, &held, sizeof held);
}

static void walk_shape(const struct walk *walk, struct shape *shape)
{
    walk_number(walk, shape->request);
    walk_number(walk, (uint32_t)shape->priority);
    walk_number(walk, (uint64_t)shape->cpu_milli);
    walk_number(walk, (uint64_t)shape->memory_bytes);
    walk_number(walk, (uint64_t)shape->cpu_padding_milli);
    walk_number(walk, (uint64_t)shape->memory_padding_bytes);
    walk_number(walk, shape->owner);
    walk_number(walk, (uint64_t)shape->first_choice << 1 | shape->admitted);
    walk_number(walk, shape->gang_minimum);
    walk_number(walk, shape->follows_gang);
    walk_number(walk, shape->needs_own_node);
    walk_text(walk, &shape->gate);
    walk_text(walk, &shape->stall);
    walk_text(walk, &shape->space);
    walk_text(walk, &shape->team);
    walk_text(walk, &shape->name_scope);
    walk_text(walk, &shape->stays);
    walk_text(walk, &shape->scheduler);
    walk_text(walk, &shape->queue);
    walk_text(walk, &shape->workload);
    walk_text(walk, &shape->workload_class);
    walk_number(walk, (uintptr_t)shape->marks);
    walk_number(walk, (uintptr_t)shape->recorded_workload);
    walk_text(walk, &shape->priority_class);
    walk_text(walk, &shape->claims);
    walk_text(walk, &shape->volumes);
    walk_text(walk, &shape->node);
    walk_text(walk, &shape->gang);
    walk_text(walk, &shape->rejection);
    walk_number(walk, (uintptr_t)shape->peers);
    shape->budgets = walk_array(walk, shape->budgets, shape->budget_count, sizeof *shape->budgets);
    for (uint32_t i = 0; i < shape->budget_count; i++)
        walk_number(walk, shape->budgets[i]);
    walk_number(walk, shape->scheduler_budget_count);
    walk_lifecycle(walk, &shape->life);
    walk_speed(walk, &shape->speed);
    if (shape->held)
        walk_held(walk, shape);
}

uint32_t shapes_add(struct shapes *shapes, const struct shape *shape)
{
    struct shape copy = *shape;
    uint32_t number = 0;

    walk_shape(&(struct walk){.key = begin_key(shapes)}, &copy);
    if (find_number(shapes, &shapes->shapes, &number))
        return number;
    walk_shape(&(struct walk){.arena = shapes->arena}, &copy);
    return add_thing(shapes, &shapes->shapes, &copy, sizeof copy);
}

void shapes_amend(struct shapes *shapes, uint32_t number, const struct shape *shape)
{
    *(struct shape *)shapes->shapes.things->pdata[number] = *shape;
}

uint32_t shapes_count(const struct shapes *shapes)
{
    return shapes->shapes.things->len;
}

uint32_t shapes_request_count(const struct shapes *shapes)
{
    return shapes->requests.things->len;
}

const struct shape *shapes_get(const struct shapes *shapes, uint32_t shape)
{
    return shapes->shapes.things->pdata[shape];
}

const struct mig_request_spec *shapes_request(const struct shapes *shapes, uint32_t request)
{
    return shapes->requests.things->pdata[request];
}

void request_add_toleration(struct arena *arena, struct mig_request_spec *request,
                            struct mig_toleration added)
{
    request->tolerations = arena_append(arena, request->tolerations, request->toleration_count++,
                                        &added, sizeof added);
}
