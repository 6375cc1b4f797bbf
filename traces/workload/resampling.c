#include "traces/workload/resampling.h"

#include "traces/input/timestamp.h"
#include "traces/workload/growth.h"

#define MOST_BLOCKS 1000000
#define LEAST_PODS_WITH_STRAYS 10
#define PODS_PER_STRAY 50
/* Each drawing of a gang needs a shape of its own, made in advance. Fewer than two days in a
 * million would be drawn more often. */
#define MOST_DRAWS 8

struct resampling {
    int64_t origin_ms;
    int64_t block_ms;
    GPtrArray *blocks; /* Of pod arrays. */
    uint32_t (*shapes)[MOST_DRAWS];
    uint32_t shape_count;
};

static bool read_block_ms(const struct value *setting, int64_t *out, GError **error)
{
    unsigned weeks = 0;

    if (field_choice(value_field(setting), KEYS("days", "weeks"), &weeks, NULL))
        *out = weeks ? 7 * DAY_MS : DAY_MS;
    else if (!field_time_ms(value_field(setting), out, NULL) || !*out)
        return FIELD_FAIL(value_field(setting), error, "days, weeks, or a time such as 6h");
    return true;
}

/* The first and last arrival, but for a few strays beyond a gap that is far longer than any among
 * the rest. The empty blocks between would dilute every drawing. */
static void find_span(const GArray *arrivals, int64_t block_ms, int64_t *first_ms, int64_t *last_ms)
{
    const int64_t *ms = (const void *)arrivals->data;
    guint first =
        arrivals->len < LEAST_PODS_WITH_STRAYS ? 0 : MAX(arrivals->len / PODS_PER_STRAY, 1);
    guint last = arrivals->len - 1 - first;
    int64_t usual_gap_ms = MAX(block_ms, (ms[last] - ms[first]) / 40);

    for (guint i = first; i < last; i++)
        usual_gap_ms = MAX(usual_gap_ms, ms[i + 1] - ms[i]);
    while (first && ms[first] - ms[first - 1] <= 4 * usual_gap_ms)
        first--;
    while (last + 1 < arrivals->len && ms[last + 1] - ms[last] <= 4 * usual_gap_ms)
        last++;
    *first_ms = ms[first];
    *last_ms = ms[last];
}

/* A last block that the trace does not nearly fill is left out. It would be a quiet period that
 * never happened. */
static int64_t count_whole_blocks(struct resampling *resampling, const struct pod_list *lists,
                                  size_t count)
{
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(int64_t));
    int64_t first_ms = 0;
    int64_t last_ms = 0;

    for (const struct pod_list *list = lists; list < lists + count; list++)
        for (guint i = 0; list->is_trace && i < list->pods->len; i++)
            g_array_append_val(arrivals, pod_at(list->pods, i)->arrival_ms);
    if (!arrivals->len)
        return 0;
    g_array_sort(arrivals, compare_int64);
    find_span(arrivals, resampling->block_ms, &first_ms, &last_ms);
    resampling->origin_ms = first_ms - first_ms % resampling->block_ms;
    return MAX(0, last_ms - resampling->origin_ms + resampling->block_ms / 10) /
           resampling->block_ms;
}

/* A gang or workload goes into the block of its first member. Pods that were running before the
 * trace began, or that never end, are not drawn: they would pile up if they were repeated. */
static void take_pods(struct resampling *resampling, const struct loader *loader,
                      struct pod_list trace, GHashTable *gangs)
{
    GArray *pods = trace.pods;
    guint kept = 0;

    pods_sort(pods);
    for (guint i = 0; i < pods->len; i++) {
        struct pod pod = *pod_at(pods, i);
        const struct shape *shape = shapes_get(loader->shapes, pod.shape);
        int64_t number = (pod.arrival_ms - resampling->origin_ms) / resampling->block_ms;
        bool was_running = pod.arrival_ms == trace.start_ms &&
                           (trace.begins_running || pod.duration_ms >= resampling->block_ms);
        bool stays = was_running || pod.duration_ms == RUNS_TO_THE_END ||
                     pod.arrival_ms < resampling->origin_ms || number >= resampling->blocks->len;
        gpointer block = stays ? NULL : resampling->blocks->pdata[number];

        if (shape_group(shape))
            block = decision_of_group(gangs, shape, block);
        if (block)
            g_array_append_val(block, pod);
        else
            *pod_at(pods, kept++) = pod;
    }
    g_array_set_size(pods, kept);
}

struct resampling *resampling_create(struct loader *loader, const struct value *setting,
                                     const struct pod_list *lists, size_t list_count,
                                     GError **error)
{
    struct resampling *resampling =
        ARENA_MAKE(loader->arena, struct resampling, .blocks = arena_pointers(loader->arena));
    g_autoptr(GHashTable) gangs = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t shape_count = shapes_count(loader->shapes);

    if (!read_block_ms(setting, &resampling->block_ms, error))
        return NULL;

    int64_t count = count_whole_blocks(resampling, lists, list_count);

    if (count < 2 || count > MOST_BLOCKS) {
        input_set_error(error, setting->at,
                        "the workload's traces span %s of %s; resample needs from 2 to %s. "
                        "Generated and inline pods are not resampled",
                        COUNTED((guint64)count, "whole period"),
                        phrase_time((double)resampling->block_ms / 1000).text,
                        COUNTED(MOST_BLOCKS, ""));
        return NULL;
    }
    while (resampling->blocks->len < count)
        g_ptr_array_add(resampling->blocks, arena_array(loader->arena, sizeof(struct pod)));
    for (size_t i = 0; i < list_count; i++)
        if (lists[i].is_trace)
            take_pods(resampling, loader, lists[i], gangs);
    resampling->shape_count = shape_count;
    resampling->shapes = arena_alloc(loader->arena, shape_count * sizeof *resampling->shapes);
    for (uint32_t shape = 0; shape < shape_count; shape++)
        for (unsigned draw = 0; draw < MOST_DRAWS; draw++)
            resampling->shapes[shape][draw] =
                draw ? shape_of_copy(loader, shape, '~', draw) : shape;
    return resampling;
}

void resampling_mark_used(const struct resampling *resampling, bool *used)
{
    for (uint32_t shape = 0; shape < resampling->shape_count; shape++)
        for (unsigned draw = 1; used[shape] && draw < MOST_DRAWS; draw++)
            used[resampling->shapes[shape][draw]] = true;
}

void resampling_draw(const struct resampling *resampling, uint64_t seed, GArray *pods)
{
    g_autoptr(GRand) random =
        g_rand_new_with_seed_array((const guint32[]){(guint32)seed, (guint32)(seed >> 32)}, 2);
    g_autofree unsigned char *draws = g_new0(unsigned char, resampling->blocks->len);

    for (int64_t slot = 0; slot < resampling->blocks->len;) {
        gint32 drawn = g_rand_int_range(random, 0, (gint32)resampling->blocks->len);
        const GArray *block = resampling->blocks->pdata[drawn];

        if (draws[drawn] == MOST_DRAWS)
            continue;
        for (guint i = 0; i < block->len; i++) {
            struct pod pod = *pod_at(block, i);

            pod.arrival_ms = MAX(0, pod.arrival_ms + (slot - drawn) * resampling->block_ms);
            pod.shape = resampling->shapes[pod.shape][draws[drawn]];
            g_array_append_val(pods, pod);
        }
        draws[drawn]++;
        slot++;
    }
}
