#include "traces/tests/files.h"

#include <glib/gstdio.h>

int files_set_up(void **state)
{
    *state = g_dir_make_tmp("migsim-test-XXXXXX", NULL);
    return *state ? g_chdir(*state) : -1;
}

static int remove_tree(const char *path)
{
    g_autoptr(GDir) directory =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);

    for (const char *name = directory ? g_dir_read_name(directory) : NULL; name;
         name = g_dir_read_name(directory)) {
        g_autofree char *child = g_build_filename(path, name, NULL);

        remove_tree(child);
    }
    return g_remove(path);
}

int files_tear_down(void **state)
{
    g_autofree char *path = *state;

    return g_chdir("/") || remove_tree(path);
}

const char *write_file(const char *name, const char *text)
{
    /* Not synced, for speed. GLib 2.74 then writes over a file without cutting it short. */
    g_remove(name);
    assert_true(g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
    return name;
}

char *read_file(const char *name)
{
    char *text = NULL;

    assert_true(g_file_get_contents(name, &text, NULL, NULL));
    return text;
}

void require_shared_file(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    print_message("skipped: %s is absent\n", path);
    skip();
}
