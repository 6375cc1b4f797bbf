#include "bench/study.h"

#include "traces/pods/intake.h"

struct study *study_create(const char *name)
{
    struct study *study = g_new0(struct study, 1);

    study->arena = arena_create();
    study->name = arena_text(study->arena, name);
    study->points = g_ptr_array_new_with_free_func(point_destroy);
    study->warnings = g_ptr_array_new_with_free_func(g_free);
    study->timelines = g_array_new(false, true, sizeof(struct timeline));
    study->assumptions = g_ptr_array_new_with_free_func(g_free);
    study->inputs = g_ptr_array_new_with_free_func(g_free);
    return study;
}

void study_destroy(struct study *study)
{
    if (!study)
        return;
    g_ptr_array_unref(study->inputs);
    g_ptr_array_unref(study->assumptions);
    g_array_unref(study->timelines);
    g_ptr_array_unref(study->warnings);
    g_ptr_array_unref(study->points);
    arena_destroy(study->arena);
    g_free(study);
}

struct study *study_of(const struct scenario *scenario)
{
    struct study *study = study_create(scenario->name);

    study->intakes = scenario->loader->intakes;
    study->is_synthetic = workload_is_synthetic(scenario->workload);
    texts_append(study->warnings, scenario->loader->warnings);
    for (guint i = 0; i < study->intakes->len; i++) {
        const struct intake *intake = study->intakes->pdata[i];

        if (intake->skipped_work)
            input_warn(study->warnings, (struct location){intake->path, 0},
                       "the figures leave out the work of %s that could not be replayed",
                       COUNTED(intake->skipped_work, intake->unit));
    }
    return study;
}

void warn_of_fixed_workload(const struct scenario *scenario, unsigned seeds, GPtrArray *warnings)
{
    if (seeds > 1 && !workload_varies(scenario->workload) && scenario->fill_to == 0)
        input_warn(warnings, (struct location){0},
                   "every seed replays the same pods, so the intervals show only random choices "
                   "and faults. "
                   "For intervals that speak of a trace's workload, add --set resample=days");
}
