#include "sim/results/json_writer.h"

#include <glib.h>
#include <string.h>

#include "traces/input/objects.h"

yajl_gen json_begin(void)
{
    yajl_gen json = yajl_gen_alloc(&json_allocator);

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

static void write_tree(yajl_gen json, const char *key, const struct value *value, bool typed)
{
    if (value->kind == VALUE_MAP || value->kind == VALUE_LIST) {
        (value->kind == VALUE_MAP ? json_open_map : json_open_list)(json, key);
        FOR_EACH_CHILD(child, value)
            write_tree(json, value->kind == VALUE_MAP ? child->name : NULL, child, typed);
        (value->kind == VALUE_MAP ? json_close_map : json_close_list)(json);
    } else if (typed && g_regex_match_simple(
                            "^(true|false|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,2})?)\\z",
                            value->text, G_REGEX_RAW, 0)) {
        write_text(json, key);
        yajl_gen_number(json, value->text, strlen(value->text));
    } else {
        json_text(json, key, value->kind == VALUE_TEXT ? value->text : NULL);
    }
}

void json_value(yajl_gen json, const char *key, const struct value *value)
{
    write_tree(json, key, value, false);
}

void json_typed_value(yajl_gen json, const char *key, const struct value *value)
{
    write_tree(json, key, value, true);
}

struct phrase phrase_exact(double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    struct phrase text;

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text.text, G_ASCII_DTOSTR_BUF_SIZE, formats[i], value),
                           NULL) == value)
            break;
    return text;
}

void json_real(yajl_gen json, const char *key, double value)
{
    struct phrase text = phrase_exact(value);

    write_text(json, key);
    yajl_gen_number(json, text.text, strlen(text.text));
}

void json_reals(yajl_gen json, const char *key, const double *values, size_t count)
{
    json_open_list(json, key);
    for (size_t i = 0; i < count; i++)
        json_real(json, NULL, values[i]);
    json_close_list(json);
}

void json_texts(yajl_gen json, const char *key, const GPtrArray *texts)
{
    json_open_list(json, key);
    for (guint i = 0; i < texts->len; i++)
        json_text(json, NULL, texts->pdata[i]);
    json_close_list(json);
}
