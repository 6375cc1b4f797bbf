#include "bench/settings.h"

#include "traces/input/document.h"

void settings_add(struct value *settings, const char *path, const char *yaml, struct arena *arena)
{
    value_append(settings, document_from_text(yaml, arena_text(arena, path),
                                              (struct location){"plan", 0}, arena, NULL));
}

static void append_value(GString *text, const struct value *value)
{
    if (value->kind == VALUE_TEXT || value->kind == VALUE_NULL) {
        g_string_append(text, value->kind == VALUE_TEXT ? value->text : "null");
        return;
    }
    g_string_append_c(text, value->kind == VALUE_MAP ? '{' : '[');
    FOR_EACH_CHILD(child, value) {
        if (value->kind == VALUE_MAP)
            g_string_append_printf(text, "%s: ", child->name);
        append_value(text, child);
        g_string_append(text, child->next ? ", " : "");
    }
    g_string_append_c(text, value->kind == VALUE_MAP ? '}' : ']');
}

char *setting_text(const struct value *value)
{
    GString *text = g_string_new(NULL);

    append_value(text, value);
    return g_string_free(text, false);
}

char *settings_text(const struct value *settings)
{
    GString *text = g_string_new(NULL);

    FOR_EACH_CHILD(setting, settings) {
        g_autofree char *value = setting_text(setting);

        g_string_append_printf(text, "%s=%s%s", SHOWN(setting->name), SHOWN(value),
                               setting->next ? ", " : "");
    }
    return g_string_free(text, false);
}
