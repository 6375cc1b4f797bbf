#include "traces/workload/kept_files.h"

#include "traces/model/node.h"

/* How much a loader has of all that a reader adds to. */
struct extent {
    uint32_t requests;
    uint32_t shapes;
    guint warnings;
    guint paths;
    size_t pods;
};

struct kept_file {
    struct extent before;
    struct extent after;
    struct shape *shapes; /* Copies, since shapes are amended later. */
    struct trace trace;
};

struct kept_files {
    const struct loader *owner;
    GArray *files; /* By the position of the entry in the workload. */
};

static struct extent extent_of(const struct loader *loader)
{
    return (struct extent){shapes_request_count(loader->shapes), shapes_count(loader->shapes),
                           loader->warnings->len, loader->paths->len, loader->pod_count};
}

/* NULL unless the loader is keeping its own files. */
static struct kept_file *own_file(const struct loader *loader, unsigned position)
{
    const struct kept_files *kept = loader->kept_files;

    if (!kept || kept->owner != loader)
        return NULL;
    g_array_set_size(kept->files, MAX(kept->files->len, position + 1));
    return &g_array_index(kept->files, struct kept_file, position);
}

void kept_files_begin(struct loader *loader)
{
    loader->kept_files = ARENA_MAKE(loader->arena, struct kept_files, loader,
                                    arena_array(loader->arena, sizeof(struct kept_file)));
}

void kept_files_inherit(struct loader *loader, const struct loader *earlier)
{
    bool is_alike = earlier->kept_files && earlier->groups->len == loader->groups->len;

    for (guint i = 0; is_alike && i < loader->groups->len; i++)
        is_alike = !g_array_index(loader->groups, struct node_group, i).count ==
                   !g_array_index(earlier->groups, struct node_group, i).count;
    if (is_alike)
        loader->kept_files = earlier->kept_files;
}

static void restore(struct loader *loader, const struct kept_file *file, struct trace *trace)
{
    const struct loader *owner = loader->kept_files->owner;
    GArray *pods = trace->pods;

    for (uint32_t i = file->before.requests; i < file->after.requests; i++)
        shapes_add_request(loader->shapes, shapes_request(owner->shapes, i));
    for (uint32_t i = 0; i < file->after.shapes - file->before.shapes; i++)
        shapes_add(loader->shapes, &file->shapes[i]);
    for (guint i = file->before.warnings; i < file->after.warnings; i++)
        input_warn(loader->warnings, (struct location){0}, "%s",
                   (const char *)owner->warnings->pdata[i]);
    for (guint i = file->before.paths; i < file->after.paths; i++)
        g_ptr_array_add(loader->paths, owner->paths->pdata[i]);
    if (file->trace.intake)
        g_ptr_array_add(loader->intakes, file->trace.intake);
    loader->pod_count += file->after.pods - file->before.pods;
    *trace = file->trace;
    trace->loader = loader;
    trace->pods = g_array_append_vals(pods, file->trace.pods->data, file->trace.pods->len);
}

bool kept_files_restore(struct trace *trace, unsigned position)
{
    struct loader *loader = trace->loader;
    const struct kept_files *kept = loader->kept_files;
    struct kept_file *own = own_file(loader, position);
    struct extent now = extent_of(loader);

    if (own)
        own->before = now;
    if (!kept || kept->owner == loader)
        return false;

    const struct kept_file *file = &g_array_index(kept->files, struct kept_file, position);

    /* The pods know their shapes by number. */
    if (now.requests != file->before.requests || now.shapes != file->before.shapes) {
        loader->kept_files = NULL;
        return false;
    }
    restore(loader, file, trace);
    return true;
}

static bool are_regular_from(const GPtrArray *paths, guint first)
{
    for (guint i = first; i < paths->len; i++)
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return false;
    return true;
}

void kept_files_note_read(const struct trace *trace, unsigned position)
{
    struct loader *loader = trace->loader;
    struct kept_file *file = own_file(loader, position);

    if (!file)
        return;
    file->after = extent_of(loader);
    if (trace->sees_single_nodes || !are_regular_from(loader->paths, file->before.paths)) {
        loader->kept_files = NULL;
        return;
    }
    file->shapes = ARENA_NEW(loader->arena, struct shape, file->after.shapes - file->before.shapes);
    for (uint32_t i = file->before.shapes; i < file->after.shapes; i++)
        file->shapes[i - file->before.shapes] = *shapes_get(loader->shapes, i);
}

void kept_files_note_pods(const struct trace *trace, unsigned position)
{
    struct loader *loader = trace->loader;
    struct kept_file *file = own_file(loader, position);

    if (!file)
        return;
    file->trace = *trace;
    file->trace.pods =
        arena_own(loader->arena, g_array_copy(trace->pods), (GDestroyNotify)g_array_unref);
}
