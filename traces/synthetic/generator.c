/* Draws the pods. Arrivals, durations and the mix each have their own random stream, so changing
 * one leaves the others as they were. */
#include "traces/synthetic/generator.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "traces/input/timestamp.h"
#include "traces/synthetic/inline_pods.h"

#define NOON_MS (12 * HOUR_MS)

/* A map with exactly one of `kinds` as its key. */
static bool read_kind(const struct value *map, const char *const *kinds, unsigned *kind,
                      GError **error)
{
    if (!value_expect_keys(map, kinds, error))
        return false;
    if (map->count != 1)
        return INPUT_FAIL(error, map->at, "%s has %s; expected exactly one, such as %s", map->name,
                          COUNTED(map->count, "key"), kinds[0]);
    return field_choice((struct field){map->name, map->first->name, map->at}, kinds, kind, error);
}

static bool require_real(const struct value *map, const char *key, double least, double most,
                         double *out, GError **error)
{
    const struct value *value = NULL;

    return value_require(map, key, &value, error) &&
           field_real(value_field(value), least, most, out, error);
}

static bool read_arrivals(const struct value *map, struct arrival_process *process, GError **error)
{
    unsigned kind = 0;

    if (!read_kind(map, KEYS("poisson", "bursty", "daily"), &kind, error))
        return false;

    const struct value *spec = map->first;

    *process = (struct arrival_process){.kind = kind, .amplitude = 0.5, .peak_at_ms = NOON_MS};
    if (process->kind == ARRIVALS_POISSON)
        return field_real(value_field(spec), 1e-9, 1e9, &process->rate, error);
    if (!value_expect_keys(spec,
                           process->kind == ARRIVALS_BURSTY ? KEYS("rate", "size", "within")
                                                            : KEYS("rate", "amplitude", "peak_at"),
                           error) ||
        !require_real(spec, "rate", 1e-9, 1e9, &process->rate, error))
        return false;
    if (process->kind == ARRIVALS_BURSTY)
        return require_real(spec, "size", 1, 1e6, &process->burst_size, error) &&
               value_get_time_ms(spec, "within", &process->within_ms, error);
    return value_get_real(spec, "amplitude", 0, 1, &process->amplitude, error) &&
           value_get_time_ms(spec, "peak_at", &process->peak_at_ms, error);
}

static bool read_pareto(const struct value *spec, struct duration_distribution *durations,
                        GError **error)
{
    if (!value_expect_keys(spec, KEYS("mean", "min", "shape", "max"), error))
        return false;
    durations->scale_is_minimum = value_get(spec, "min") != NULL;
    if (durations->scale_is_minimum == (value_get(spec, "mean") != NULL))
        return INPUT_FAIL(error, spec->at, "pareto needs either \"mean\" or \"min\", and not both");
    if (!require_real(spec, "shape", 0.01, 1000, &durations->spread, error))
        return false;
    if (!durations->scale_is_minimum && durations->spread <= 1)
        return FIELD_FAIL(value_field(value_get(spec, "shape")), error,
                          "more than 1, or there is no mean; give min instead");
    return value_get_time_ms(spec, durations->scale_is_minimum ? "min" : "mean",
                             &durations->scale_ms, error);
}

static bool read_durations(const struct value *map, struct duration_distribution *durations,
                           GError **error)
{
    const struct value *mean = NULL;
    unsigned kind = 0;

    *durations = (struct duration_distribution){.scale_ms = RUNS_TO_THE_END, .most_ms = INT64_MAX};
    if (!map || map->kind != VALUE_MAP)
        return !map || field_time_ms(value_field(map), &durations->scale_ms, error);
    if (!read_kind(map, KEYS("fixed", "exponential", "lognormal", "pareto"), &kind, error))
        return false;

    const struct value *spec = map->first;

    durations->kind = kind;
    if (durations->kind == DURATIONS_FIXED || durations->kind == DURATIONS_EXPONENTIAL)
        return field_time_ms(value_field(spec), &durations->scale_ms, error);
    if (!value_get_time_ms(spec, "max", &durations->most_ms, error))
        return false;
    if (durations->kind == DURATIONS_PARETO)
        return read_pareto(spec, durations, error);
    return value_expect_keys(spec, KEYS("mean", "sigma", "max"), error) &&
           value_require(spec, "mean", &mean, error) &&
           field_time_ms(value_field(mean), &durations->scale_ms, error) &&
           require_real(spec, "sigma", 0, 10, &durations->spread, error);
}

static bool read_mix(struct loader *loader, const struct value *mix, struct generator *generator,
                     GError **error)
{
    double total = 0;

    if (!value_expect(mix, VALUE_LIST, error))
        return false;
    generator->weights = ARENA_NEW(loader->arena, double, mix->count);
    generator->shapes = ARENA_NEW(loader->arena, uint32_t, mix->count);
    FOR_EACH_CHILD(entry, mix) {
        size_t at = generator->mix_count++;

        generator->weights[at] = 1;
        if (!value_expect_keys(entry, KEYS("weight", SHAPE_KEYS), error) ||
            !value_get_real(entry, "weight", 0, 1e15, &generator->weights[at], error) ||
            !inline_shape_read(loader, entry, &generator->shapes[at], error))
            return false;
        total += generator->weights[at];
    }
    return total > 0 || INPUT_FAIL(error, mix->at, "mix has no entry with a weight above 0");
}

