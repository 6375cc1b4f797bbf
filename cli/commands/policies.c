/* migsim policies */
#include <stdio.h>

#include "cli/commands/command.h"
#include "cli/terminal/print.h"
#include "migpolicy/policy.h"

static bool run(const struct command *command, char **argv, GError **error)
{
    g_auto(GStrv) arguments = command_parse(command, argv, &(GOptionEntry){0}, 0, 0, error);

    if (!arguments)
        return false;

    struct text_table *table = text_table_create(2);

    for (size_t i = 0; i < mig_builtin_count(); i++)
        text_table_row(table, KEYS(mig_builtin_policy(i)->name, mig_builtin_policy(i)->summary));
    print_table(table);
    puts("\nPLACEMENT+ALLOCATION lets one policy pick the node and another the devices, as in\n"
         "--policy random+best-fit. A path such as ./mine.so loads a plug-in.");
    return true;
}

const struct command command_policies = {
    .name = "policies",
    .arguments = "",
    .summary = "List the policies",
    .run = run,
};
