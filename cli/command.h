/* The commands, and what they share. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "plots/text_table.h"

#define EXIT_UNMET 1
#define EXIT_BAD_INPUT 2

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    bool (*run)(const struct command *command, char **argv, GError **error);
};

extern const struct command command_run;
extern const struct command command_explain;
extern const struct command command_check;
extern const struct command command_sweep;
extern const struct command command_merge;
extern const struct command command_plan;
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

#define MAX_SEED                                                                                   \
    INT64_C(999999999999999) /* Survives a reader that holds JSON numbers as doubles. */

/* The work was done, but a target was not met. Sets an error of this domain, and yields false. */
#define UNMET_ERROR (g_quark_from_static_string("unmet"))
bool command_unmet(GError **error, const char *message);

/* The account of each history, if `intakes` is not NULL, and then the warnings. */
void print_remarks(const GPtrArray *intakes, const GPtrArray *warnings);

void print_table(struct text_table *table); /* Frees it. */

#endif
