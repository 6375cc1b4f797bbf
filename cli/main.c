#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands/command.h"
#include "cli/files/reports.h"
#include "cli/files/signals.h"
#include "traces/input/nearest.h"

static const struct command *const commands[] = {
    &command_status,  &command_run,   &command_explain,  &command_check,
    &command_sweep,   &command_merge, &command_plan,     &command_serve,
    &command_convert, &command_gpus,  &command_policies,
};

static void print_help(FILE *to)
{
    (void)fputs("Usage: migsim COMMAND [OPTION...]\n\n"
                "Replays pod traces on a simulated Kubernetes GPU cluster, and compares placement\n"
                "policies on fragmentation and pending time.\n\nCommands:\n",
                to);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        (void)fprintf(to, "  %-9s%-13s%s\n", commands[i]->name, commands[i]->arguments,
                      commands[i]->summary);
    (void)fputs(
        "\n\"migsim COMMAND --help\" lists a command's options, and \"migsim --version\" "
        "prints the version.\n"
        "Exit status: 0 done, 1 a target missed or a baseline worsened, 2 bad usage or input.\n",
        to);
}

static bool dispatch(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};

    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, *argv)) {
        print_help(stdout);
        return true;
    }
    if (g_str_equal(*argv, "--version")) {
        puts("migsim " MIGSIM_VERSION);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(*argv, commands[i]->name))
            return commands[i]->run(commands[i], argv, error);
        names[i] = commands[i]->name;
    }
    return INPUT_FAIL(error, (struct location){0}, "unknown command \"%s\".%s", SHOWN(*argv),
                      nearest_of(*argv, names).text);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    /* The character set only: numbers and messages are the same everywhere. */
    (void)setlocale(LC_CTYPE, "");
    signals_set_up();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    stale_reports_replace(argv + 1, "it was interrupted, or ran out of memory");

    bool done = dispatch(argv + 1, &error);

    if ((done || error->domain == UNMET_ERROR) && (fflush(stdout) != 0 || ferror(stdout))) {
        g_clear_error(&error);
        input_set_error(&error, (struct location){0}, "cannot write to standard output: %s",
                        g_strerror(errno));
    }
    if (!error)
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "migsim: %s\n", error->message);
    if (error->domain == UNMET_ERROR)
        return EXIT_UNMET;
    stale_reports_replace(argv + 1, error->message);
    return EXIT_BAD_INPUT;
}
