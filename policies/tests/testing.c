#include "policies/tests/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.12g, not within %g of %.12g\n", what, actual, tolerance, expected);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, gboolean wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("\"%s\" should %sbe in:\n%s\n", part, wanted ? "" : "not ",
                text ? text : "(nothing)");
    _fail(file, line);
}

yajl_val json_parse(const char *text)
{
    char problem[200] = "";
    yajl_val value = yajl_tree_parse(text, problem, sizeof problem);

    assert_string_equal(problem, "");
    return value;
}

yajl_val json_load(const char *path)
{
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return json_parse(text);
}

yajl_val json_at(yajl_val value, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, " ", -1);

    for (char **step = steps; value && *step; step++) {
        size_t index = strtoul(*step, NULL, 10);

        if (YAJL_IS_ARRAY(value))
            value = index < value->u.array.len ? value->u.array.values[index] : NULL;
        else
            value = yajl_tree_get(value, (const char *[]){*step, NULL}, yajl_t_any);
    }
    return value;
}

double json_number(yajl_val value, const char *path)
{
    value = json_at(value, path);
    if (!YAJL_IS_NUMBER(value))
        fail_msg("\"%s\" is no number", path);
    return YAJL_IS_NUMBER(value) ? YAJL_GET_DOUBLE(value) : NAN;
}

const char *json_string(yajl_val value, const char *path)
{
    value = json_at(value, path);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

size_t json_length(yajl_val value, const char *path)
{
    value = json_at(value, path);
    return YAJL_IS_ARRAY(value)    ? value->u.array.len
           : YAJL_IS_OBJECT(value) ? value->u.object.len
                                   : 0;
}

yajl_val json_item(yajl_val value, const char *path, size_t index)
{
    assert_true(index < json_length(value, path));
    value = json_at(value, path);
    return YAJL_IS_ARRAY(value) ? value->u.array.values[index] : value->u.object.values[index];
}
