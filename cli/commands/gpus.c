/* migsim gpus */
#include <stdio.h>
#include <string.h>

#include "cli/commands/command.h"
#include "cli/terminal/print.h"
#include "traces/loader/gpu_models.h"

#define SLICE_WIDTH 3

static struct phrase figure(int value)
{
    return value == MIG_UNKNOWN ? (struct phrase){"unknown"} : phrase_printf("%d", value);
}

/* A box over each legal position. */
static void add_drawing(struct text_table *table, const struct mig_model *model,
                        const struct mig_profile *profile)
{
    char drawing[MIG_MAX_SLICES * SLICE_WIDTH + 1] = "";
    size_t width = (size_t)profile->memory_slices * SLICE_WIDTH;

    for (size_t slice = 0; slice < model->memory_slices; slice++)
        g_strlcat(drawing, " . ", sizeof drawing);
    for (size_t start = 0; start < model->memory_slices; start++) {
        char *box = drawing + start * SLICE_WIDTH;

        if (!(profile->starts >> start & 1))
            continue;
        memset(box, '=', width);
        box[0] = '[';
        box[width - 1] = ']';
    }
    text_table_cell(table, "%s", drawing);
}

static void print_profiles(const struct mig_model *model)
{
    struct text_table *table = text_table_create(2);
    g_autoptr(GString) ruler = g_string_new(NULL);

    for (unsigned slice = 0; slice < model->memory_slices; slice++)
        g_string_append_printf(ruler, "%2u ", slice);
    text_table_cell(table, "  memory slice");
    text_table_row(table, KEYS(ruler->str, "starts", "compute", "most", "MiB", "SMs"));
    for (const struct mig_profile *profile = model->profiles;
         profile < model->profiles + model->profile_count; profile++) {
        g_autoptr(GString) starts = g_string_new(NULL);

        for (unsigned start = 0; start < model->memory_slices; start++)
            if (profile->starts >> start & 1)
                g_string_append_printf(starts, "%s%u", starts->len ? "," : "", start);
        text_table_cell(table, "  %s", profile->name);
        add_drawing(table, model, profile);
        text_table_cell(table, "%s", starts->str);
        text_table_cell(table, "%u/%u", profile->compute_slices, model->compute_slices);
        text_table_cell(table, "%u", profile->max_instances);
        text_table_cell(table, "%s", figure(profile->memory_mib).text);
        text_table_cell(table, "%s", figure(profile->multiprocessors).text);
        text_table_end_row(table);
    }
    print_table(table);
}

static void print_model(const struct mig_model *model)
{
    printf("%s: %s, ", model->name, model->architecture);
    if (model->profile_count)
        printf("%s MiB, %s SMs\n", figure(model->memory_mib).text,
               figure(model->multiprocessors).text);
    else
        puts("no MIG");
    printf("  also called");
    for (size_t i = 0; i < model->product_count; i++)
        printf("%s %s", i ? "," : "", model->products[i].label);
    putchar('\n');
    if (model->profile_count && model->profiles->id == MIG_UNKNOWN)
        puts("  no source gives its starts, so they are inferred from a like board");
    if (model->profile_count)
        print_profiles(model);
    putchar('\n');
}

static bool run(const struct command *command, char **argv, GError **error)
{
    g_auto(GStrv) arguments = command_parse(command, argv, &(GOptionEntry){0}, 0, 1, error);
    g_autoptr(Loader) loader = loader_create(".");

    if (!arguments)
        return false;

    const struct mig_model *only =
        *arguments ? models_find(loader, (struct field){.text = *arguments}, error) : NULL;

    if (*arguments && !only)
        return false;
    for (size_t i = 0; i < mig_catalogue_size(); i++)
        if (!only || only == mig_catalogue_model(i))
            print_model(mig_catalogue_model(i));
    if (!only || only->profile_count)
        puts("Each box is a legal position. Instances may not overlap, and a GPU holds one +me "
             "instance.");
    return true;
}

const struct command command_gpus = {
    .name = "gpus",
    .arguments = "[MODEL]",
    .summary = "List the GPU models and draw their MIG geometry",
    .run = run,
};
