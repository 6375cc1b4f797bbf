#include "sim/scenario/defragment.h"

#include "migpolicy/moves.h"

#define USUAL_AFTER_MS 120000

bool defragment_read(const struct value *value, struct defragment *out, GError **error)
{
    bool is_on = value != NULL;
    int64_t moves = MIG_EXACT_MOVES;

    *out = (struct defragment){.after_ms = USUAL_AFTER_MS, .checkpoint_ms = NO_CHECKPOINT};
    if (value && value->kind != VALUE_MAP) {
        if (!field_boolean(value_field(value), &is_on, NULL))
            return FIELD_FAIL(value_field(value), error,
                              "true, false, or settings such as {after: 2m, moves: 3}");
    } else if (!value_expect_keys(value, KEYS("after", "moves", "checkpoint"), error) ||
               !value_get_time_ms(value, "after", &out->after_ms, error) ||
               !value_get_integer(value, "moves", 0, MIG_MAX_MOVES, &moves, error) ||
               !value_get_time_ms(value, "checkpoint", &out->checkpoint_ms, error)) {
        return false;
    }
    out->moves = is_on ? (unsigned)moves : 0;
    return true;
}
