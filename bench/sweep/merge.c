/* The joining half of sweep.h. One process's sweep goes through its files too, so it cannot differ
 * from a sharded one. */
#include "bench/sweep/part.h"
#include "bench/sweep/sweep.h"

#define MOST_NAMED_POINTS 4

/* Warnings that differ only in their numbers. */
struct remark {
    char *kind;
    char *first;
    guint parts;
    bool varies;
    GPtrArray *points;
    uint64_t first_seed;
};

struct merge {
    struct study *study;
    struct part_label label; /* Of the first part. */
    const char *first_path;
    bool *present;
    GPtrArray *remarks;
};

static void destroy_remark(void *data)
{
    struct remark *remark = data;

    g_ptr_array_unref(remark->points);
    g_free(remark->kind);
    g_free(remark->first);
    g_free(remark);
}

static void note_warning(GPtrArray *remarks, const char *text, const struct point *point,
                         uint64_t seed)
{
    g_auto(GStrv) words =
        g_regex_split_simple("(?:up to )?\\d[\\d,.]*(?: pods?| nodes?)?", text, G_REGEX_RAW, 0);
    g_autofree char *kind = g_strjoinv("#", words);
    guint at = 0;

    while (at < remarks->len && !g_str_equal(((struct remark *)remarks->pdata[at])->kind, kind))
        at++;
    if (at == remarks->len)
        g_ptr_array_add(remarks, g_memdup2(&(struct remark){g_steal_pointer(&kind), g_strdup(text),
                                                            0, false, g_ptr_array_new(), seed},
                                           sizeof(struct remark)));

    struct remark *remark = remarks->pdata[at];

    remark->parts++;
    remark->varies |= !g_str_equal(remark->first, text);
    if (!remark->points->len || remark->points->pdata[remark->points->len - 1] != point)
        g_ptr_array_add(remark->points, (gpointer)point);
}

static char *word_remark(const struct remark *remark, const struct part_label *label)
{
    GString *text = g_string_new(NULL);

    if (remark->parts == label->parts && !remark->varies)
        return g_string_free(g_string_append(text, remark->first), false);
    for (guint i = 0; i < MIN(remark->points->len, MOST_NAMED_POINTS); i++) {
        g_autofree char *settings =
            settings_text(((const struct point *)remark->points->pdata[i])->settings);

        if (i)
            g_string_append_printf(text, "%s%s", i == 1 ? ". Likewise at " : "; ", settings);
        else if (label->seeds > 1)
            g_string_append_printf(text, "at %s, seed %" G_GUINT64_FORMAT " and %s: %s", settings,
                                   remark->first_seed, COUNTED(remark->parts - 1, "other part"),
                                   remark->first);
        else
            g_string_append_printf(text, "at %s: %s", settings, remark->first);
    }
    if (remark->points->len > MOST_NAMED_POINTS)
        g_string_append_printf(text, "; and %s",
                               COUNTED(remark->points->len - MOST_NAMED_POINTS, "more point"));
    return g_string_free(text, false);
}

static void absorb(struct merge *merge, struct study *part, bool begins_point)
{
    struct study *study = merge->study;
    const struct point *own = part->points->pdata[0];
    uint64_t seed = run_at(own->runs, 0)->seed;
    gsize count = 0;

    if (begins_point)
        g_ptr_array_add(study->points, point_create(value_copy(study->arena, own->settings),
                                                    run_results_create(), own->policies));

    struct point *point = study->points->pdata[study->points->len - 1];
    g_autofree struct run_result *runs = g_array_steal(own->runs, &count);

    g_array_append_vals(point->runs, runs, (guint)count);
    for (guint i = 0; i < part->warnings->len; i++)
        note_warning(merge->remarks, part->warnings->pdata[i], point, seed);
    if (!part->focus)
        return;
    study->focus = point;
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
        merge->present = g_new0(bool, (size_t)label.parts);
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
    const struct point *last =
        begins_point ? NULL : merge->study->points->pdata[merge->study->points->len - 1];

    if (!g_str_equal(path, expected) ||
        (last && last->policies != ((const struct point *)part->points->pdata[0])->policies))
        return INPUT_FAIL(error, ((struct location){path, 0}),
                          "has been renamed or changed; delete it, and run the sweep again");
    merge->label.shards = MAX(merge->label.shards, label.shards);
    merge->present[label.number] = true;
    absorb(merge, part, begins_point);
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
    return merge->study->focus || INPUT_FAIL(error, ((struct location){directory, 0}),
                                             "a part has been changed, and none holds the report's "
                                             "data; sweep into a new directory");
}

struct study *sweep_merge(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) paths = parts_in(directory);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(destroy_remark);
    struct merge merge = {.remarks = remarks};
    bool whole = paths->len ||
                 INPUT_FAIL(error, ((struct location){directory, 0}),
                            "%s; expected the --out of \"migsim sweep\"",
                            g_file_test(directory, G_FILE_TEST_IS_DIR) ? "holds no part of a sweep"
                                                                       : "is no directory");

    for (guint i = 0; whole && i < paths->len; i++)
        whole = take_file(&merge, directory, paths->pdata[i], error);
    whole = whole && check_complete(&merge, directory, error);
    for (guint i = 0; whole && i < remarks->len; i++)
        g_ptr_array_add(merge.study->warnings, word_remark(remarks->pdata[i], &merge.label));
    g_free(merge.present);
    if (!whole)
        g_clear_pointer(&merge.study, study_destroy);
    return merge.study;
}
