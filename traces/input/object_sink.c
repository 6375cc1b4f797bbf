#include "traces/input/object_sink.h"

static bool check_list_is_whole(const struct value *list, GError **error)
{
    const struct value *token = value_path(list, "metadata continue");

    return !token || !*token->text ||
           INPUT_FAIL(error, token->at,
                      "metadata.continue is set, so this is one page of a longer list; save the "
                      "whole list with kubectl get, or ask the API without \"limit\"");
}

static bool check_response_is_whole(const struct value *response, GError **error)
{
    const struct value *warning = value_first(value_get(response, "warnings"));
    const struct value *sign = warning ? warning : value_get(response, "error");
    bool is_partial = false;

    if (!value_get_boolean(response, "isPartial", &is_partial, error))
        return false;
    if (is_partial)
        sign = value_get(response, "isPartial");
    else if (!sign && g_str_equal(value_text(response, "status", ""), "error"))
        sign = value_get(response, "status");
    return !sign || INPUT_FAIL(error, sign->at,
                               "this response is incomplete (%s: %s), and would understate the "
                               "demand; export it again when every store answers",
                               sign->name, SHOWN(sign->text));
}

static const struct value *if_list(const struct value *value)
{
    return value && value->kind == VALUE_LIST ? value : NULL;
}

bool object_sink_take(const struct object_sink *sink, const struct value *object,
                      const struct value *list, GError **error)
{
    const struct value *items = object->kind == VALUE_MAP ? value_find(object, "items") : NULL;
    const struct value *series = if_list(value_path(object, "data result"));

    if (items && items->kind == VALUE_NULL) /* That is how Go writes an empty list. */
        return check_list_is_whole(object, error);
    if (!list && object->kind == VALUE_NULL)
        return true;
    items = series ? series : if_list(items ? items : object);
    if (!items)
        return sink->take(sink->data, object, list, error);
    if (!(series ? check_response_is_whole : check_list_is_whole)(object, error))
        return false;
    FOR_EACH_CHILD(item, items)
        if (!object_sink_take(sink, item, object, error))
            return false;
    return true;
}
