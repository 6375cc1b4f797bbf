/* Turns a model into its table of states, by trying every instance on every reachable state. */
#include <stdlib.h>
#include <string.h>

#include "policies/geometry/geometry.h"
#include "policies/support/bits.h"

/* Besides slices, an instance uses up budgets: compute, engines, and the limits on instances. Only
 * the budgets that can run out are part of a state. */
enum budget {
    BUDGET_COMPUTE,
    BUDGET_MEDIA,
    BUDGET_ENGINES,
    BUDGET_INSTANCES = BUDGET_ENGINES + MIG_ENGINE_KINDS,
    BUDGET_KINDS = BUDGET_INSTANCES + MIG_MAX_PROFILES
};

#define MAX_PLACEMENTS (MIG_MAX_PROFILES * MIG_MAX_SLICES + 1)

struct usage {
    uint16_t slices;
    uint16_t budgets[BUDGET_KINDS];
};

struct placement {
    struct mig_instance instance;
    struct usage cost;
};

struct builder {
    struct mig_geometry *geometry;
    struct placement placements[MAX_PLACEMENTS];
    unsigned limits[BUDGET_KINDS];
    unsigned budget_count; /* Of those that can run out. */
    struct usage *states;
    uint16_t *slots; /* Open addressing, twice `capacity`: a state's number plus one. */
    size_t capacity;
};

static bool profile_is_valid(const struct mig_model *model, const struct mig_profile *profile)
{
    if (!profile->name || strlen(profile->name) > MIG_MAX_PROFILE_NAME || !profile->starts ||
        !profile->max_instances || !profile->memory_slices ||
        profile->memory_slices > model->memory_slices ||
        profile->compute_slices > model->compute_slices)
        return false;
    return profile->starts >> (model->memory_slices - profile->memory_slices + 1) == 0;
}

static bool model_is_valid(const struct mig_model *model)
{
    if (!model->profile_count)
        return true;
    if (model->profile_count > MIG_MAX_PROFILES || model->memory_slices > MIG_MAX_SLICES ||
        model->compute_slices > MIG_MAX_SLICES)
        return false;
    for (size_t i = 0; i < model->profile_count; i++)
        if (!profile_is_valid(model, &model->profiles[i]))
            return false;
    return true;
}

static struct usage *add_placement(struct builder *builder, unsigned profile, unsigned start)
{
    struct mig_geometry *geometry = builder->geometry;
    struct placement *placement = &builder->placements[geometry->placement_count];

    geometry->placement_of[profile][start] = (uint16_t)geometry->placement_count++;
    placement->instance = (struct mig_instance){(uint8_t)profile, (uint8_t)start};
    placement->cost.slices = (uint16_t)((BIT(geometry->width[profile]) - 1) << start);
    return &placement->cost;
}

static void list_placements(struct builder *builder)
{
    struct mig_geometry *geometry = builder->geometry;
    const struct mig_model *model = geometry->model;
    int largest = mig_model_largest_profile(model);

    memset(geometry->placement_of, 0xFF, sizeof geometry->placement_of);
    builder->limits[BUDGET_COMPUTE] = model->profile_count ? model->compute_slices : 1;
    builder->limits[BUDGET_MEDIA] = 1;
    for (unsigned p = 0; p < model->profile_count; p++) {
        const struct mig_profile *profile = &model->profiles[p];

        geometry->width[p] = (uint8_t)profile->memory_slices;
        geometry->compute[p] = (uint8_t)(profile->compute_slices ? profile->compute_slices : 1);
        builder->limits[BUDGET_INSTANCES + p] = profile->max_instances;
        FOR_EACH_BIT(start, profile->starts) {
            struct usage *cost = add_placement(builder, p, (unsigned)start);

            cost->budgets[BUDGET_COMPUTE] = (uint16_t)profile->compute_slices;
            cost->budgets[BUDGET_MEDIA] = profile->media_extension;
            cost->budgets[BUDGET_INSTANCES + p] = 1;
            /* The largest profile has all the board's engines. An unknown total limits nothing. */
            for (unsigned e = 0; largest >= 0 && e < MIG_ENGINE_KINDS; e++) {
                int total = model->profiles[largest].engines[e];

                if (total > 0 && profile->engines[e] > 0) {
                    builder->limits[BUDGET_ENGINES + e] = (unsigned)total;
                    cost->budgets[BUDGET_ENGINES + e] = (uint16_t)profile->engines[e];
                }
            }
        }
    }
    geometry->width[MIG_WHOLE_GPU] = (uint8_t)geometry->slices;
    geometry->compute[MIG_WHOLE_GPU] =
        (uint8_t)(builder->limits[BUDGET_COMPUTE] ? builder->limits[BUDGET_COMPUTE] : 1);
    add_placement(builder, MIG_WHOLE_GPU, 0)->budgets[BUDGET_COMPUTE] =
        (uint16_t)builder->limits[BUDGET_COMPUTE];
}

