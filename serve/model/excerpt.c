#include "serve/model/excerpt.h"

#include <string.h>
#include <yajl/yajl_gen.h>

#include "traces/input/objects.h"

#define CONTAINERS "{resources: all, restartPolicy: all}"
#define DEVICE                                                                                     \
    "attributes: all, capacity: all, taints: all, allowMultipleAllocations: all, "                 \
    "consumesCounters: {}"

/* A map in a mask keeps the keys that it has, also in each entry of a list. "all" keeps everything,
 * and any other word keeps the keys that contain it. */
static const char *const mask_texts[EXCERPTS] = {
    [EXCERPT_NODE] =
        "{metadata: {name: all, labels: all, annotations: register}, "
        "spec: {taints: {key: all, value: all, effect: all}, unschedulable: all}, "
        "status: {allocatable: all, capacity: all, conditions: {type: all, status: all}}}",
    [EXCERPT_SLICE] = "{metadata: {name: all}, spec: {driver: all, nodeName: all, pool: all, "
                      "devices: {name: all, " DEVICE ", basic: {" DEVICE "}}}}",
    [EXCERPT_CLASS] = "{metadata: {name: all}, spec: all}",
    [EXCERPT_CLAIM] = "{devices: all}",
    [EXCERPT_POD_NEEDS] =
        "{metadata: {namespace: all, annotations: gpu, "
        "ownerReferences: {kind: all, name: all, controller: all}}, "
        "spec: {containers: " CONTAINERS ", initContainers: " CONTAINERS ", resources: all, "
        "overhead: all, priority: all}}",
    [EXCERPT_POD_CONSTRAINTS] =
        "{spec: {nodeSelector: all, tolerations: all, affinity: {nodeAffinity: all}}}",
};

static const struct value *mask_of(enum excerpt excerpt)
{
    static const struct value *masks[EXCERPTS];
    static struct arena *arena;

    if (g_once_init_enter(&arena)) {
        struct arena *own = arena_create();

        for (size_t i = 0; i < EXCERPTS; i++)
            masks[i] = document_from_text(mask_texts[i], "a mask", (struct location){0}, own, NULL);
        g_once_init_leave(&arena, own);
    }
    return masks[excerpt];
}

static void append_bytes(void *out, const char *bytes, size_t size)
{
    g_string_append_len(out, bytes, (gssize)size);
}

static void write_text(yajl_gen json, const char *text)
{
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void write_value(yajl_gen json, const struct value *value, const struct value *mask)
{
    bool is_map = value->kind == VALUE_MAP;

    if (mask && g_str_equal(mask->text, "all"))
        mask = NULL;
    if (value->kind == VALUE_NULL) {
        yajl_gen_null(json);
    } else if (value->is_literal) {
        yajl_gen_number(json, value->text, strlen(value->text));
    } else if (value->kind == VALUE_TEXT) {
        write_text(json, value->text);
    } else {
        (is_map ? yajl_gen_map_open : yajl_gen_array_open)(json);
        FOR_EACH_CHILD(child, value) {
            const struct value *inner = is_map ? value_get(mask, child->name) : mask;

            if (mask && !inner && !(*mask->text && strstr(child->name, mask->text)))
                continue;
            if (is_map)
                write_text(json, child->name);
            write_value(json, child, inner);
        }
        (is_map ? yajl_gen_map_close : yajl_gen_array_close)(json);
    }
}

static void append_masked(GString *out, const struct value *value, const struct value *mask)
{
    yajl_gen json = yajl_gen_alloc(&json_allocator);

    yajl_gen_config(json, yajl_gen_print_callback, append_bytes, out);
    write_value(json, value, mask);
    yajl_gen_free(json);
}

void json_append(GString *out, const struct value *value)
{
    append_masked(out, value, NULL);
}

void json_append_text(GString *out, const char *text)
{
    json_append(out, &(struct value){.kind = VALUE_TEXT, .text = text});
}

GRefString *excerpt_of(const struct value *object, enum excerpt excerpt)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_masked(text, object ? object : &(struct value){.kind = VALUE_MAP}, mask_of(excerpt));
    return g_ref_string_new(text->str);
}

const struct value *excerpt_read(const char *excerpt, const char *name, struct arena *arena)
{
    const struct value *tree = json_from_text(excerpt, strlen(excerpt), name, arena, NULL);

    return tree ? tree : value_create(arena, VALUE_NULL, name, (struct location){name, 0});
}

void text_replace(GRefString **place, GRefString *text)
{
    if (*place)
        g_ref_string_release(*place);
    *place = text;
}
