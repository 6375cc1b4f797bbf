#include "bench/measure/fuzz/rules.h"

#include <glib/gstdio.h>

/* Not synced, for speed. GLib 2.74 then writes over a file without cutting it short. */
void fuzz_save(const char *path, const char *text)
{
    g_remove(path);
    g_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

bool fuzz_save_both(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "#second\n", 2);
    const char *second = parts[0] ? parts[1] : NULL;

    fuzz_save("input", second ? parts[0] : text);
    fuzz_save("second", second ? second : "");
    return second;
}
