#include "traces/model/pod.h"

#include "traces/input/field.h"
#include "traces/input/nearest.h"

#define NAMES_COMPARED 100000

const char *pod_name(const struct pod *pod, GString *text)
{
    g_string_assign(text, pod->name);
    if (pod->serial != NO_SERIAL)
        g_string_append_printf(text, "-%u", pod->serial);
    return text->str;
}

bool pod_is_called(const struct shapes *shapes, const struct pod *pod, const char *wanted,
                   GString *scratch)
{
    if (g_str_equal(pod_name(pod, scratch), wanted))
        return true;
    g_string_prepend(g_string_prepend_c(scratch, '/'),
                     shape_namespace(shapes_get(shapes, pod->shape)));
    return g_str_equal(scratch->str, wanted);
}

struct phrase pods_nearest_name(const GArray *pods, const char *typed)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(Arena) arena = arena_create();
    struct nearest nearest = {.typed = typed};

    for (guint i = 0; i < pods->len; i++)
        if (i < NAMES_COMPARED || g_str_equal(pod_at(pods, i)->name, typed))
            nearest_offer(&nearest, arena_text(arena, pod_name(pod_at(pods, i), name)));
    return nearest_hint(&nearest);
}

char *pod_name_key(const struct shape *shape, const char *name)
{
    return g_strconcat(shape->name_scope ? shape->name_scope : shape_namespace(shape), "/", name,
                       NULL);
}

bool pods_check_count(size_t count, struct location at, GError **error)
{
    return count <= MAX_PODS ||
           INPUT_FAIL(error, at, "the workload passes the limit of %s", COUNTED(MAX_PODS, "pod"));
}

static int earlier_first(const void *a, const void *b)
{
    const struct pod *first = a;
    const struct pod *second = b;

    return THREE_WAY(first->arrival_ms, second->arrival_ms);
}

/* A few pods are often added to many that are in order. Only those are sorted, and merged in. */
void pods_sort(GArray *pods)
{
    guint sorted = 1;

    while (sorted < pods->len && earlier_first(pod_at(pods, sorted - 1), pod_at(pods, sorted)) <= 0)
        sorted++;
    if (sorted >= pods->len)
        return;
    if (sorted < pods->len / 2) {
        g_array_sort(pods, earlier_first); /* GLib's sort is stable. */
        return;
    }

    g_autoptr(GArray) rest = g_array_new(false, false, sizeof(struct pod));

    g_array_sort(g_array_append_vals(rest, pod_at(pods, sorted), pods->len - sorted),
                 earlier_first);
    for (guint left = rest->len; left > 0;) {
        struct pod *last = pod_at(pods, sorted + left - 1);

        if (sorted && earlier_first(pod_at(pods, sorted - 1), pod_at(rest, left - 1)) > 0)
            *last = *pod_at(pods, --sorted);
        else
            *last = *pod_at(rest, --left);
    }
}

int64_t pods_first_arrival_ms(const GArray *pods)
{
    int64_t earliest_ms = INT64_MAX;

    for (guint i = 0; i < pods->len; i++)
        earliest_ms = MIN(earliest_ms, pod_at(pods, i)->arrival_ms);
    return earliest_ms;
}
