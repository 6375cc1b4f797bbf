#include "serve/extender/metrics.h"

static const int64_t bounds_us[BUCKETS] = {100,   250,   500,    1000,   2000,   5000,   10000,
                                           25000, 50000, 100000, 250000, 500000, 1000000};

void metrics_count_answer(struct metrics *metrics, enum verb verb, const struct verdict *verdict,
                          int64_t took_us)
{
    LOCK_IN_SCOPE(&metrics->lock);
    struct histogram *times = &metrics->times[verdict->has_written ? VERBS : verb];
    size_t bucket = 0;

    while (bucket < BUCKETS && took_us > bounds_us[bucket])
        bucket++;
    times->counts[bucket]++;
    times->sum_us += took_us;
    metrics->outcomes[verdict->outcome] += verb != VERB_PREEMPT;
}

void metrics_count_bad_request(struct metrics *metrics)
{
    LOCK_IN_SCOPE(&metrics->lock);

    metrics->bad_requests++;
}

static void write_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP migsim_%s %s\n# TYPE migsim_%s %s\n", name, help, name,
                           type);
}

static void write_number(GString *out, const char *name, const char *help, double value)
{
    write_heading(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
    g_string_append_printf(out, "migsim_%s %.15g\n", name, value);
}

static void write_outcomes(GString *out, const char *name, const char *help,
                           const char *const *outcomes, const uint64_t *counts)
{
    write_heading(out, name, "counter", help);
    for (size_t i = 0; outcomes[i]; i++)
        g_string_append_printf(out, "migsim_%s{outcome=\"%s\"} %" G_GUINT64_FORMAT "\n", name,
                               outcomes[i], counts[i]);
}

static void write_times(GString *out, const char *verb, const struct histogram *times)
{
    uint64_t count = 0;

    for (size_t i = 0; i <= BUCKETS; i++)
        g_string_append_printf(
            out, "migsim_answer_seconds_bucket{verb=\"%s\",le=\"%s\"} %" G_GUINT64_FORMAT "\n",
            verb, i < BUCKETS ? FORMATTED("%g", (double)bounds_us[i] / G_USEC_PER_SEC) : "+Inf",
            count += times->counts[i]);
    g_string_append_printf(out,
                           "migsim_answer_seconds_sum{verb=\"%s\"} %.6f\n"
                           "migsim_answer_seconds_count{verb=\"%s\"} %" G_GUINT64_FORMAT "\n",
                           verb, (double)times->sum_us / G_USEC_PER_SEC, verb, count);
}

static void write_books(struct books *books, GString *out)
{
    LOCK_IN_SCOPE(&books->lock);
    g_autoptr(GList) open_pods = g_hash_table_get_keys(books->open_pods);
    const struct ledger *ledger = &books->ledger;
    const struct model *model = ledger->model;
    guint bookings = 0;
    guint pods = g_hash_table_size(ledger->links) - ledger->claim_count;
    guint in_doubt = 0;
    int64_t held_units = 0;

    for (const GList *link = open_pods; link; link = link->next) {
        const struct live_pod *pod = link->data;

        bookings += (pod->holding || pod->elsewhere) && !pod->node;
        pods -= g_slist_length(pod->elsewhere) - (pod->elsewhere && !pod->holding);
    }
    for (uint32_t node = 0; model && node < model->node_count; node++) {
        in_doubt += model->misfits[node] > 0;
        held_units += mig_node_status(model->cluster, node)->held_units;
    }
    write_number(out, "ready", "1 while the state is current.", !books_doubt(books));
    write_heading(out, "objects", "gauge", "Objects that are known.");
    for (enum kind kind = 0; kind < KINDS; kind++)
        g_string_append_printf(out, "migsim_objects{kind=\"%s\"} %u\n", kind_names[kind],
                               g_hash_table_size(books->records[kind]));
    write_number(out, "nodes", "Nodes that the policy knows.", model ? model->node_count : 0);
    write_number(out, "nodes_in_doubt", "Nodes that seem to hold more than they can.", in_doubt);
    write_number(out, "pods", "Pods that are bound or booked.", pods);
    write_number(out, "bookings", "Pods that were given a node, and are not bound yet.", bookings);
    write_number(out, "claims", "Claims that hold GPUs.", ledger->claim_count);
    write_number(out, "gpus_held", "GPUs that pods and claims hold.",
                 (double)held_units / MIG_GPU_UNITS);
    write_number(out, "rebuilds_total", "Times that the nodes were read.",
                 (double)ledger->model_count);
    write_outcomes(out, "shadow_choices_total", "What the policy would have chosen.",
                   KEYS("same", "other_node", "other_devices"), books->shadow_counts);
}

void metrics_write(struct metrics *metrics, struct books *books, GString *out)
{
    write_books(books, out);

    LOCK_IN_SCOPE(&metrics->lock);

    write_outcomes(
        out, "answers_total", "Answers to filter and prioritize.",
        KEYS("chosen", "written", "confirmed", "refused", "passed", "untouched", "shadow"),
        metrics->outcomes);
    write_number(out, "bad_requests_total", "Requests that were malformed or too large.",
                 (double)metrics->bad_requests);
    write_heading(out, "answer_seconds", "histogram", "From a request's last byte to its answer.");
    for (enum verb verb = 0; verb <= VERBS; verb++)
        write_times(out, verb < VERBS ? verb_names[verb] : "filter_with_write",
                    &metrics->times[verb]);
}
