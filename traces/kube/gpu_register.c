#include "traces/kube/gpu_register.h"

#include <string.h>
#include <yajl/yajl_tree.h>

typedef struct yajl_val_s RegisterJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RegisterJson, yajl_tree_free)

/* Both forms have the same fields, and those that do not matter are passed over. */
static bool set_field(struct registered_gpu *gpu, const char *name, const char *text,
                      struct field whole, GError **error)
{
    struct phrase title = phrase_printf("a GPU's %s in %s", SHOWN(name), whole.name);
    struct field field = {title.text, text, whole.at};
    int64_t *number = strcmp(name, "count") == 0     ? &gpu->split_count
                      : strcmp(name, "devmem") == 0  ? &gpu->memory_mib
                      : strcmp(name, "devcore") == 0 ? &gpu->cores
                                                     : NULL;

    if (strcmp(name, "type") == 0)
        gpu->type = g_intern_string(text);
    gpu->cuts_instances |= strcmp(name, "mode") == 0 && strcmp(text, "mig") == 0;
    if (strcmp(name, "health") == 0)
        return field_boolean(field, &gpu->healthy, error);
    return !number || field_integer(field, 0, INT32_MAX, number, error);
}

static bool read_json(struct field text, GArray *gpus, GError **error)
{
    g_autoptr(RegisterJson) list = yajl_tree_parse(text.text, NULL, 0);

    if (!YAJL_IS_ARRAY(list))
        return FIELD_FAIL(text, error, "a whole JSON list of GPUs");
    for (size_t i = 0; i < list->u.array.len; i++) {
        yajl_val item = list->u.array.values[i];
        struct registered_gpu gpu = {0};

        if (!YAJL_IS_OBJECT(item))
            return FIELD_FAIL(text, error, "a JSON list with an object for each GPU");
        for (size_t at = 0; at < item->u.object.len; at++) {
            yajl_val value = item->u.object.values[at];
            const char *scalar = YAJL_IS_STRING(value)   ? value->u.string
                                 : YAJL_IS_NUMBER(value) ? value->u.number.r
                                 : YAJL_IS_TRUE(value)   ? "true"
                                                         : "false";

            if (!set_field(&gpu, item->u.object.keys[at], scalar, text, error))
                return false;
        }
        g_array_append_val(gpus, gpu);
    }
    return true;
}

/* Later versions add fields, of which the mode is the last. */
static bool read_entry(const struct sharing_scheme *scheme, const char *entry, struct field text,
                       GArray *gpus, GError **error)
{
    g_auto(GStrv) names = g_strsplit(scheme->register_fields, ",", -1);
    g_auto(GStrv) fields = g_strsplit(entry, ",", -1);
    guint known = g_strv_length(names);
    guint count = g_strv_length(fields);
    struct registered_gpu gpu = {0};

    if (count < known)
        return FIELD_FAIL(text, error,
                          phrase_printf("\"%s:\" for each GPU", scheme->register_fields).text);
    for (guint i = 0; i < count; i++)
        if (!set_field(&gpu, i < known ? names[i] : "mode", g_strstrip(fields[i]), text, error))
            return false;
    g_array_append_val(gpus, gpu);
    return true;
}

bool gpu_register_read(const struct sharing_scheme *scheme, struct field text, GArray *gpus,
                       GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text.text));

    if (g_str_has_suffix(bare, "..."))
        return INPUT_FAIL(error, text.at,
                          "the list of GPUs in %s is cut off; save the nodes with \"kubectl get "
                          "nodes -o yaml\"",
                          text.name);
    if (*bare == '[')
        return read_json(text, gpus, error);

    g_auto(GStrv) entries = g_strsplit(bare, ":", -1);

    for (char **entry = entries; *entry; entry++)
        if (**entry && !read_entry(scheme, *entry, text, gpus, error))
            return false;
    return true;
}
