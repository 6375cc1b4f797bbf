#include "traces/slurm/tres.h"

#include <string.h>

#include "traces/model/node.h"
#include "traces/speed/recorded.h"

#define MOST_ENTRIES 64
#define MOST_UNITS_PER_GPU 1000000
#define GPU_PLUGIN_ID "7696487" /* Some releases print it in AllocGRES in place of "gpu". */

/* A generic resource: "gres/gpu:a100=4" or "gpu:a100:4". */
struct gres {
    const char *name;
    const char *type; /* NULL for the entry that also counts all the typed ones. */
    int64_t total;
};

struct reader {
    struct loader *loader;
    struct slurm_gpu_types *types;
    const struct slurm_row *row;
    struct shape_draft *draft;
    int64_t nodes;
    struct gres entries[MOST_ENTRIES];
    size_t count;
};

/* Slurm's K, M and G are binary. */
static bool read_amount(struct field field, const char *default_unit, int64_t *out, GError **error)
{
    size_t length = strlen(field.text);
    bool has_unit = length && strchr("kmgtp", g_ascii_tolower(field.text[length - 1]));
    g_autofree char *upper = g_ascii_strup(field.text, -1);
    g_autofree char *binary = g_strconcat(upper, has_unit ? "i" : default_unit, NULL);

    return field_quantity((struct field){.text = binary}, out, NULL) ||
           FIELD_FAIL(field, error, "an amount such as 8 or 62.50G");
}

static bool add_gres(struct reader *reader, struct gres gres, GError **error)
{
    if (reader->count == MOST_ENTRIES)
        return INPUT_FAIL(error, reader->row->at, "a job may hold at most %d generic resources",
                          MOST_ENTRIES);
    if (gres.total)
        reader->entries[reader->count++] = gres;
    return true;
}

/* Cut `*text` at the first of `separators`, and move it past that; NULL at the end. */
static char *next_part(char **text, const char *separators)
{
    char *part = *text;

    *text = part ? text_cut(part, separators) : NULL;
    return part;
}

static bool add_cores(struct reader *reader, struct field cores, GError **error)
{
    int64_t total = 0;

    return read_amount(cores, "", &total, error) &&
           shape_draft_add(reader->draft, (struct resource_name){RESOURCE_CPU, "cpu"}, total * 1000,
                           cores.at, error);
}

static bool read_tres_entry(struct reader *reader, char *name, struct field amount, GError **error)
{
    int64_t total = 0;

    if (strcmp(name, "cpu") == 0)
        return add_cores(reader, amount, error);
    if (strcmp(name, "node") == 0)
        return field_integer(amount, 1, MAX_NODES, &reader->nodes, error);
    if (strcmp(name, "mem") == 0)
        return read_amount(amount, "Mi", &total, error) &&
               shape_draft_add(reader->draft, (struct resource_name){RESOURCE_MEMORY, name}, total,
                               amount.at, error);
    /* These two measure use, and are not given out. */
    if (!g_str_has_prefix(name, "gres/") ||
        g_strv_contains(KEYS("gres/gpumem", "gres/gpuutil"), name))
        return true;

    char *type = name + strlen("gres/");
    const char *kind = next_part(&type, ":");

    return read_amount(amount, "", &total, error) &&
           add_gres(reader, (struct gres){kind, type, total}, error);
}

static bool read_tres(struct reader *reader, struct field tres, char *text, GError **error)
{
    if (!slurm_cell_check_whole(tres, error))
        return false;
    for (char *rest = *text ? text : NULL; rest;) {
        char *amount = next_part(&rest, ",");
        char *name = g_strstrip(next_part(&amount, "="));

        if (!amount)
            return FIELD_FAIL(tres, error, "a list such as cpu=8,mem=64G,node=1,gres/gpu:a100=2");
        if (!read_tres_entry(reader, name, (struct field){name, amount, tres.at}, error))
            return false;
    }
    return true;
}

/* What was allocated wins over what a list of requests says. */
static bool read_counts(struct reader *reader, bool requested, GError **error)
{
    struct field nodes = slurm_cell_or(reader->row, SLURM_NNODES, SLURM_ALLOC_NODES);
    struct field cores = slurm_cell_or(reader->row, SLURM_ALLOC_CPUS, SLURM_NCPUS);

    if (*cores.text && (requested || !reader->draft->has_cpu) && !add_cores(reader, cores, error))
        return false;
    if (*nodes.text && !read_amount(nodes, "", &reader->nodes, error))
        return false;
    return (reader->nodes >= 1 && reader->nodes <= MAX_NODES) ||
           FIELD_FAIL(nodes, error, "from 1 to 200,000 nodes");
}

