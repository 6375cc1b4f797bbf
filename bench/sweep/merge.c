#include "bench/sweep/merge.h"

#include "bench/sweep/part.h"

#define MOST_NAMED_POINTS 4

/* Warnings that differ only in their numbers. */
struct warning_group {
    const char *first;
    guint parts;
    bool varies;
    GPtrArray *sets;
    uint64_t first_seed;
};

struct merge {
    struct study *study;
    struct part_label label; /* Of the first part. */
    const char *first_path;
    bool *present;
    GPtrArray *groups; /* In the order in which they appear. */
    GHashTable *groups_by_kind;
};

static void note_warning(struct merge *merge, const char *text, const struct run_set *set,
                         uint64_t seed)
{
    g_auto(GStrv) words =
        g_regex_split_simple("(?:up to )?\\d[\\d,.]*(?: pods?| nodes?)?", text, G_REGEX_RAW, 0);
    g_autofree char *kind = g_strjoinv("#", words);
    struct arena *arena = merge->study->arena;
    struct warning_group *group = g_hash_table_lookup(merge->groups_by_kind, kind);

    if (!group) {
        group = ARENA_MAKE(arena, struct warning_group, .first = arena_text(arena, text),
                           .sets = arena_pointers(arena), .first_seed = seed);
        g_ptr_array_add(merge->groups, group);
        g_hash_table_insert(merge->groups_by_kind, g_steal_pointer(&kind), group);
    }
    group->parts++;
    group->varies |= !g_str_equal(group->first, text);
    if (!group->sets->len || group->sets->pdata[group->sets->len - 1] != set)
        g_ptr_array_add(group->sets, (gpointer)set);
}

static char *describe_group(const struct warning_group *group, const struct part_label *label)
{
    GString *text = g_string_new(NULL);

    if (group->parts == label->parts && !group->varies)
        return g_string_free(g_string_append(text, group->first), false);
    for (guint i = 0; i < MIN(group->sets->len, MOST_NAMED_POINTS); i++) {
        g_autofree char *settings =
            settings_text(((const struct run_set *)group->sets->pdata[i])->settings);

        if (i)
            g_string_append_printf(text, "%s%s", i == 1 ? ". Likewise at " : "; ", settings);
        else if (label->seeds > 1)
            g_string_append_printf(
                text, "at %s, seed %" G_GUINT64_FORMAT "%s: %s", settings, group->first_seed,
                group->parts > 1 ? FORMATTED(" and %s", COUNTED(group->parts - 1, "other part"))
                                 : "",
                group->first);
        else
            g_string_append_printf(text, "at %s: %s", settings, group->first);
    }
    if (group->sets->len > MOST_NAMED_POINTS)
        g_string_append_printf(text, "; and %s",
                               COUNTED(group->sets->len - MOST_NAMED_POINTS, "more point"));
    return g_string_free(text, false);
}

static void add_part(struct merge *merge, struct study *part, bool begins_point)
{
    struct study *study = merge->study;
    const struct run_set *own = part->sets->pdata[0];
    uint64_t seed = run_at(own->runs, 0)->seed;
    gsize count = 0;

    if (run_set_is_from_first_release(own) && run_at(own->runs, 0)->cluster.price_per_hour > 0)
        input_warn(study->warnings, (struct location){0},
                   "these parts are from migsim 0.1.0, whose price leaves out the nodes that have "
                   "none; if there are such nodes, sweep again into a new directory");
    if (begins_point)
        g_ptr_array_add(study->sets, run_set_create(value_copy(study->arena, own->settings),
                                                    run_results_create(), own->policies));

    struct run_set *set = study->sets->pdata[study->sets->len - 1];
    g_autofree struct run_result *runs = g_array_steal(own->runs, &count);

    g_array_append_vals(set->runs, runs, (guint)count);
    for (guint i = 0; i < part->warnings->len; i++)
        note_warning(merge, part->warnings->pdata[i], set, seed);
    if (!part->detailed)
        return;
    study->detailed = set;
    study->is_synthetic = part->is_synthetic;
    study->command = arena_text(study->arena, part->command);
    texts_append(study->assumptions, part->assumptions);
    texts_append(study->inputs, part->inputs);
    g_array_append_vals(study->timelines, part->timelines->data, part->timelines->len);
}