/* The most of one budget that any layout could spend, given only slices and the +me rule. */
static unsigned most_spent(const struct builder *builder, unsigned budget)
{
    const struct mig_geometry *geometry = builder->geometry;
    unsigned from[MIG_MAX_SLICES + 1][2] = {{0}}; /* [first slice][+me instances allowed] */

    for (unsigned slice = geometry->slices; slice-- > 0;) {
        for (unsigned media = 0; media < 2; media++) {
            from[slice][media] = from[slice + 1][media];
            for (unsigned i = 0; i < geometry->placement_count; i++) {
                const struct placement *placement = &builder->placements[i];
                const uint16_t *cost = placement->cost.budgets;

                if (placement->instance.start != slice || cost[BUDGET_MEDIA] > media)
                    continue;

                unsigned end = slice + geometry->width[placement->instance.profile];
                unsigned spent = cost[budget] + from[end][media - cost[BUDGET_MEDIA]];

                if (spent > from[slice][media])
                    from[slice][media] = spent;
            }
        }
    }
    return from[0][1];
}

/* Keep only the budgets that can run out, and move them to the front. */
static void drop_ample_budgets(struct builder *builder)
{
    unsigned kept = BUDGET_ENGINES;

    for (unsigned budget = BUDGET_ENGINES; budget < BUDGET_KINDS; budget++) {
        if (most_spent(builder, budget) <= builder->limits[budget])
            continue;
        builder->limits[kept] = builder->limits[budget];
        for (unsigned i = 0; i < builder->geometry->placement_count; i++) {
            uint16_t *costs = builder->placements[i].cost.budgets;

            costs[kept] = costs[budget];
        }
        kept++;
    }
    builder->budget_count = kept;
}

static uint16_t *find_slot(const struct builder *builder, const struct usage *state)
{
    uint64_t hash = state->slices;
    size_t mask = 2 * builder->capacity - 1;

    for (unsigned budget = 0; budget < builder->budget_count; budget++)
        hash = hash * 31 + state->budgets[budget];
    for (size_t at = mix_bits(hash) & mask;; at = (at + 1) & mask) {
        uint16_t *slot = &builder->slots[at];

        if (!*slot || memcmp(&builder->states[*slot - 1], state, sizeof *state) == 0)
            return slot;
    }
}

static bool grow(struct builder *builder)
{
    struct mig_geometry *geometry = builder->geometry;
    size_t capacity = builder->capacity ? 2 * builder->capacity : 4;
    struct usage *states = realloc(builder->states, capacity * sizeof *states);

    if (!states)
        return false;
    builder->states = states;

    uint16_t *added =
        realloc(geometry->added, capacity * geometry->placement_count * sizeof *added);

    if (!added)
        return false;
    geometry->added = added;
    builder->capacity = capacity;
    free(builder->slots);
    builder->slots = calloc(2 * capacity, sizeof *builder->slots);
    for (unsigned state = 0; builder->slots && state < geometry->state_count; state++)
        *find_slot(builder, &states[state]) = (uint16_t)(state + 1);
    return builder->slots != NULL;
}

static enum mig_status number_state(struct builder *builder, const struct usage *state,
                                    uint16_t *number)
{
    struct mig_geometry *geometry = builder->geometry;

    if (geometry->state_count == builder->capacity && !grow(builder))
        return MIG_NO_MEMORY;

    uint16_t *slot = find_slot(builder, state);

    if (!*slot) {
        if (geometry->state_count == MIG_NO_STATE)
            return MIG_TOO_MANY_LAYOUTS;
        builder->states[geometry->state_count++] = *state;
        *slot = (uint16_t)geometry->state_count;
    }
    *number = (uint16_t)(*slot - 1);
    return MIG_OK;
}

static bool spend(const struct builder *builder, struct usage *state, const struct usage *cost)
{
    state->slices |= cost->slices;
    for (unsigned budget = 0; budget < builder->budget_count; budget++) {
        state->budgets[budget] += cost->budgets[budget];
        if (state->budgets[budget] > builder->limits[budget])
            return false;
    }
    return true;
}

static enum mig_status explore(struct builder *builder)
{
    struct mig_geometry *geometry = builder->geometry;
    uint16_t number = MIG_NO_STATE;
    enum mig_status status = number_state(builder, &(struct usage){0}, &number);