/* "gpu", "gpu:2", "gpu:v100" or "gpu:v100:2". A type may begin with a digit too. */
static bool read_gres_entry(struct reader *reader, struct field cell, char *entry, int64_t times,
                            GError **error)
{
    entry[strcspn(entry, "(")] = '\0';

    const char *name = next_part(&entry, ":");
    const char *type = next_part(&entry, ":");
    int64_t count = 1;

    if (entry ? !read_amount((struct field){.text = entry}, "", &count, NULL) : !*name)
        return FIELD_FAIL(cell, error, "a list such as gpu:2 or gpu:v100:2");
    if (!entry && type && !read_amount((struct field){.text = type}, "", &count, NULL))
        count = 1;
    else if (!entry)
        type = NULL;
    return add_gres(reader,
                    (struct gres){strcmp(name, GPU_PLUGIN_ID) == 0 ? "gpu" : name, type,
                                  MIN(count, QUANTITY_LIMIT / times) * times},
                    error);
}

static bool has_gres(const struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->count; i++)
        if (strcmp(reader->entries[i].name, name) == 0)
            return true;
    return false;
}

static bool shows_gpus(const struct reader *reader)
{
    return has_gres(reader, "gpu") || has_gres(reader, "shard") || has_gres(reader, "mps");
}

/* How often the job got what follows a scope such as "per_node:", which is taken off `*list`. */
static bool read_scope(const struct reader *reader, struct field cell, char **list, int64_t *times,
                       GError **error)
{
    const char *scope = g_str_has_prefix(*list, "per_") ? next_part(list, ":") : "per_job";

    *times = strcmp(scope, "per_node") == 0 ? reader->nodes : 1;
    return g_strv_contains(KEYS("per_job", "per_node"), scope) ||
           (strcmp(scope, "per_task") == 0 &&
            field_integer(slurm_cell(reader->row, SLURM_NTASKS), 1, INT32_MAX, times, NULL)) ||
           INPUT_FAIL(error, cell.at,
                      "%s is \"%s\", and the row does not say how many tasks or sockets the job "
                      "had; export AllocGRES too",
                      cell.name, SHOWN(cell.text));
}

/* Slurm lists the widest scope first, and that one settles the total. */
static bool read_gres(struct reader *reader, struct field cell, char *text, GError **error)
{
    if (g_strv_contains(KEYS("", "none", "(null)"), text))
        return true;
    if (!slurm_cell_check_whole(cell, error))
        return false;
    while (text && !shows_gpus(reader)) {
        char *list = next_part(&text, " ");
        int64_t times = 1;

        if (!read_scope(reader, cell, &list, &times, error))
            return false;
        while (list)
            if (!read_gres_entry(reader, cell, next_part(&list, ","), times, error))
                return false;
    }
    return true;
}

static const struct slurm_gpu_type *require_type(struct reader *reader, const char *name,
                                                 GError **error)
{
    const struct slurm_gpu_type *type =
        slurm_gpu_types_find(reader->types, name, reader->row->at, error);
    size_t *count = &reader->draft->request.model_count;

    for (size_t i = 0; type && i < type->model_count && *count < MAX_MODELS; i++)
        reader->draft->models[(*count)++] = type->models[i];
    if (type && type->measured_on)
        recorded_model_set(reader->loader, &reader->draft->shape, type->measured_on);
    return type;
}

static bool draft_gpus(struct reader *reader, GError **error)
{
    struct location at = reader->row->at;
    int64_t all = 0;
    int64_t instances = 0;
    int64_t typed = 0;

    for (const struct gres *gres = reader->entries; gres < reader->entries + reader->count;
         gres++) {
        struct resource_name resource;

        if (strcmp(gres->name, "gpu") != 0)
            continue;
        if (!gres->type) {
            all = gres->total;
            continue;
        }

        const struct slurm_gpu_type *type = require_type(reader, gres->type, error);

        if (!type || (type->profile &&
                      !(resource_name_read(reader->loader, type->profile, at, &resource, error) &&
                        shape_draft_add(reader->draft, resource, gres->total, at, error))))
            return false;
        *(type->profile ? &instances : &typed) += gres->total;
    }
    return shape_draft_add(reader->draft, (struct resource_name){RESOURCE_DEVICE, MIG_GPU_RESOURCE},
                           MAX(all - instances, typed), at, error);
}

