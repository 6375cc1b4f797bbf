#include "traces/pods/slurm_tres.h"

#include <string.h>

#include "traces/nodes/inventory.h"

#define GPU_TRES "gres/gpu"

struct reader {
    struct loader *loader;
    struct location at;
    struct shape_draft *draft;
    int64_t index;
    int64_t nodes;
    int64_t all_gpus; /* The untyped entry, which repeats the typed ones. */
    int64_t instances;
    int64_t typed_gpus;
};

static int64_t own_part(const struct reader *reader, int64_t total)
{
    return total / reader->nodes + (reader->index < total % reader->nodes);
}

/* Types are the site's own words, such as "a100" or "nvidia_h100_80gb_hbm3". */
static bool type_names(const char *type, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *words = g_strconcat("_", g_strdelimit(lower, "- ", '_'), "_", NULL);
    g_auto(GStrv) parts = g_strsplit_set(type, "_-", -1);

    for (char **part = parts; *part; part++)
        if (strcmp(*part, "nvidia") != 0 && strcmp(*part, "tesla") != 0 &&
            !strstr(words, phrase_printf("_%s_", *part).text))
            return false;
    return true;
}

static bool model_has_type(const struct mig_model *model, const char *type)
{
    for (size_t i = 0; i < model->product_count; i++)
        if (type_names(type, model->products[i].label))
            return true;
    return type_names(type, model->name);
}

static bool cluster_has(const struct loader *loader, const struct mig_model *model)
{
    for (guint i = 0; i < loader->nodes->len; i++)
        if (g_array_index(loader->nodes, struct mig_node_spec, i).model == model)
            return true;
    return !loader->nodes->len;
}

static void require_model(struct reader *reader, const char *type)
{
    struct mig_request_spec *request = &reader->draft->request;
    size_t before = request->model_count;

    for (guint i = 0; i < reader->loader->models->len && request->model_count < MAX_MODELS; i++) {
        const struct mig_model *model = reader->loader->models->pdata[i];

        if (cluster_has(reader->loader, model) && model_has_type(model, type))
            reader->draft->models[request->model_count++] = model->name;
    }
    if (request->model_count == before)
        input_warn(reader->loader->warnings, (struct location){reader->at.path, 0},
                   "no GPU of the cluster is of the type \"%s\", so its jobs take any GPU",
                   SHOWN(type));
}

/* Where a profile such as 1g.10gb begins in a type's name, or NULL. */
static const char *find_profile(const char *type)
{
    const char *mark = strstr(type, "g.");

    return mark && mark > type && g_ascii_isdigit(mark[-1]) && g_ascii_isdigit(mark[2]) ? mark - 1
                                                                                        : NULL;
}

/* Slurm rounds an instance's memory in its own way, and so calls a 3g.40gb a 3g.39gb. */
static const char *usual_name(const struct reader *reader, const char *name)
{
    char *suffix = NULL;
    gint64 gigabytes = g_ascii_strtoll(name + strlen("1g."), &suffix, 10);

    for (gint64 more = 0; more <= 1; more++) {
        g_autofree char *candidate =
            g_strdup_printf("%.3s%d%s", name, (int)(gigabytes + more), suffix);

        for (guint i = 0; i < reader->loader->models->len; i++) {
            const struct mig_model *model = reader->loader->models->pdata[i];
            int profile = mig_model_find_profile(model, candidate);

            if (profile >= 0)
                return model->profiles[profile].name;
        }
    }
    return name;
}

static bool read_typed_gpus(struct reader *reader, const char *type, int64_t total, GError **error)
{
    const char *profile = find_profile(type);
    struct resource_name resource;

    if (!profile) {
        reader->typed_gpus += total;
        require_model(reader, type);
        return true;
    }

    g_autofree char *name = g_strndup(profile, strcspn(profile, "_"));

    reader->instances += total;
    return resource_name_read(reader->loader, usual_name(reader, name), reader->at, &resource,
                              error) &&
           shape_draft_add(reader->draft, resource, own_part(reader, total), reader->at, error);
}

static bool read_entry(struct reader *reader, const char *name, const char *text, GError **error)
{
    /* Slurm's K, M and G are binary, and memory without one is in megabytes. */
    g_autofree char *binary = g_strconcat(text,
                                          !*text || !g_ascii_isdigit(text[strlen(text) - 1]) ? "i"
                                          : *name == 'm'                                     ? "Mi"
                                                                                             : "",
                                          NULL);
    bool is_cpu = strcmp(name, "cpu") == 0;
    int64_t total = 0;

    if (!is_cpu && strcmp(name, "mem") != 0 && strcmp(name, GPU_TRES) != 0 &&
        !g_str_has_prefix(name, GPU_TRES ":")) {
        if (g_str_has_prefix(name, "gres/") && !g_str_has_prefix(name, GPU_TRES))
            input_warn(reader->loader->warnings, (struct location){reader->at.path, 0},
                       "%s is not modelled, and is left out of the jobs that ask for it",
                       SHOWN(name));
        return true;
    }
    if (!field_quantity((struct field){name, binary, reader->at}, &total, error))
        return false;
    if (*name != 'g')
        return shape_draft_add(
            reader->draft, (struct resource_name){is_cpu ? RESOURCE_CPU : RESOURCE_MEMORY, name},
            own_part(reader, total) * (is_cpu ? 1000 : 1), reader->at, error);
    if (strcmp(name, GPU_TRES) == 0) {
        reader->all_gpus = total;
        return true;
    }
    return read_typed_gpus(reader, name + strlen(GPU_TRES ":"), total, error);
}

bool slurm_tres_read(struct loader *loader, struct field tres, int64_t index, int64_t *nodes,
                     struct shape_draft *draft, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(tres.text, -1);
    g_auto(GStrv) entries = g_strsplit(lower, ",", -1);
    struct reader reader = {.loader = loader, .at = tres.at, .draft = draft, .index = index};

    for (char **entry = entries; *entry; entry++)
        if (g_str_has_prefix(*entry, "node=") &&
            !field_integer((struct field){"node", *entry + strlen("node="), tres.at}, 1, MAX_NODES,
                           nodes, error))
            return false;
    reader.nodes = *nodes;
    for (char **entry = entries; *entry; entry++) {
        char *equals = strchr(*entry, '=');

        if (!equals)
            return FIELD_FAIL(tres, error, "a list such as cpu=8,mem=64G,node=1,gres/gpu:a100=2");
        *equals = '\0';
        if (!read_entry(&reader, *entry, equals + 1, error))
            return false;
    }
    return shape_draft_add(
        draft, (struct resource_name){RESOURCE_DEVICE, MIG_GPU_RESOURCE},
        own_part(&reader, MAX(reader.all_gpus - reader.instances, reader.typed_gpus)), tres.at,
        error);
}
