/* Replays a split under every policy and seed, and judges it as `check` would. Each is run once. */
#ifndef BENCH_PLAN_SPLIT_TRIALS_H
#define BENCH_PLAN_SPLIT_TRIALS_H

#include "bench/plan/splits.h"

/* How far it is from the target, the most important first. */
enum {
    SCORE_UNSERVED,
    SCORE_MISSES, /* A line for each team counts once for each that misses it. */
    SCORE_EXCESS,
    SCORE_GAIN,
    SCORES
};

struct split_trial {
    const struct split *split;
    const struct run_set *set; /* NULL after an error. */
    GPtrArray *misses;         /* Texts; none if it passes. */
    double score[SCORES];
    bool *is_short; /* By queue: one of its teams misses, and more quota might mend that. */
};

/* Of one part of the pods. With both times 0, that is all of them. */
struct split_trials {
    const struct plan_spec *spec;
    const struct splits *splits;
    int64_t before_ms; /* Only the pods that arrive before this are replayed. */
    int64_t from_ms;   /* All are replayed, but only those from this on are judged. */
    GHashTable *by_split;
    GError **error; /* Once it is set, every trial misses. */
};

/* The spec's arena owns them, and each trial. */
struct split_trials *split_trials_create(struct split_trials settings);

/* `split` is NULL for today's. */
const struct split_trial *split_try(struct split_trials *trials, const struct split *split);

/* Judge the runs of some other scenario. */
const struct split_trial *split_judge(struct split_trials *trials, const struct split *split,
                                      const struct run_set *set);

static inline bool split_passes(const struct split_trial *trial)
{
    return !trial->misses->len;
}

bool split_is_better(const struct split_trial *trial, const struct split_trial *other);

#endif
