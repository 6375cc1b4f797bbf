#include "traces/pods/amendments.h"

#include "traces/pods/as_mig.h"

bool amendments_read(struct loader *loader, const struct value *entry, struct amendments *out,
                     GError **error)
{
    out->states_split = value_get(entry, "split_job") != NULL;
    return as_mig_read(loader, value_get(entry, "as_mig"), &out->as_mig, error) &&
           lifecycle_read(entry, &out->life, error) &&
           value_get_text(entry, "namespace", &out->space, error) &&
           value_get_text(entry, "team", &out->team, error) &&
           value_get_boolean(entry, "split_job", &out->life.splits, error);
}

bool amendments_say_anything(const struct amendments *amendments)
{
    return amendments->as_mig || amendments->states_split || amendments->space ||
           amendments->team || lifecycle_says_anything(&amendments->life);
}

uint32_t amendments_apply(struct loader *loader, const struct amendments *amendments,
                          uint32_t number)
{
    struct shape shape =
        *shapes_get(loader->shapes,
                    amendments->as_mig ? as_mig_shape(loader, amendments->as_mig, number) : number);

    lifecycle_fill_in(&shape.life, &amendments->life);
    if (!shape.space)
        shape.space = amendments->space;
    if (!shape.team)
        shape.team = amendments->team;
    if (amendments->states_split)
        shape.life.splits = amendments->life.splits;
    return shapes_add(loader->shapes, &shape);
}
