/* What the commands share that run scenarios and write a result. */
#ifndef CLI_STUDY_COMMAND_H
#define CLI_STUDY_COMMAND_H

#include "bench/report/report.h"
#include "cli/command.h"

struct study_options {
    struct scenario_options scenario;
    char *seed;
    char *seed_count;
    char *jobs;
    char *directory;
    gboolean json;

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

/* Make the directory, so that one which cannot be written fails before the work. Accepts NULL. */
bool prepare_directory(const char *directory, GError **error);

/* Finish the report, and write its files and the result. `inputs` lists paths to leave alone. */
bool write_report(struct report *report, const char *result, struct study_options *options,
                  const GPtrArray *inputs, GError **error);

void print_page(struct page *page); /* Frees it. */

#endif
