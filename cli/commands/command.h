/* The commands, and the parsing of their options. */
#ifndef CLI_COMMANDS_COMMAND_H
#define CLI_COMMANDS_COMMAND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "bench/study/export.h"

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    bool (*run)(const struct command *command, char **argv, GError **error);
};

extern const struct command command_status;
extern const struct command command_run;
extern const struct command command_explain;
extern const struct command command_check;
extern const struct command command_sweep;
extern const struct command command_merge;
extern const struct command command_plan;
extern const struct command command_serve;
extern const struct command command_convert;
extern const struct command command_gpus;
extern const struct command command_policies;

/* Entries that fill a struct scenario_options. As file names, arguments reach us byte for byte
 * whatever the locale. */
#define POLICY_OPTION(options)                                                                     \
    {                                                                                              \
        "policy", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->policies,                         \
            "Run this policy instead of the scenario's; repeatable", "NAME"                        \
    }
#define SET_OPTION(options)                                                                        \
    {                                                                                              \
        "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->overrides,                           \
            "Change the scenario, as in cluster.h100.count=12; repeatable", "PATH=VALUE"           \
    }

/* Parse the options out of `argv`, whose first element is the command's name, and return the other
 * arguments; NULL unless they number from `least` to `most`. Free them with g_strfreev(). */
char **command_parse(const struct command *command, char **argv, const GOptionEntry *options,
                     unsigned least, unsigned most, GError **error);

/* Free the texts that parsing stored through the options' pointers. */
void command_free_options(const GOptionEntry *options);

/* Read an option's text, if it was given, as a decimal number. GOption would read 010 as 8. */
bool command_integer(const char *option, const char *text, int64_t least, int64_t most,
                     int64_t *out, GError **error);

/* It survives a reader that holds JSON numbers as doubles. */
#define MAX_SEED INT64_C(999999999999999)

/* For work that was done, but missed a target. Sets an UNMET_ERROR and returns false. */
#define UNMET_ERROR (g_quark_from_static_string("unmet"))
bool command_unmet(GError **error, const char *message);

/* The options of the commands that run scenarios and write a result. */
struct study_options {
    struct scenario_options scenario;
    char *seed;
    char *seed_count;
    char *jobs;
    char *directory;
    gboolean json;
    gboolean brief;

    /* From study_options_read(). */
    struct seeds seeds;
    struct workers workers;
};

#define TEXT_OPTION(name, place, help, placeholder)                                                \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, place, help, placeholder                                \
    }
#define JSON_OPTION(options)                                                                       \
    {                                                                                              \
        "json", 0, 0, G_OPTION_ARG_NONE, &(options)->json,                                         \
            "Print the result as JSON instead of a table", NULL                                    \
    }
#define BRIEF_OPTION(options, help)                                                                \
    {                                                                                              \
        "brief", 0, 0, G_OPTION_ARG_NONE, &(options)->brief, help, NULL                            \
    }
#define OUT_OPTION(options)                                                                        \
    TEXT_OPTION("out", &(options)->directory,                                                      \
                "Write result.json, report.html, plots and CSV files into this directory", "DIR")
#define STUDY_OPTIONS(options)                                                                     \
    POLICY_OPTION(&(options)->scenario),                                                           \
        TEXT_OPTION("seed", &(options)->seed, "The first seed (default 1)", "N"),                  \
        TEXT_OPTION("seeds", &(options)->seed_count, "How many seeds to run (default 1)",          \
                    "COUNT"),                                                                      \
        SET_OPTION(&(options)->scenario),                                                          \
        TEXT_OPTION("jobs", &(options)->jobs, "Threads (default: one per processor)", "N"),        \
        JSON_OPTION(options)

bool study_options_read(struct study_options *options, GError **error);

/* The command with the options that decide its result, to be run in the scenario's folder. */
const char *reproducing_command(const char *command, const char *path,
                                const struct study_options *options, struct arena *arena);

#endif
