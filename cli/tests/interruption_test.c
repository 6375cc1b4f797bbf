/* A full disk, Ctrl-C or a kill leaves what was there, and nothing that looks complete. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#include "cli/tests/running.h"

#define EARLIER "an earlier result\n"

static const char demo[] = SCENARIOS "demo.yaml";
static const char scatter[] = SCENARIOS "mig-scatter.yaml";

static unsigned count_files(const char *folder)
{
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    unsigned count = 0;

    while (g_dir_read_name(directory))
        count++;
    return count;
}

static void write_earlier(const char *folder, const char *path)
{
    assert_int_equal(g_mkdir(folder, 0777), 0);
    write_file(path, EARLIER);
}

static void assert_unharmed(const char *path)
{
    g_autofree char *text = read_file(path);

    assert_string_equal(text, EARLIER);
}

/* A shell starts a background job, and so perhaps this test, with SIGINT ignored. */
static void heed_ctrl_c(void *unused)
{
    (void)unused;
    (void)signal(SIGINT, SIG_DFL);
}

/* The run would take an hour. The signal comes once it has begun its pod log. */
static void interrupt_run(const char *folder, int signal_number)
{
    g_autofree char *log = g_build_filename(folder, "pods.csv", NULL);
    const char *argv[] = {migsim_path, "run", demo, "--seeds", "9000", "--pods", log, NULL};
    GPid child = 0;
    int status = 0;

    write_earlier(folder, log);
    assert_true(g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, heed_ctrl_c,
                              NULL, &child, NULL));
    while (count_files(folder) == 1) {
        assert_int_equal(waitpid(child, &status, WNOHANG), 0);
        g_usleep(1000);
    }
    kill(child, signal_number);
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
    assert_unharmed(log);
}

static void ctrl_c_leaves_only_the_earlier_file(void **state)
{
    (void)state;
    interrupt_run("interrupted", SIGINT);
    assert_int_equal(count_files("interrupted"), 1);
    interrupt_run("terminated", SIGTERM);
    assert_int_equal(count_files("terminated"), 1);
}

static void a_kill_leaves_a_file_that_says_it_is_unfinished(void **state)
{
    (void)state;
    interrupt_run("killed", SIGKILL);
    check_outcome(RUN("ls", "killed"), 0, "pods.csv\npods.csv.unfinished-", __FILE__, __LINE__);
}

/* A limit on the size of files, in blocks of 512 bytes, stands in for a full disk. */
#define assert_out_of_room(blocks, ...)                                                            \
    check_outcome(                                                                                 \
        RUN("sh", "-c", "ulimit -f $0 && exec \"$@\"", blocks, migsim_path, __VA_ARGS__), 2,       \
        "File too large", __FILE__, __LINE__)

static void a_full_disk_harms_no_trace_or_baseline(void **state)
{
    g_autofree char *baseline = read_file(SCENARIOS "baselines/mig-scatter.json");

    (void)state;
    write_earlier("full", "full/earlier");
    assert_out_of_room("2", "convert", demo, "--output", "full/earlier");
    assert_unharmed("full/earlier");
    write_file("full/baseline.json", baseline);
    assert_out_of_room("2", "check", scatter, "--baseline", "full/baseline.json",
                       "--update-baseline");
    assert_same_file("full/baseline.json", SCENARIOS "baselines/mig-scatter.json");
    assert_int_equal(count_files("full"), 2);
    check_outcome(RUN("sh", "-c", "\"$0\" run \"$1\" --json >/dev/full", migsim_path, scatter), 2,
                  "cannot write to standard output", __FILE__, __LINE__);
}

static void a_report_that_does_not_fit_replaces_no_file_of_the_last(void **state)
{
    (void)state;
    write_earlier("report", "report/result.json");
    /* There is room for result.json, but not for the page. */
    assert_out_of_room("100", "run", scatter, "--out", "report");
    assert_unharmed("report/result.json");
    assert_int_equal(count_files("report"), 1);
}

static void a_sweep_goes_on_after_a_full_disk(void **state)
{
    (void)state;
    assert_out_of_room("2", "sweep", scatter, "--set", "sweep={queue: [fifo]}", "--out", "sweep");
    assert_int_equal(count_files("sweep"), 0);
    assert_migsim(0, "ran 1 part", "sweep", scatter, "--set", "sweep={queue: [fifo]}", "--out",
                  "sweep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ctrl_c_leaves_only_the_earlier_file),
        cmocka_unit_test(a_kill_leaves_a_file_that_says_it_is_unfinished),
        cmocka_unit_test(a_full_disk_harms_no_trace_or_baseline),
        cmocka_unit_test(a_report_that_does_not_fit_replaces_no_file_of_the_last),
        cmocka_unit_test(a_sweep_goes_on_after_a_full_disk),
    };

    return RUN_WITH_FILES(tests);
}
