/* A plug-in of ABI 1 that uses each member but `choose` and `cost`. It takes the last option on the
 * last node that fits, and lets only one pod run at a time. */
#include <migpolicy/migpolicy.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

/* A plug-in that was compiled against ABI 1 has its members in these places. */
#define WORD(member) (offsetof(struct mig_policy, member) / sizeof(void *))
_Static_assert(WORD(name) == 1 && WORD(distinct_devices) == 3 && WORD(create) == 4, "moved");
_Static_assert(WORD(place) == 6 && WORD(choose) == 8 && WORD(explain) == 11, "moved");

static void *create(struct mig_context *context)
{
    (void)context;
    return calloc(1, sizeof(int));
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    const int *running = mig_context_state(context);
    uint32_t last = MIG_NO_NODE;

    for (uint32_t node = mig_next_fit(context, pod, 0); !*running && node != MIG_NO_NODE;
         node = mig_next_fit(context, pod, node + 1))
        last = node;
    return last;
}

static size_t pick_last(struct mig_context *context, const struct mig_decision *so_far,
                        const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    (void)context, (void)so_far, (void)options;
    *nth_replica = 0;
    return count - 1;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_last);
}

static void observe(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                    const struct mig_decision *decision)
{
    int *running = mig_context_state(context);

    (void)pod, (void)decision;
    *running += (event == MIG_POD_PLACED) - (event == MIG_POD_RELEASED);
}

static void explain(struct mig_context *context, const struct mig_pod *pod, char *text, size_t size)
{
    (void)context, (void)pod;
    (void)snprintf(text, size, "one at a time");
}

const struct mig_policy mig_plugin = {
    .abi = 1,
    .name = "one-at-a-time",
    .summary = "The last option on the last node, for one pod at a time",
    .create = create,
    .destroy = free,
    .place = place,
    .allocate = allocate,
    .observe = observe,
    .explain = explain,
};
