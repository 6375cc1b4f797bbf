/* Draws the pods. Arrivals, durations and the mix each have their own random stream, so changing
 * one leaves the others as they were. */
#include "traces/pods/generator.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "traces/pods/pod.h"

#define DAY_MS 86400000.0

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

static double next_arrival_ms(const struct arrival_law *law, struct arrival_clock *clock,
                              const gsl_rng *random)
{
    double gap_ms = 1000 / law->rate;

    if (law->kind == ARRIVALS_POISSON)
        return clock->now_ms += gsl_ran_exponential(random, gap_ms);
    if (law->kind == ARRIVALS_BURSTY) {
        if (!clock->left_in_burst) {
            clock->now_ms += gsl_ran_exponential(random, gap_ms * law->burst_size);
            clock->left_in_burst = gsl_ran_geometric(random, 1 / law->burst_size);
        }
        clock->left_in_burst--;
        return clock->now_ms + gsl_rng_uniform(random) * (double)law->within_ms;
    }
    /* Thinning: draw at the peak rate, and keep each in proportion to the rate at its time. */
    for (;;) {
        clock->now_ms += gsl_ran_exponential(random, gap_ms / (1 + law->amplitude));

        double angle = 2 * G_PI * (clock->now_ms - (double)law->peak_at_ms) / DAY_MS;

        if (gsl_rng_uniform(random) * (1 + law->amplitude) <= 1 + law->amplitude * cos(angle))
            return clock->now_ms;
    }
}

static double next_duration_ms(const struct duration_law *law, const gsl_rng *random)
{
    double scale = (double)law->scale_ms;
    double spread = law->spread;

    switch (law->kind) {
    case DURATIONS_EXPONENTIAL:
        return gsl_ran_exponential(random, scale);
    case DURATIONS_LOGNORMAL:
        return scale * gsl_ran_lognormal(random, -spread * spread / 2, spread);
    case DURATIONS_PARETO:
        return gsl_ran_pareto(random, spread,
                              law->scale_is_minimum ? scale : scale * (spread - 1) / spread);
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
                         .serial = i,
                         .shape = generator->shapes[gsl_ran_discrete(for_mix, mix)]};
    }
    return true;
}
