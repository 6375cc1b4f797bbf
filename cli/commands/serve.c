/* migsim serve */
#include <signal.h>
#include <stdio.h>

#include "cli/commands/command.h"
#include "cli/files/input_copies.h"
#include "serve/server.h"

struct options {
    char **policies;
    char *address;
    char **states;
    char *url;
    char *token_file;
    char *ca_file;
    gboolean is_shadow;
    char *seed;
    char **ignored;
};

/* Names from the cluster or a request must not start a line of their own. */
static void log_line(const char *line)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T");
    g_autofree char *text = g_utf8_make_valid(line, -1);

    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    (void)fprintf(stderr, "%s.%03dZ %s\n", time, g_date_time_get_microsecond(now) / 1000, text);
}

static bool check(const struct options *options, GError **error)
{
    if (!options->policies || options->policies[1])
        return INPUT_FAIL(error, (struct location){0},
                          "give --policy once, as in \"migsim serve --policy least-loss\"; "
                          "\"migsim policies\" lists them");
    if (options->states && (options->url || options->token_file || options->ca_file))
        return INPUT_FAIL(error, (struct location){0},
                          "with --state no API server is asked; leave out the one or the other");
    return !options->states || !options->is_shadow ||
           INPUT_FAIL(error, (struct location){0},
                      "--shadow compares with the bindings that a cluster makes, and --state has "
                      "none to come; give --api-server instead");
}

/* The threads inherit the blocked signals, so only this one takes them. */
static bool serve_until_signal(const struct server_spec *spec, GError **error)
{
    const struct timespec tick = {.tv_nsec = SERVER_TICK_MS * 1000000L};
    sigset_t ending;

    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &ending, NULL);
    (void)signal(SIGPIPE, SIG_IGN);

    struct server *server = server_start(spec, error);

    if (!server)
        return false;
    while (sigtimedwait(&ending, NULL, &tick) < 0)
        server_tick(server);
    server_stop(server);
    return true;
}

static bool serve(const struct options *options, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    struct input_copies copies = input_copies_create(arena);
    struct state_files dump = {options->states, .ignored = options->ignored,
                               .copies = copies.paths};
    struct server_spec spec = {
        .settings = {.is_shadow = options->is_shadow, .ignored = options->ignored, .log = log_line},
        .address = options->address ? options->address : "127.0.0.1:8888",
        .dump = options->states ? &dump : NULL,
        .api = {
            .url = options->url, .token_file = options->token_file, .ca_file = options->ca_file}};
    int64_t seed = 1;

    if (!check(options, error) ||
        !command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error) ||
        !policy_choice_read(arena, *options->policies, ".", (struct location){"--policy", 0},
                            &spec.settings.policy, error) ||
        !input_copies_take(&copies, options->states, error))
        return false;
    spec.settings.seed = (uint64_t)seed;
    return serve_until_signal(&spec, error);
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.policies,
         "The policy or plug-in that decides", "NAME"},
        TEXT_OPTION("listen", &options.address, "Where to listen (default 127.0.0.1:8888)",
                    "ADDRESS"),
        {"shadow", 0, 0, G_OPTION_ARG_NONE, &options.is_shadow,
         "Change nothing, and count how often the policy would choose otherwise", NULL},
        TEXT_OPTION("api-server", &options.url, "Watch this API server (default: the pod's own)",
                    "URL"),
        TEXT_OPTION("token-file", &options.token_file, "The bearer token for the API server",
                    "FILE"),
        TEXT_OPTION("ca-file", &options.ca_file, "The authority that signed its certificate",
                    "FILE"),
        {"state", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.states,
         "Watch nothing, and start from this dump; repeatable", "FILE"},
        TEXT_OPTION("seed", &options.seed, "The seed of a policy that draws lots (default 1)", "N"),
        {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.ignored,
         "Go on despite the refusal that offers this name; repeatable", "NAME"},
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 0, 0, error);
    bool done = arguments && serve(&options, error);

    command_free_options(entries);
    return done;
}

const struct command command_serve = {
    .name = "serve",
    .arguments = "",
    .summary = "Put a policy in front of a real kube-scheduler, as an extender",
    .run = run,
};
