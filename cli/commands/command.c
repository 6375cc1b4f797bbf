#include "cli/commands/command.h"

#include <string.h>
#include <sys/resource.h>

#include "traces/input/field.h"
#include "traces/input/nearest.h"

#define MAX_SEEDS 100000
#define MAX_JOBS 1024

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

/* A thread reserves about 72 MiB of addresses for its stack and heap. Under `ulimit -v`, threads
 * get a quarter of the limit, and the work keeps the rest. */
#define ADDRESSES_PER_THREAD ((rlim_t)4 * 72 * 1024 * 1024)

static gint affordable_helpers(int64_t wanted)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_AS, &limit);
    return (gint)MIN((rlim_t)wanted, limit.rlim_cur / ADDRESSES_PER_THREAD);
}

bool study_options_read(struct study_options *options, GError **error)
{
    int64_t seed = 1;
    int64_t seeds = 1;
    int64_t jobs = g_get_num_processors();

    if (!command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error) ||
        !command_integer("--seeds", options->seed_count, 1, MAX_SEEDS, &seeds, error) ||
        !command_integer("--jobs", options->jobs, 1, MAX_JOBS, &jobs, error))
        return false;
    options->seeds = (struct seeds){(uint64_t)seed, (unsigned)seeds};
    options->workers.idle = affordable_helpers(jobs - 1);
    return true;
}

static void append_argument(GString *command, const char *option, const char *argument)
{
    g_autofree char *quoted = g_shell_quote(argument);
    bool is_plain = g_regex_match_simple("^[A-Za-z0-9_.,:=+/][A-Za-z0-9_.,:=+/-]*\\z", argument,
                                         G_REGEX_RAW, 0);

    g_string_append_printf(command, "%s %s", option, is_plain ? argument : quoted);
}

const char *reproducing_command(const char *command, const char *path,
                                const struct study_options *options, struct arena *arena)
{
    g_autoptr(GString) text = g_string_new("migsim ");
    g_autofree char *name = g_path_get_basename(path);

    append_argument(text, command, name);
    for (char **policy = options->scenario.policies; policy && *policy; policy++)
        append_argument(text, " --policy", *policy);
    for (char **override = options->scenario.overrides; override && *override; override++)
        append_argument(text, " --set", *override);
    return arena_printf(arena, "%s%s --seed %" G_GUINT64_FORMAT " --seeds %u --out report",
                        text->str, options->brief ? " --brief" : "", options->seeds.first,
                        options->seeds.count);
}