static bool read_units_per_gpu(const struct reader *reader, struct gres gres, const char *key,
                               int64_t *units, GError **error)
{
    const struct value *stated = value_get(reader->loader->entry, key);

    if (stated && stated->kind == VALUE_MAP)
        stated = gres.type ? slurm_value_for_type(stated, gres.type) : NULL;
    if (stated)
        return field_integer(value_field(stated), 1, MOST_UNITS_PER_GPU, units, error);
    return INPUT_FAIL(error, reader->row->at,
                      "the job holds gres/%s%s%s, a part of a GPU, and sacct does not say how many "
                      "a GPU has; give the workload entry \"%s: N\", with N from gres.conf or "
                      "slurm.conf",
                      gres.name, gres.type ? ":" : "", gres.type ? SHOWN(gres.type) : "", key);
}

/* Shards and MPS units are parts of one GPU on each node. */
static bool draft_share(struct reader *reader, const char *name, const char *key, GError **error)
{
    struct location at = reader->row->at;
    struct gres all = {.name = name};
    int64_t units = 0;

    for (const struct gres *gres = reader->entries; gres < reader->entries + reader->count;
         gres++) {
        if (strcmp(gres->name, name) != 0)
            continue;

        const struct slurm_gpu_type *type =
            gres->type ? require_type(reader, gres->type, error) : NULL;

        if (gres->type && !type)
            return false;
        if (type && type->profile)
            return INPUT_FAIL(error, at,
                              "the job holds gres/%s of a MIG instance, and only whole GPUs come "
                              "in shares; leave such jobs out of the export",
                              name);
        all = (struct gres){name, type ? gres->type : all.type, MAX(all.total, gres->total)};
    }
    if (!read_units_per_gpu(reader, all, key, &units, error))
        return false;
    if (all.total > units * reader->nodes)
        return INPUT_FAIL(
            error, at, "the job holds %s of gres/%s on %s, but %s says that a GPU has only %s",
            COUNTED((guint64)all.total, "unit"), name, COUNTED((guint64)reader->nodes, "node"), key,
            COUNTED((guint64)units, ""));

    int share = (int)MAX(all.total * MIG_FULL_SHARE / (units * reader->nodes), 1);
    struct phrase amount = share == MIG_FULL_SHARE ? phrase_printf("%d", (int)reader->nodes)
                                                   : phrase_printf("0.%06d", share);

    return shape_draft_request(reader->draft, reader->loader, MIG_GPU_RESOURCE,
                               (struct field){key, amount.text, at}, error);
}

/* The scenario's nodes say what is scarce, so nothing else is asked of them. */
static void warn_of_other_gres(const struct reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (!g_strv_contains(KEYS("gpu", "shard", "mps"), reader->entries[i].name))
            input_warn(reader->loader->warnings, (struct location){reader->row->at.path, 0},
                       "gres/%s is not modelled, so no job waits for it",
                       SHOWN(reader->entries[i].name));
}

bool slurm_tres_read(struct loader *loader, struct slurm_gpu_types *types,
                     const struct slurm_row *row, struct shape_draft *totals, int64_t *nodes,
                     GError **error)
{
    struct reader reader = {
        .loader = loader, .types = types, .row = row, .draft = totals, .nodes = 1};
    struct field tres = slurm_cell_or(row, SLURM_ALLOC_TRES, SLURM_REQ_TRES);
    struct field gres = slurm_cell_or(row, SLURM_ALLOC_GRES, SLURM_REQ_GRES);
    g_autofree char *tres_text = g_ascii_strdown(tres.text, -1);
    g_autofree char *gres_text = g_ascii_strdown(gres.text, -1);
    bool requested = !row->cells[SLURM_ALLOC_TRES];

    if (!read_tres(&reader, tres, tres_text, error) || !read_counts(&reader, requested, error))
        return false;
    /* ReqTRES counts the GPUs of the fewest nodes that the job would take. */
    if (requested &&
        (*slurm_cell(row, SLURM_ALLOC_GRES).text || g_str_has_prefix(gres_text, "per_node:gpu")))
        reader.count = 0;
    if (!shows_gpus(&reader) && !read_gres(&reader, gres, gres_text, error))
        return false;
    *nodes = reader.nodes;
    warn_of_other_gres(&reader);
    if (has_gres(&reader, "shard"))
        return draft_share(&reader, "shard", "shards_per_gpu", error);
    if (has_gres(&reader, "mps"))
        return draft_share(&reader, "mps", "mps_per_gpu", error);
    return draft_gpus(&reader, error);
}
