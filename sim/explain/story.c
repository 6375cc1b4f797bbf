#include "sim/explain/story.h"

#include "sim/compiled/gangs.h"
#include "sim/compiled/request_text.h"
#include "sim/explain/gpu_drawing.h"
#include "sim/explain/pod_log.h"
#include "sim/explain/reason.h"

#define FIRST_WAITS_SURVEYED 3 /* After those, only the first of each cause. */

static void clear_entry(void *data)
{
    struct story_entry *entry = data;

    g_free(entry->detail);
    g_free(entry->refusals);
    g_free(entry->drawing);
}

struct story *story_create(uint32_t pod)
{
    struct story *story = g_new0(struct story, 1);

    story->pod = pod;
    story->entries = g_array_new(false, false, sizeof(struct story_entry));
    g_array_set_clear_func(story->entries, clear_entry);
    return story;
}

void story_destroy(struct story *story)
{
    if (!story)
        return;
    g_array_unref(story->entries);
    g_free(story->asks_for);
    g_free(story->reason);
    g_free(story);
}

static struct story_entry *last_entry(const struct story *story)
{
    return story->entries->len
               ? &g_array_index(story->entries, struct story_entry, story->entries->len - 1)
               : NULL;
}

void story_tell(struct story *story, int64_t now_ms, const char *what, const char *detail)
{
    if (story)
        g_array_append_vals(
            story->entries,
            &(struct story_entry){now_ms, now_ms, NO_CAUSE, .what = what,
                                  .detail = detail ? g_strdup(SHOWN(detail)) : NULL},
            1);
}

void story_tell_start(struct story *story, int64_t now_ms, const struct outcomes *outcomes)
{
    if (!story)
        return;

    const struct placement *placement = &outcomes->placements[story->pod];
    const struct logged_device *devices =
        &g_array_index(outcomes->devices, struct logged_device, placement->first_device);
    g_autoptr(GString) text =
        g_string_new(SHOWN(mig_node_spec(outcomes->compiled->cluster, placement->node)->name));

    g_string_append(text, placement->device_count ? ", devices " : "");
    story->devices = placement->device_count;
    story->distinct_devices = pod_log_append_devices(text, outcomes, story->pod);
    g_array_append_vals(story->entries,
                        &(struct story_entry){
                            now_ms, now_ms, NO_CAUSE, .what = "started",
                            .detail = g_strdup(text->str),
                            .drawing = draw_gpus_given(outcomes->compiled->cluster, placement->node,
                                                       devices, placement->device_count)},
                        1);
}

void story_tell_wait(struct story *story, int64_t from_ms, int64_t to_ms, enum cause cause,
                     const struct outcomes *outcomes, const struct mig_pod *wanted)
{
    struct story_entry *last = last_entry(story);
    struct story_entry wait = {from_ms, to_ms, cause, !outcomes->of_pod[story->pod].started,
                               .what = "waited"};

    if (last && last->cause == cause && last->to_ms == from_ms) {
        last->to_ms = to_ms;
        return;
    }
    if (wanted && (story->surveys < FIRST_WAITS_SURVEYED || !story->surveyed[cause])) {
        wait.refusals = reason_by_node(outcomes, wanted);
        wait.drawing = draw_nearest_gpus(outcomes->compiled->cluster, wanted);
        story->surveys++;
        story->surveyed[cause] = true;
    }
    g_array_append_val(story->entries, wait);
}

static void append_constraints(GString *text, const struct shape *shape,
                               const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->selector_count; i++)
        g_string_append_printf(text, "%s%s=%s", i ? ", " : "; on nodes labelled ",
                               SHOWN(request->selector[i].key), SHOWN(request->selector[i].value));
    for (size_t i = 0; i < request->model_count; i++)
        g_string_append_printf(text, "%s%s", i ? " or " : "; on a GPU of model ",
                               SHOWN(request->models[i]));
    if (request->affinity_count)
        g_string_append(text, "; on nodes that its affinity matches");
    if (shape->node)
        g_string_append_printf(text, "; on the node %s", SHOWN(shape->node));
    if (shape->priority)
        g_string_append_printf(text, "; priority %d", shape->priority);
}

void story_conclude(struct story *story, const struct outcomes *outcomes,
                    const struct compiled *empty)
{
    const struct pod *pod = pod_at(outcomes->pods, story->pod);
    const struct compiled_shape *shape = &outcomes->compiled->shapes[pod->shape];
    GString *text = g_string_new(NULL);

    append_requests(text, &shape->pod);
    append_constraints(text, shape->source, mig_request_spec(shape->pod.request));
    if (pod->duration_ms != RUNS_TO_THE_END)
        g_string_append_printf(text, "; for %s", phrase_time((double)pod->duration_ms / 1000).text);
    if (shape->gang) {
        g_autofree char *gang = gang_describe(outcomes->compiled, shape->gang);

        g_string_append_printf(text, "; in a gang of %s", gang);
    }
    story->asks_for = g_string_free(text, false);
    story->state = outcomes_state(outcomes, story->pod);
    if (story->state < POD_PENDING || story->state > POD_RESTARTING)
        return;
    story->reason = reason_for_log(outcomes, empty, story->pod);
    if (!story->entries->len)
        story_tell(story, pod->arrival_ms, pod_state_names[story->state], NULL);
}
