#include "traces/tests/converting.h"

#include "traces/pods/native_writer.h"
#include "traces/pods/workload.h"

static void append(void *text, const char *piece, size_t size)
{
    g_string_append_len(text, piece, (gssize)size);
}

char *convert_entries(const char *entries)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Loader) loader = loader_create(".");
    struct value *tree = document_from_text(entries, "workload", (struct location){"s.yaml", 1},
                                            loader->arena, &error);
    g_autoptr(Workload) workload = tree ? workload_read(loader, tree, &error) : NULL;
    g_autoptr(GArray) pods = workload ? workload_pods(workload, 1, &error) : NULL;

    if (!pods)
        return g_strdup(error->message);

    GString *text = g_string_new(NULL);

    native_write(loader, pods, append, text);
    for (guint i = 0; i < loader->warnings->len; i++)
        g_string_append_printf(text, "warning: %s\n", (const char *)loader->warnings->pdata[i]);
    return g_string_free(text, false);
}

char *convert_trace(const char *text)
{
    write_file("t.csv", text);
    return convert_entries("[{file: t.csv}]");
}