    for (size_t state = 0; status == MIG_OK && state < geometry->state_count; state++) {
        for (unsigned i = 0; status == MIG_OK && i < geometry->placement_count; i++) {
            const struct usage *cost = &builder->placements[i].cost;

            number = MIG_NO_STATE;
            if (!(builder->states[state].slices & cost->slices)) {
                struct usage next = builder->states[state];

                if (spend(builder, &next, cost))
                    status = number_state(builder, &next, &number);
            }
            geometry->added[state * geometry->placement_count + i] = number;
        }
    }
    return status;
}

static void describe_sizes(const struct mig_geometry *geometry, struct geometry_state *state)
{
    state->free_memory = (uint8_t)(geometry->slices - count_bits(state->used));
    state->free_compute = (uint8_t)(geometry->compute[MIG_WHOLE_GPU] - state->compute);
    for (unsigned profile = 0; profile < PROFILE_SLOTS; profile++) {
        int by_memory =
            geometry->width[profile] ? state->free_memory / geometry->width[profile] : 0;
        int by_compute = by_memory ? state->free_compute / geometry->compute[profile] : 0;

        state->room_by_size[profile] = (uint8_t)(by_memory < by_compute ? by_memory : by_compute);
    }
}

/* Needs every state with more slices taken to be described already. */
static void describe_state(const struct builder *builder, size_t number)
{
    struct mig_geometry *geometry = builder->geometry;
    struct geometry_state *state = &geometry->states[number];
    unsigned most_options = 0; /* Within one profile, whose placements are listed together. */

    state->used = builder->states[number].slices;
    state->compute = (uint8_t)builder->states[number].budgets[BUDGET_COMPUTE];
    state->stranded = (uint16_t)((BIT(geometry->slices) - 1) & ~(uint32_t)state->used);
    for (unsigned i = 0; i < geometry->placement_count; i++) {
        size_t next = geometry->added[number * geometry->placement_count + i];
        struct mig_instance instance = builder->placements[i].instance;

        if (next == MIG_NO_STATE)
            continue;
        geometry->removed[next * geometry->placement_count + i] = (uint16_t)number;
        if (!(state->cuttable & BIT(instance.profile)) ||
            geometry->states[next].options > most_options) {
            most_options = geometry->states[next].options;
            state->roomiest_start[instance.profile] = instance.start;
        }
        state->cuttable |= BIT(instance.profile);
        state->starts[instance.profile] |= (uint16_t)BIT(instance.start);
        state->stranded &= (uint16_t)~builder->placements[i].cost.slices;
        if (instance.profile != MIG_WHOLE_GPU)
            state->options++;
        if (geometry->states[next].room[instance.profile] >= state->room[instance.profile])
            state->room[instance.profile] = geometry->states[next].room[instance.profile] + 1;
    }
    state->stranded_count = (uint8_t)count_bits(state->stranded);
    describe_sizes(geometry, state);
}

static enum mig_status describe_states(const struct builder *builder)
{
    struct mig_geometry *geometry = builder->geometry;
    size_t table_size =
        sizeof *geometry->removed * geometry->state_count * geometry->placement_count;

    geometry->states = calloc(geometry->state_count, sizeof *geometry->states);
    geometry->removed = malloc(table_size + 1);
    if (!geometry->states || !geometry->removed)
        return MIG_NO_MEMORY;
    memset(geometry->removed, 0xFF, table_size);
    for (unsigned taken = geometry->slices + 1; taken-- > 0;)
        for (size_t state = 0; state < geometry->state_count; state++)
            if (count_bits(builder->states[state].slices) == taken)
                describe_state(builder, state);
    return MIG_OK;
}

enum mig_status mig_geometry_create(const struct mig_model *model, struct mig_geometry **out)
{
    if (!model_is_valid(model))
        return MIG_BAD_MODEL;

    struct mig_geometry *geometry = calloc(1, sizeof *geometry);
    struct builder *builder = calloc(1, sizeof *builder);
    enum mig_status status = MIG_NO_MEMORY;

    if (geometry && builder) {
        geometry->model = model;
        geometry->slices = model->profile_count ? model->memory_slices : 1;
        builder->geometry = geometry;
        list_placements(builder);
        drop_ample_budgets(builder);
        status = explore(builder);
        if (status == MIG_OK)
            status = describe_states(builder);
        free(builder->states);
        free(builder->slots);
    }
    free(builder);
    if (status == MIG_OK)
        *out = geometry;
    else
        mig_geometry_destroy(geometry);
    return status;
}

void mig_geometry_destroy(struct mig_geometry *geometry)
{
    if (!geometry)
        return;
    free(geometry->states);
    free(geometry->added);
    free(geometry->removed);
    free(geometry);
}
