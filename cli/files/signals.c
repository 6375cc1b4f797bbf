#include "cli/files/signals.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

/* The list only grows, so that a handler on any thread can walk it without a lock. */
static GSList *_Atomic unfinished_paths;

static void remove_unfinished(void)
{
    for (const GSList *path = unfinished_paths; path; path = path->next)
        unlink(path->data);
}

static void clean_up_and_end(int number)
{
    remove_unfinished();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static _Noreturn void end_for_lack_of_memory(void)
{
    static const char message[] = "migsim: out of memory; raise the limit (ulimit -v), or use "
                                  "fewer --jobs or a smaller scenario\n";
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;

    /* Several threads may run out at once. */
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    remove_unfinished();

    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof message - 1);

    _exit(EXIT_BAD_INPUT);
}

/* GLib's allocators, and ours, report through g_error(). */
static void on_fatal_message(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (text && (strstr(text, "failed to allocate") || strstr(text, "out of memory")))
        end_for_lack_of_memory();
    g_log_default_handler(domain, level, text, data);
}

/* GSL aborts when malloc() fails, and so does GLib if it has no room for its message. Any other
 * abort stays one. */
static void on_abort(int number)
{
    if (errno == ENOMEM)
        end_for_lack_of_memory();
    clean_up_and_end(number);
}

/* Under a limit on memory the stack may find no room to grow later, and that is a crash with no
 * message. */
__attribute__((noinline)) static void reserve_stack(void)
{
    volatile char room[256 * 1024];

    room[0] = 0;
    (void)room[0];
}

void signals_set_up(void)
{
    reserve_stack();
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction inherited;

        /* A signal that is ignored, as under nohup, stays ignored. */
        if (sigaction(ending_signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = clean_up_and_end}, NULL);
    }
    g_log_set_default_handler(on_fatal_message, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = on_abort}, NULL);
    /* A limit on file size then fails a write as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

void signals_remove_on_exit(char *path)
{
    unfinished_paths = g_slist_prepend(unfinished_paths, path);
}

void signals_hold(bool held)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaddset(&set, ending_signals[i]);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}
