/* The brief: one page for whoever decides, with which a report opens. */
#ifndef BENCH_BRIEF_BRIEF_H
#define BENCH_BRIEF_BRIEF_H

#include "bench/brief/assumptions.h"
#include "bench/report/report.h"
#include "bench/study/past.h"

/* A cluster under one policy. */
struct side {
    const struct run_set *set; /* NULL if there is none. */
    guint policy;
    double growth;
};

/* An answer in short, so that it can be compared with another. */
struct finding {
    struct phrase text; /* "13 h100 nodes". */
    bool holds;         /* The target is met, or the policy is still the one to choose. */
    double value;       /* In the brief's unit; NaN if there is none. */
    double mean_wait_s; /* It ranks equal values. */
};

struct growth_row {
    double growth;
    struct finding finding;
};

/* What the answer becomes when one assumption fails. */
struct effect {
    const struct assumption *assumption;
    struct finding finding;
    char *error; /* Why the change could not be tried, or NULL. */
};

struct brief {
    struct arena *arena; /* Owns all of it but the run sets. */
    const struct scenario *scenario;
    const char *recommendation;
    struct side today;
    struct side proposed;
    bool is_nearest; /* The proposed side misses the target. */
    bool is_batch; /* All the work arrives at once, and its whole cost counts instead of a month's.
                    */
    struct finding finding;
    enum unit unit;
    const char *noun;       /* What a UNIT_COUNT counts. */
    GArray *growths;        /* Of struct growth_row, if more than one was asked for. */
    const char *plot;       /* The name of the report's plot to show. */
    const char *deployment; /* How much of the proposed policy can be had, or NULL. */
    const char *caveat;     /* What heads a plan whose target lets the GPU pods wait, or NULL. */
    struct past past;
    GArray *effects;          /* The largest first; NULL unless they were measured. */
    struct finding unchanged; /* What they are compared with. It is `finding`, */
    guint measured_seeds;     /* unless they were measured on only this many seeds. */
};

struct brief *brief_create(const struct scenario *scenario, struct arena *arena);

/* That of `migsim run`: which policy to choose. Not for a fill. */
struct brief *brief_of_run(const struct scenario *scenario, const struct run_set *set,
                           struct past past, struct arena *arena);

/* On as many seeds as have this many pods together, and at least on one. */
#define MOST_MEASURED_PODS 100000
void brief_measure_run(struct brief *brief, struct workers *workers);

/* Is the side `today` really a scenario with a change? */
bool brief_starts_from_what_if(const struct brief *brief);

double side_mean(struct side side, const char *path);
double side_cost(const struct brief *brief, struct side side);        /* NaN if it is unknown. */
struct phrase phrase_bill_of(const struct brief *brief, double cost); /* "1,200 USD a month". */

/* Work out the answer anew, on any thread. `arena` lasts for the call. */
typedef bool finder_f(const void *data, const struct assumption *assumption, struct arena *arena,
                      struct finding *out, GError **error);

/* Fill in the effects of these assumptions. */
void brief_measure(struct brief *brief, const GArray *assumptions, finder_f *find, const void *data,
                   struct workers *workers);

/* "+2 nodes", "no change"; empty if the two cannot be compared. */
struct phrase phrase_shift(const struct brief *brief, double value, double base);

/* Call the first before anything else is on the report's page. */
void brief_open_report(const struct brief *brief, struct report *report);
void brief_describe(const struct brief *brief, struct page *page);
void brief_write_json(yajl_gen json, const void *data); /* The member `brief`, of a struct brief. */

#endif
