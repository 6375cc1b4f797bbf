#include "bench/sweep/part.h"

#include <glib/gstdio.h>
#include <string.h>

#include "bench/study/export.h"
#include "bench/sweep/grid.h"
#include "sim/results/result_json.h"

#define PREFIX "part-"
#define NAME "^" PREFIX "\\d{6}\\.json"

char *part_path(const char *directory, int64_t number)
{
    return g_build_filename(directory, FORMATTED(PREFIX "%06" G_GINT64_FORMAT ".json", number),
                            NULL);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_files(const char *directory, const char *pattern)
{
    g_autoptr(GRegex) form = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        if (g_regex_match(form, name, 0, NULL))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, by_path);
    return paths;
}

GPtrArray *parts_in(const char *directory)
{
    return list_files(directory, NAME "$");
}

void parts_remove_unfinished(const char *directory, int64_t shard, int64_t shards)
{
    g_autoptr(GPtrArray) paths =
        list_files(directory, NAME "\\.[0-9A-Z]{6}$"); /* As GLib names them. */

    for (guint i = 0; i < paths->len; i++)
        if (g_ascii_strtoll(strrchr(paths->pdata[i], '-') + 1, NULL, 10) % shards == shard)
            g_unlink(paths->pdata[i]);
}

static void write_detail(yajl_gen json, const struct study *study)
{
    json_open_map(json, "report");
    json_text(json, "command", study->command);
    json_boolean(json, "synthetic", study->is_synthetic);
    json_texts(json, "assumptions", study->assumptions);
    json_texts(json, "inputs", study->inputs);
    json_open_list(json, "portraits");
    for (guint i = 0; i < study->timelines->len; i++)
        json_timeline(json, &g_array_index(study->timelines, struct timeline, i));
    json_close_list(json);
    json_close_map(json);
}

struct writing {
    const struct part_label *label;
    const struct study *study;
};

static void write_label(yajl_gen json, const void *data)
{
    const struct writing *writing = data;

    json_open_map(json, "part");
    json_text(json, "sweep", writing->label->sweep);
    json_count(json, "number", (uint64_t)writing->label->number);
    json_count(json, "parts", (uint64_t)writing->label->parts);
    json_count(json, "seeds", (uint64_t)writing->label->seeds);
    json_count(json, "shards", (uint64_t)writing->label->shards);
    json_close_map(json);
    if (writing->study->detailed)
        write_detail(json, writing->study);
}

bool part_write(const char *directory, const struct part_label *label, const struct study *study,
                GError **error)
{
    g_autofree char *path = part_path(directory, label->number);
    g_autofree char *text = study_json(study, write_label, &(struct writing){label, study});

    /* Not synced: a part that a power cut damages is noticed, and run again. */
    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666,
        error);
}

struct reading {
    struct part_label *label;
    struct study *study;
};

static bool read_label(const struct value *stored, struct part_label *label, struct arena *arena,
                       GError **error)
{
    *label = (struct part_label){arena_text(arena, value_text(stored, "sweep", "")), 0, 1, 1, 1};
    return value_get_integer(stored, "parts", 1, MOST_PARTS, &label->parts, error) &&
           value_get_integer(stored, "number", 0, label->parts - 1, &label->number, error) &&
           value_get_integer(stored, "seeds", 1, label->parts, &label->seeds, error) &&
           value_get_integer(stored, "shards", 1, MOST_PARTS, &label->shards, error);
}

static void read_texts(const struct value *list, GPtrArray *texts)
{
    FOR_EACH_CHILD(text, list)
        g_ptr_array_add(texts, g_strdup(text->text));
}

static bool read_detail(const struct value *stored, struct study *study, GError **error)
{
    study->detailed = study->sets->pdata[0];
    study->command = arena_text(study->arena, value_text(stored, "command", ""));
    read_texts(value_get(stored, "assumptions"), study->assumptions);
    read_texts(value_get(stored, "inputs"), study->inputs);
    FOR_EACH_CHILD(timeline, value_get(stored, "portraits")) {
        g_array_set_size(study->timelines, study->timelines->len + 1);
        if (!timeline_read(
                timeline,
                &g_array_index(study->timelines, struct timeline, study->timelines->len - 1),
                error))
            return false;
    }
    return value_get_boolean(stored, "synthetic", &study->is_synthetic, error) &&
           (!study->timelines->len || study->timelines->len == study->detailed->policies ||
            INPUT_FAIL(error, stored->at, "expected a portrait for each policy"));
}

static bool take_part(void *data, const struct value *stored, GError **error)
{
    struct reading *reading = data;
    struct study *study = reading->study = study_create(value_text(stored, "name", ""));
    const struct value *runs = value_get(stored, "runs");
    const struct value *settings = NULL;
    const struct value *label = NULL;

    if (!value_require(stored, "part", &label, error) ||
        !read_label(label, reading->label, study->arena, error) ||
        !value_require(runs->first ? runs->first : runs, "point", &settings, error))
        return false;

    struct run_set *set = run_set_create(value_copy(study->arena, settings), run_results_create(),
                                         (guint)runs->count);

    g_ptr_array_add(study->sets, set);
    read_texts(value_get(stored, "warnings"), study->warnings);
    return result_read_runs(stored, set->runs, error) &&
           (!value_get(stored, "report") || read_detail(value_get(stored, "report"), study, error));
}

struct study *part_read(const char *path, struct part_label *label, GError **error)
{
    struct reading reading = {label, NULL};

    if (!result_file_read(path, take_part, &reading, error))
        g_clear_pointer(&reading.study, study_destroy);
    return reading.study;
}
