#include "traces/tests/converting.h"

#include "traces/input/document.h"
#include "traces/model/intake.h"
#include "traces/native/writer.h"
#include "traces/workload/workload.h"

static void append(void *text, const char *piece, size_t size)
{
    g_string_append_len(text, piece, (gssize)size);
}

static char *convert(const char *entries, bool with_notes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Loader) loader = loader_create(".");
    struct value *tree =
        value_create(loader->arena, VALUE_MAP, "the scenario", (struct location){"s.yaml", 1});
    struct value *list = document_from_text(entries, "workload", tree->at, loader->arena, &error);

    if (list)
        value_append(tree, list);

    g_autoptr(Workload) workload = list ? workload_read(loader, tree, &error) : NULL;
    g_autoptr(GArray) pods = workload ? workload_pods(workload, 1, &error) : NULL;

    if (!pods)
        return g_strdup(error->message);

    GString *text = g_string_new(NULL);

    native_write(loader, pods, append, text);
    for (guint i = 0; i < loader->intakes->len && with_notes; i++) {
        g_autofree char *account = intake_describe(loader->intakes->pdata[i]);
        const GArray *waits_ms = ((const struct intake *)loader->intakes->pdata[i])->waits_ms;

        g_string_append_printf(text, "note: %s; waits", account);
        for (guint j = 0; j < MIN(waits_ms->len, 9); j++)
            g_string_append_printf(text, " %g", g_array_index(waits_ms, double, j) / 1000);
        g_string_append_c(text, '\n');
    }
    for (guint i = 0; i < loader->warnings->len; i++)
        g_string_append_printf(text, "warning: %s\n", (const char *)loader->warnings->pdata[i]);
    return g_string_free(text, false);
}

char *convert_entries(const char *entries)
{
    return convert(entries, false);
}

char *convert_history(const char *path)
{
    g_autofree char *entries = g_strdup_printf("[{file: '%s'}]", path);

    return convert(entries, true);
}

char *convert_trace(const char *text)
{
    write_file("t.csv", text);
    return convert_entries("[{file: t.csv}]");
}
