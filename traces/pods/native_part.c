#include "traces/pods/native_part.h"

#include <string.h>

#include "migpolicy/parts.h"

enum {
    MEMORY_MIB,
    MEMORY_PERCENT,
    MEMORY_STEP_MIB,
    CORES,
    SHARE, /* Those before it are whole numbers. */
    SCHEME,
    ANY_SCHEME
};

static const char *const keys[] = {"memory_mib", "memory_percent", "memory_step_mib", "cores",
                                   "share",      "scheme",         "any_scheme",      NULL};

static uint32_t *number_of(struct mig_want_details *details, unsigned key)
{
    return (uint32_t *[]){&details->memory_mib, &details->memory_percent, &details->memory_step_mib,
                          &details->cores}[key];
}

static bool read_setting(struct field value, unsigned key, struct mig_want *want,
                         struct mig_want_details *details, GError **error)
{
    int64_t number = 0;

    if (key == SCHEME) {
        details->scheme = g_intern_string(value.text);
        return true;
    }
    if (key == ANY_SCHEME)
        return field_boolean(value, &details->any_scheme, error);
    if (key == SHARE) {
        if (!field_millionths(value, &number, NULL) || !number || number > MIG_FULL_SHARE)
            return FIELD_FAIL(value, error, "a share of a GPU, above 0 and at most 1");
        want->share = (uint32_t)number;
        return true;
    }
    if (!field_integer(value, 0, key == MEMORY_PERCENT || key == CORES ? 100 : UINT32_MAX, &number,
                       error))
        return false;
    *number_of(details, key) = (uint32_t)number;
    return true;
}

bool native_part_read(struct field cell, struct arena *arena, struct shape_draft *draft,
                      GError **error)
{
    g_auto(GStrv) settings = g_strsplit(cell.text, "|", -1);
    struct mig_want_details *details = ARENA_NEW(arena, struct mig_want_details, 1);
    struct mig_want *want = draft->wants;
    bool has_details = false;

    if (draft->request.want_count != 1 || !g_str_has_prefix(want->resource, MIG_GPU_RESOURCE))
        return FIELD_FAIL(cell, error, "nothing, unless GPUs are the pod's only devices");
    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        unsigned key = 0;

        if (g_strv_length(pair) != 2)
            return FIELD_FAIL(cell, error, "KEY=VALUE, or several separated by \"|\"");
        if (!field_choice((struct field){"a key of gpu_part", g_strstrip(pair[0]), cell.at}, keys,
                          &key, error) ||
            !read_setting((struct field){keys[key], g_strstrip(pair[1]), cell.at}, key, want,
                          details, error))
            return false;
        has_details |= key != SHARE;
    }
    if (has_details) {
        struct mig_claim_match match = mig_details_match(details);

        want->matches = arena_copy(arena, &match, sizeof match);
        want->match_count = 1;
    }
    return want->share || FIELD_FAIL(cell, error, "a share as well, as in share=0.25");
}

bool native_part_is_needed(const struct mig_want *want)
{
    return want->share && !mig_want_claim_matches(want) &&
           (want->count > 1 || want->share == MIG_FULL_SHARE || want->match_count);
}

void native_part_append(GString *text, const struct mig_want *want)
{
    char share[G_ASCII_DTOSTR_BUF_SIZE];
    struct mig_want_details details = {0};

    if (mig_want_details(want))
        details = *mig_want_details(want);
    g_string_append_printf(
        text, "%s=%s", keys[SHARE],
        g_ascii_formatd(share, sizeof share, "%g", (double)want->share / MIG_FULL_SHARE));
    if (details.scheme)
        g_string_append_printf(text, "|%s=%s", keys[SCHEME], details.scheme);
    if (details.any_scheme)
        g_string_append_printf(text, "|%s=true", keys[ANY_SCHEME]);
    for (unsigned key = 0; key < SHARE; key++)
        if (*number_of(&details, key))
            g_string_append_printf(text, "|%s=%u", keys[key], *number_of(&details, key));
}
