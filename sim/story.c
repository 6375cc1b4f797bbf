#include "sim/story.h"

#include "sim/gangs.h"
#include "sim/gpu_drawing.h"
#include "sim/pod_log.h"
#include "sim/reason.h"
#include "sim/request_text.h"

#define FIRST_WAITS_SURVEYED 3 /* After those, only the first of each cause. */

static void clear_chapter(void *data)
{
    struct chapter *chapter = data;

    g_free(chapter->detail);
    g_free(chapter->refusals);
    g_free(chapter->drawing);
}

struct story *story_create(uint32_t pod)
{
    struct story *story = g_new0(struct story, 1);

    story->pod = pod;
    story->chapters = g_array_new(false, false, sizeof(struct chapter));
    g_array_set_clear_func(story->chapters, clear_chapter);
    return story;
}

void story_destroy(struct story *story)
{
    if (!story)
        return;
    g_array_unref(story->chapters);
    g_free(story->asks_for);
    g_free(story->reason);
    g_free(story);
}

static struct chapter *last_chapter(const struct story *story)
{
    return story->chapters->len
               ? &g_array_index(story->chapters, struct chapter, story->chapters->len - 1)
               : NULL;
}

void story_tell(struct story *story, int64_t now_ms, const char *what, const char *detail)
{
    if (story)
        g_array_append_vals(story->chapters,
                            &(struct chapter){now_ms, now_ms, NO_CAUSE, .what = what,
                                              .detail = detail ? g_strdup(SHOWN(detail)) : NULL},
                            1);
}

void story_tell_start(struct story *story, int64_t now_ms, const struct history *history)
{
    if (!story)
        return;

    const struct placement *placement = &history->placements[story->pod];
    const struct logged_device *devices =
        &g_array_index(history->devices, struct logged_device, placement->first_device);
    g_autoptr(GString) text =
        g_string_new(SHOWN(mig_node_spec(history->testbed->cluster, placement->node)->name));

    g_string_append(text, placement->device_count ? ", devices " : "");
    story->devices = placement->device_count;
    story->distinct_devices = pod_log_append_devices(text, history, story->pod);
    g_array_append_vals(
        story->chapters,
        &(struct chapter){now_ms, now_ms, NO_CAUSE, .what = "started",
                          .detail = g_strdup(text->str),
                          .drawing = draw_gpus_given(history->testbed->cluster, placement->node,
                                                     devices, placement->device_count)},
        1);
}

void story_tell_wait(struct story *story, int64_t from_ms, int64_t to_ms, enum cause cause,
                     const struct history *history, const struct mig_pod *wanted)
{
    struct chapter *last = last_chapter(story);
    struct chapter wait = {from_ms, to_ms, cause, !history->fates[story->pod].started,
                           .what = "waited"};

    if (last && last->cause == cause && last->to_ms == from_ms) {
        last->to_ms = to_ms;
        return;
    }
    if (wanted && (story->surveys < FIRST_WAITS_SURVEYED || !story->surveyed[cause])) {
        wait.refusals = reason_by_node(history, wanted);
        wait.drawing = draw_nearest_gpus(history->testbed->cluster, wanted);
        story->surveys++;
        story->surveyed[cause] = true;
    }
    g_array_append_val(story->chapters, wait);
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

void story_conclude(struct story *story, const struct history *history, const struct testbed *empty)
{
    const struct pod *pod = pod_at(history->pods, story->pod);
    const struct compiled_shape *shape = &history->testbed->shapes[pod->shape];
    GString *text = g_string_new(NULL);

    append_requests(text, &shape->pod);
    append_constraints(text, shape->source, mig_request_spec(shape->pod.request));
    if (pod->duration_ms != RUNS_TO_THE_END)
        g_string_append_printf(text, "; for %s", phrase_time((double)pod->duration_ms / 1000).text);
    if (shape->gang) {
        g_autofree char *gang = gang_describe(history->testbed, shape->gang);

        g_string_append_printf(text, "; in a gang of %s", gang);
    }
    story->asks_for = g_string_free(text, false);
    story->state = history_state(history, story->pod);
    if (story->state < POD_PENDING || story->state > POD_RESTARTING)
        return;
    story->reason = reason_for_log(history, empty, story->pod);
    if (!story->chapters->len)
        story_tell(story, pod->arrival_ms, pod_state_names[story->state], NULL);
}
