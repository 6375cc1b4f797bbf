#include "cli/signals.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

/* It only grows, so that a handler on any thread can walk it without a lock. */
static GSList *_Atomic unfinished_paths;

static void clean_up_and_end(int number)
{
    for (const GSList *path = unfinished_paths; path; path = path->next)
        unlink(path->data);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void signals_set_up(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction inherited;

        /* What nohup has set aside stays so. */
        if (sigaction(ending_signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = clean_up_and_end}, NULL);
    }
    /* A limit on file size then fails a write as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

void signals_remove_on_exit(const char *path)
{
    unfinished_paths = g_slist_prepend(unfinished_paths, g_strdup(path));
}

void signals_hold(bool held)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaddset(&set, ending_signals[i]);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}
