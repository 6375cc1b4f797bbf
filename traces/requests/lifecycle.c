#include "traces/requests/lifecycle.h"

const char *const controller_names[] = {"", "none", "job", "deployment", "daemonset", NULL};

bool controller_read(struct field field, enum controller *out, GError **error)
{
    unsigned index = 0;
    bool read = field_choice(field, controller_names + 1, &index, error);

    *out = index + 1;
    return read;
}

bool deadline_check(struct field field, int64_t deadline_ms, GError **error)
{
    return deadline_ms > 0 ||
           FIELD_FAIL(field, error, "a time above 0; leave it out for no deadline");
}

bool lifecycle_read(const struct value *map, struct lifecycle *life, GError **error)
{
    const struct value *controller = value_get(map, "recreated_by");
    const struct value *deadline = value_get(map, "active_deadline");

    life->has_timeout = value_get(map, "pending_timeout") != NULL;
    return (!controller || controller_read(value_field(controller), &life->controller, error)) &&
           value_get_time_ms(map, "pending_timeout", &life->timeout_ms, error) &&
           value_get_time_ms(map, "active_deadline", &life->deadline_ms, error) &&
           (!deadline || deadline_check(value_field(deadline), life->deadline_ms, error));
}

bool lifecycle_says_anything(const struct lifecycle *life)
{
    return life->controller || life->has_timeout || life->deadline_ms;
}

void lifecycle_fill_in(struct lifecycle *life, const struct lifecycle *defaults)
{
    if (!life->controller)
        life->controller = defaults->controller;
    if (!life->deadline_ms)
        life->deadline_ms = defaults->deadline_ms;
    if (!life->has_timeout) {
        life->has_timeout = defaults->has_timeout;
        life->timeout_ms = defaults->timeout_ms;
    }
}
