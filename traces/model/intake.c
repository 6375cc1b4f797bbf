#include "traces/model/intake.h"

#include "traces/input/message.h"

struct intake *intake_create(struct arena *arena, const char *path)
{
    return ARENA_MAKE(arena, struct intake, .arena = arena, .path = path, .unit = "row",
                      .skips = arena_array(arena, sizeof(struct skip_count)),
                      .waits_ms = arena_array(arena, sizeof(double)),
                      .used_nodes = arena_array(arena, sizeof(bool)));
}

void intake_skip(struct intake *intake, const char *reason)
{
    guint at = 0;

    while (at < intake->skips->len &&
           !g_str_equal(g_array_index(intake->skips, struct skip_count, at).reason, reason))
        at++;
    if (at == intake->skips->len)
        g_array_append_vals(intake->skips,
                            &(struct skip_count){arena_text(intake->arena, reason), 0}, 1);
    g_array_index(intake->skips, struct skip_count, at).count++;
    intake->skipped++;
}

void intake_skip_work(struct intake *intake, const char *reason)
{
    intake_skip(intake, reason);
    intake->skipped_work++;
}

char *intake_describe(const struct intake *intake)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s, %s: %s read, %s used for %s, %s skipped", intake->path,
                    intake->format, COUNTED(intake->read, intake->unit),
                    COUNTED(intake->read - intake->skipped, ""), COUNTED(intake->pods, "pod"),
                    COUNTED(intake->skipped, ""));
    for (guint i = 0; i < intake->skips->len; i++) {
        const struct skip_count *skip = &g_array_index(intake->skips, struct skip_count, i);

        g_string_append_printf(text, "%s%s: %s%s", i ? "; " : " (", COUNTED(skip->count, ""),
                               skip->reason, i + 1 == intake->skips->len ? ")" : "");
    }
    return g_string_free(text, false);
}