struct generator *generator_read(struct loader *loader, const struct value *spec, unsigned number,
                                 GError **error)
{
    struct generator *generator = ARENA_NEW(loader->arena, struct generator, 1);
    const struct value *count = NULL;
    const struct value *arrivals = NULL;
    const struct value *mix = NULL;
    int64_t pods = 0;

    generator->at = spec->at;
    generator->name = number ? arena_printf(loader->arena, "synthetic%u", number + 1) : "synthetic";
    if (!value_expect_keys(spec, KEYS("name", "count", "arrivals", "duration", "mix"), error) ||
        !value_get_text(spec, "name", &generator->name, error) ||
        !value_require(spec, "count", &count, error) ||
        !field_integer(value_field(count), 0, MAX_PODS, &pods, error) ||
        !pods_reserve(loader, (size_t)pods, count->at, error) ||
        !value_require(spec, "arrivals", &arrivals, error) ||
        !read_arrivals(arrivals, &generator->arrivals, error) ||
        !read_durations(value_get(spec, "duration"), &generator->durations, error) ||
        !value_require(spec, "mix", &mix, error) || !read_mix(loader, mix, generator, error))
        return NULL;
    generator->count = (uint32_t)pods;
    return generator;
}

enum purpose {
    FOR_ARRIVALS,
    FOR_DURATIONS,
    FOR_MIX,
    PURPOSES
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_ran_discrete_t, gsl_ran_discrete_free)

/* GSL keeps only 32 bits of a seed and treats 0 as 4357, so it is given a hash of everything. */
static gsl_rng *create_stream(uint64_t seed, unsigned stream, enum purpose purpose)
{
    g_autofree char *label =
        g_strdup_printf("%" G_GUINT64_FORMAT " %u", seed, stream * PURPOSES + purpose);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, label, -1);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);

    digest[8] = '\0';
    gsl_rng_set(random, g_ascii_strtoull(digest, NULL, 16));
    return random;
}

struct arrival_clock {
    double now_ms;
    unsigned left_in_burst;
};

static double next_arrival_ms(const struct arrival_process *process, struct arrival_clock *clock,
                              const gsl_rng *random)
{
    double gap_ms = 1000 / process->rate;

    if (process->kind == ARRIVALS_POISSON)
        return clock->now_ms += gsl_ran_exponential(random, gap_ms);
    if (process->kind == ARRIVALS_BURSTY) {
        if (!clock->left_in_burst) {
            clock->now_ms += gsl_ran_exponential(random, gap_ms * process->burst_size);
            clock->left_in_burst = gsl_ran_geometric(random, 1 / process->burst_size);
        }
        clock->left_in_burst--;
        return clock->now_ms + gsl_rng_uniform(random) * (double)process->within_ms;
    }
    /* Thinning: draw at the peak rate, and keep each in proportion to the rate at its time. */
    for (;;) {
        clock->now_ms += gsl_ran_exponential(random, gap_ms / (1 + process->amplitude));

        double angle = 2 * G_PI * (clock->now_ms - (double)process->peak_at_ms) / (double)DAY_MS;

        if (gsl_rng_uniform(random) * (1 + process->amplitude) <=
            1 + process->amplitude * cos(angle))
            return clock->now_ms;
    }
}

static double next_duration_ms(const struct duration_distribution *durations, const gsl_rng *random)
{
    double scale = (double)durations->scale_ms;
    double spread = durations->spread;

    switch (durations->kind) {
    case DURATIONS_EXPONENTIAL:
        return gsl_ran_exponential(random, scale);
    case DURATIONS_LOGNORMAL:
        return scale * gsl_ran_lognormal(random, -spread * spread / 2, spread);
    case DURATIONS_PARETO:
        return gsl_ran_pareto(random, spread,
                              durations->scale_is_minimum ? scale : scale * (spread - 1) / spread);
    case DURATIONS_FIXED:
        break;
    }
    return scale;
}

bool generator_run(const struct generator *generator, uint64_t seed, unsigned stream, GArray *pods,
                   GError **error)
{
    g_autoptr(gsl_rng) for_arrivals = create_stream(seed, stream, FOR_ARRIVALS);
    g_autoptr(gsl_rng) for_durations = create_stream(seed, stream, FOR_DURATIONS);
    g_autoptr(gsl_rng) for_mix = create_stream(seed, stream, FOR_MIX);
    g_autoptr(gsl_ran_discrete_t) mix =
        gsl_ran_discrete_preproc(generator->mix_count, generator->weights);
    struct arrival_clock clock = {0};
    guint first = pods->len;

    g_array_set_size(pods, first + generator->count);
    for (uint32_t i = 0; i < generator->count; i++) {
        double arrival_ms = next_arrival_ms(&generator->arrivals, &clock, for_arrivals);
        double duration_ms = fmin(next_duration_ms(&generator->durations, for_durations),
                                  (double)generator->durations.most_ms);

        if (arrival_ms > (double)TIME_LIMIT_MS || duration_ms > (double)TIME_LIMIT_MS)
            return INPUT_FAIL(
                error, generator->at,
                "seed %" G_GUINT64_FORMAT " draws %s beyond the limit of 1,100 years; %s", seed,
                arrival_ms > duration_ms ? "an arrival" : "a duration",
                arrival_ms > duration_ms ? "raise the rate" : "give the distribution a max");
        *pod_at(pods, first + i) =
            (struct pod){.arrival_ms = llround(arrival_ms),
                         .duration_ms = llround(duration_ms),
                         .name = generator->name,
                         .serial = SERIAL(i),
                         .shape = generator->shapes[gsl_ran_discrete(for_mix, mix)]};
    }
    return true;
}
