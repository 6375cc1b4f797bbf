/* The hashes of the files that a study read. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bench/study.h"

static char *hash_file(const char *path, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FILE *file = fopen(path, "rb");
    guchar buffer[BUFSIZ];

    for (size_t size = 0; file && (size = fread(buffer, 1, sizeof buffer, file));)
        g_checksum_update(checksum, buffer, (gssize)size);
    if (!file || ferror(file))
        input_set_error(error, (struct location){0}, "cannot read %s: %s", path, g_strerror(errno));
    if (file)
        (void)fclose(file);
    return *error ? NULL : g_strdup(g_checksum_get_string(checksum));
}

bool study_add_inputs(struct study *study, const struct scenario *scenario, GError **error)
{
    const GPtrArray *paths = scenario->loader->paths;
    g_autofree char *directory = g_strconcat(scenario->loader->directory, "/", NULL);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *hash = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? hash_file(path, error)
                                                                          : g_strdup("(a pipe)");

        if (!hash)
            return false;
        /* Named from the scenario's folder, so that the list is the same wherever it is run from.
         */
        input_warn(study->inputs, (struct location){0}, "%s  %s", hash,
                   SHOWN(path + (g_str_has_prefix(path, directory) ? strlen(directory) : 0)));
    }
    return true;
}
