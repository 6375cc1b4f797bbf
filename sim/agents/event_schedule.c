#include "sim/agents/event_schedule.h"

#include <math.h>

#include "policies/support/bits.h"
#include "sim/agents/node_faults.h"
#include "sim/engine/names.h"

#define MOST_STRIKES 10000000

static const struct event *event_of(const struct engine *engine, struct task task)
{
    return &g_array_index(engine->scenario->events, struct event, task.subject);
}

/* A function of the seed, the event, the node's name and the round alone. So every policy meets the
 * same failures, and adding nodes leaves those of the others as they were. */
static uint64_t draw_for(const struct engine *engine, struct task task)
{
    const char *name =
        mig_node_spec(engine->cluster, event_of(engine, task)->nodes[task.position])->name;
    uint64_t draw = mix_bits(engine->outcomes->seed + UINT64_C(0x9E3779B97F4A7C15));

    for (draw = mix_bits(draw + task.subject); *name; name++)
        draw = mix_bits(draw + (unsigned char)*name);
    return mix_bits(draw + task.round);
}

static void plan_at_random(struct engine *engine, struct task task, int64_t from_ms)
{
    double uniform = ldexp((double)(draw_for(engine, task) >> 11) + 1, -53);

    task.at_ms = from_ms + llround(-log(uniform) * (double)event_of(engine, task)->mtbf_ms);
    if (task.at_ms <= engine->strikes_until_ms)
        agenda_add(engine->agenda, task);
}

/* Without `until`, failures that went on for as long as pods do could keep a long job from ever
 * finishing. They stop when the last pod would have ended, had none waited. */
static int64_t end_of_workload_ms(const struct outcomes *outcomes)
{
    int64_t end_ms = 0;

    for (uint32_t i = 0; i < outcomes->submitted; i++)
        end_ms = MAX(end_ms, pod_at(outcomes->pods, i)->arrival_ms +
                                 MAX(pod_at(outcomes->pods, i)->duration_ms, 0));
    return end_ms;
}

bool timetable_begin(struct engine *engine, GError **error)
{
    const struct scenario *scenario = engine->scenario;
    double strikes = 0;

    engine->strikes_until_ms =
        scenario->until_ms != NO_END ? scenario->until_ms : end_of_workload_ms(engine->outcomes);
    for (struct task task = {.kind = TASK_EVENT}; task.subject < scenario->events->len;
         task.subject++) {
        const struct event *event = event_of(engine, task);

        if (!event_check_labels(scenario->loader, event, error))
            return false;
        if (event->mtbf_ms)
            strikes += (double)event->node_count * (double)engine->strikes_until_ms /
                       (double)(event->mtbf_ms + event->for_ms);
        if (event->mtbf_ms && scenario->until_ms == NO_END && engine->outcomes->submitted &&
            engine->strikes_until_ms <= engine->result->window_ms[0])
            return INPUT_FAIL(error, event->at,
                              "this random event would never strike, since all pods arrive at once "
                              "and none has a duration; set \"until\"");
        if (strikes > MOST_STRIKES)
            return INPUT_FAIL(
                error, event->at,
                "random events would strike about %.3g times, past the limit of %s; raise mtbf",
                strikes, COUNTED(MOST_STRIKES, ""));
        for (task.position = 0; task.position < event->node_count + (event->action == DELETE_POD);
             task.position++) {
            task.at_ms = event_reaches_ms(event, task.position);
            if (event->mtbf_ms)
                plan_at_random(engine, task, task.at_ms);
            else
                agenda_add(engine->agenda, task);
        }
    }
    return true;
}

void timetable_strike(struct engine *engine, struct task task)
{
    const struct event *event = event_of(engine, task);

    FOR_EACH_ITEM(name, event->pods)
        names_delete(engine, name->text);
    if (event->action != DELETE_POD)
        nodes_strike(engine, event, task.position, mix_bits(draw_for(engine, task)));
    task.round++;
    if (event->mtbf_ms)
        plan_at_random(engine, task, engine->now_ms + event->for_ms);
}
