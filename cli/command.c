#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#include "traces/input/field.h"
#include "traces/input/nearest.h"
#include "traces/pods/intake.h"

static bool refuse_option(const struct command *command, const char *given,
                          const GOptionEntry *options, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *typed = g_strndup(given, strcspn(given, "="));
    struct nearest nearest = {.typed = typed};

    for (; options->long_name; options++) {
        g_ptr_array_add(names, g_strconcat("--", options->long_name, NULL));
        nearest_offer(&nearest, names->pdata[names->len - 1]);
    }
    return INPUT_FAIL(error, (struct location){0},
                      "unknown option \"%s\".%s See \"migsim %s --help\"", SHOWN(typed),
                      nearest_hint(&nearest).text, command->name);
}

char **command_parse(const struct command *command, char **argv, const GOptionEntry *options,
                     unsigned least, unsigned most, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autofree char *program = g_strconcat("migsim ", command->name, NULL);
    g_auto(GStrv) rest = g_strdupv(argv);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    unsigned count = 0;
    bool options_ended = false;

    g_set_prgname(program);
    g_option_context_set_summary(context, command->summary);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_set_ignore_unknown_options(context, true);
    if (!g_option_context_parse_strv(context, &rest, error))
        return NULL;
    for (char **argument = rest + 1; *argument; argument++) {
        if (!options_ended && g_str_equal(*argument, "--")) {
            options_ended = true;
        } else if (!options_ended && **argument == '-' && (*argument)[1]) {
            refuse_option(command, *argument, options, error);
            return NULL;
        } else {
            g_strv_builder_add(arguments, *argument);
            count++;
        }
    }
    if (count >= least && count <= most)
        return g_strv_builder_end(arguments);
    input_set_error(error, (struct location){0}, "found %s; usage: %s [OPTION...] %s",
                    COUNTED(count, "argument"), program, command->arguments);
    return NULL;
}

void command_free_options(const GOptionEntry *options)
{
    for (; options->long_name; options++) {
        if (options->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)options->arg_data);
        else if (options->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_strfreev(*(char ***)options->arg_data);
    }
}

bool command_integer(const char *option, const char *text, int64_t least, int64_t most,
                     int64_t *out, GError **error)
{
    return !text ||
           field_integer((struct field){.name = option, .text = text}, least, most, out, error);
}

bool command_unmet(GError **error, const char *message)
{
    g_set_error_literal(error, UNMET_ERROR, 0, message);
    return false;
}

void print_remarks(const GPtrArray *intakes, const GPtrArray *warnings)
{
    (void)fflush(stdout);
    for (guint i = 0; intakes && i < intakes->len; i++) {
        g_autofree char *account = intake_describe(intakes->pdata[i]);

        (void)fprintf(stderr, "note: %s\n", account);
    }
    for (guint i = 0; i < warnings->len; i++)
        (void)fprintf(stderr, "warning: %s\n", (const char *)warnings->pdata[i]);
}

void print_table(struct text_table *table)
{
    g_autoptr(GString) text = g_string_new(NULL);

    text_table_append(table, text);
    text_table_destroy(table);
    (void)fputs(text->str, stdout);
}
