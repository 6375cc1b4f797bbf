#include "sim/json_writer.h"

#include <glib.h>
#include <string.h>

yajl_gen json_begin(void)
{
    yajl_gen json = yajl_gen_alloc(NULL);

    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    return json;
}

char *json_finish(yajl_gen json)
{
    const unsigned char *bytes = NULL;
    size_t size = 0;

    yajl_gen_get_buf(json, &bytes, &size);

    char *text = g_strndup((const char *)bytes, size);

    yajl_gen_free(json);
    return text;
}

static void write_text(yajl_gen json, const char *text)
{
    if (text) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);

        yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
    }
}

void json_open_map(yajl_gen json, const char *key)
{
    write_text(json, key);
    yajl_gen_map_open(json);
}

void json_open_list(yajl_gen json, const char *key)
{
    write_text(json, key);
    yajl_gen_array_open(json);
}

void json_close_map(yajl_gen json)
{
    yajl_gen_map_close(json);
}

void json_close_list(yajl_gen json)
{
    yajl_gen_array_close(json);
}

void json_null(yajl_gen json, const char *key)
{
    write_text(json, key);
    yajl_gen_null(json);
}

void json_text(yajl_gen json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    write_text(json, key);
    write_text(json, text);
}

void json_count(yajl_gen json, const char *key, uint64_t count)
{
    write_text(json, key);
    yajl_gen_integer(json, (long long)count);
}

void json_boolean(yajl_gen json, const char *key, bool value)
{
    write_text(json, key);
    yajl_gen_bool(json, value);
}

void json_value(yajl_gen json, const char *key, const struct value *value)
{
    if (value->kind == VALUE_NULL || value->kind == VALUE_TEXT) {
        json_text(json, key, value->kind == VALUE_TEXT ? value->text : NULL);
        return;
    }
    (value->kind == VALUE_MAP ? json_open_map : json_open_list)(json, key);
    FOR_EACH_CHILD(child, value)
        json_value(json, value->kind == VALUE_MAP ? child->name : NULL, child);
    (value->kind == VALUE_MAP ? json_close_map : json_close_list)(json);
}

void json_real(yajl_gen json, const char *key, double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], value), NULL) == value)
            break;
    write_text(json, key);
    yajl_gen_number(json, text, strlen(text));
}