static bool take_file(struct merge *merge, const char *directory, const char *path, GError **error)
{
    struct part_label label;
    g_autoptr(Study) part = part_read(path, &label, error);

    if (!part) {
        g_prefix_error(error, "a part is damaged; run the sweep, or its shard, again. ");
        return false;
    }
    if (!merge->study) {
        merge->study = study_create(part->name);
        merge->label = label;
        merge->label.sweep = arena_text(merge->study->arena, label.sweep);
        merge->first_path = path;
        merge->present = ARENA_NEW(merge->study->arena, bool, (size_t)label.parts);
    }
    if (!g_str_equal(label.sweep, merge->label.sweep) || label.parts != merge->label.parts ||
        label.seeds != merge->label.seeds)
        return INPUT_FAIL(
            error, ((struct location){path, 0}),
            "(shard %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT
            ") and %s belong to different sweeps: of another scenario, or with "
            "other inputs, options or version of migsim. Keep each sweep in its own directory",
            label.number % label.shards, label.shards, merge->first_path);

    g_autofree char *expected = part_path(directory, label.number);
    bool begins_point = label.number % label.seeds == 0 || !merge->present[label.number - 1];
    const struct run_set *last =
        begins_point ? NULL : merge->study->sets->pdata[merge->study->sets->len - 1];

    if (!g_str_equal(path, expected) ||
        (last && last->policies != ((const struct run_set *)part->sets->pdata[0])->policies))
        return INPUT_FAIL(error, ((struct location){path, 0}),
                          "has been renamed or changed; delete it, and run the sweep again");
    merge->label.shards = MAX(merge->label.shards, label.shards);
    merge->present[label.number] = true;
    add_part(merge, part, begins_point);
    return true;
}

static bool check_complete(const struct merge *merge, const char *directory, GError **error)
{
    const struct part_label *label = &merge->label;
    g_autoptr(GString) shards = g_string_new(NULL);
    guint64 missing = 0;

    for (int64_t shard = 0; shard < label->shards; shard++) {
        guint64 before = missing;

        for (int64_t number = shard; number < label->parts; number += label->shards)
            missing += !merge->present[number];
        if (missing > before)
            g_string_append_printf(shards, "%s%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT,
                                   shards->len ? ", " : "", shard, label->shards);
    }
    if (missing)
        return INPUT_FAIL(error, ((struct location){directory, 0}),
                          "missing or unfinished: shard %s (%s of %s). Run the same \"migsim "
                          "sweep\" again%s; it keeps what is done",
                          shards->str, COUNTED(missing, ""), COUNTED((guint64)label->parts, "part"),
                          label->shards > 1 ? " with each such --shard" : "");
    return merge->study->detailed ||
           INPUT_FAIL(error, ((struct location){directory, 0}),
                      "a part has been changed, and none holds the report's "
                      "data; sweep into a new directory");
}

struct study *sweep_merge(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) paths = parts_in(directory);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_autoptr(GHashTable) by_kind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct merge merge = {.groups = groups, .groups_by_kind = by_kind};
    bool whole = paths->len ||
                 INPUT_FAIL(error, ((struct location){directory, 0}),
                            "%s; expected the --out of \"migsim sweep\"",
                            g_file_test(directory, G_FILE_TEST_IS_DIR) ? "holds no part of a sweep"
                                                                       : "is no directory");

    for (guint i = 0; whole && i < paths->len; i++)
        whole = take_file(&merge, directory, paths->pdata[i], error);
    whole = whole && check_complete(&merge, directory, error);
    for (guint i = 0; whole && i < groups->len; i++)
        g_ptr_array_add(merge.study->warnings, describe_group(groups->pdata[i], &merge.label));
    if (!whole)
        g_clear_pointer(&merge.study, study_destroy);
    return merge.study;
}
