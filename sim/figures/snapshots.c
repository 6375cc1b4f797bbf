#include "sim/figures/snapshots.h"

void snapshots_take_until(void *state, const struct engine *engine, int64_t to_ms)
{
    struct snapshot_series *series = state;
    const struct snapshots *wanted = series->wanted;
    const int64_t *span_ms = wanted->span_ms[1] ? wanted->span_ms : series->window_ms;

    for (; to_ms != engine->now_ms && series->taken < wanted->count; series->taken++) {
        if ((double)(to_ms - span_ms[0]) * wanted->count <=
            (double)(span_ms[1] - span_ms[0]) * (series->taken + 0.5))
            return;

        struct snapshot snapshot = gpu_usage_snapshot(series->usage);

        snapshot.number = series->taken;
        wanted->take(wanted->data, &snapshot);
    }
}
