#include "cli/story_text.h"

#include <stdio.h>

#include "sim/gpu_drawing.h"

#define TIME_WIDTH 12
#define FIRST_SHOWN 12
#define LAST_SHOWN 8

static const struct chapter *chapter_at(const struct story *story, guint index)
{
    return &g_array_index(story->chapters, struct chapter, index);
}

/* Returns the sum. */
static int64_t add_up_pending(const struct story *story, int64_t by_cause_ms[CAUSES])
{
    int64_t total_ms = 0;

    for (guint i = 0; i < story->chapters->len; i++) {
        const struct chapter *chapter = chapter_at(story, i);

        if (chapter->is_pending) {
            by_cause_ms[chapter->cause] += chapter->to_ms - chapter->from_ms;
            total_ms += chapter->to_ms - chapter->from_ms;
        }
    }
    return total_ms;
}

static struct phrase exact_seconds(int64_t ms)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_seconds(text, ms);
    return phrase_printf("%s s", text->str);
}

static struct phrase length_of(int64_t ms)
{
    struct phrase rounded = phrase_time((double)ms / 1000);

    return g_str_has_suffix(rounded.text, "s")
               ? exact_seconds(ms)
               : phrase_printf("%s (%s)", exact_seconds(ms).text, rounded.text);
}

static void print_indented(const char *lines)
{
    g_auto(GStrv) split = g_strsplit(lines ? lines : "", "\n", -1);

    for (char **line = split; *line && **line; line++)
        printf("%*s    %s\n", TIME_WIDTH, "", g_strchomp(*line));
}

static void print_chapter(const struct chapter *chapter)
{
    printf("%*s  %s", TIME_WIDTH, exact_seconds(chapter->from_ms).text, chapter->what);
    if (chapter->cause != NO_CAUSE)
        printf(" %s for %s: %s", length_of(chapter->to_ms - chapter->from_ms).text,
               cause_names[chapter->cause], cause_meanings[chapter->cause]);
    else if (chapter->detail)
        printf(": %s", chapter->detail);
    putchar('\n');
    print_indented(chapter->refusals);
    print_indented(chapter->drawing);
}

static void print_chapters(const struct story *story, bool all)
{
    guint skipped = 0;

    for (guint i = 0; i < story->chapters->len; i++) {
        const struct chapter *chapter = chapter_at(story, i);

        if (!all && i >= FIRST_SHOWN && i + LAST_SHOWN < story->chapters->len &&
            chapter->cause != NO_CAUSE && !chapter->refusals) {
            skipped++;
            continue;
        }
        if (skipped)
            printf("%*s  %s; --all lists every one\n", TIME_WIDTH, "...",
                   COUNTED(skipped, "more wait"));
        skipped = 0;
        print_chapter(chapter);
    }
}

void story_print(const struct story *story, bool all)
{
    int64_t by_cause_ms[CAUSES] = {0};
    int64_t total_ms = add_up_pending(story, by_cause_ms);
    const char *separator = ": ";

    printf("It asked for %s.\n\n", story->asks_for);
    print_chapters(story, all);
    putchar('\n');
    if (story->state != POD_NEVER_FIT && story->state != POD_REJECTED) {
        printf("Pending for %s", length_of(total_ms).text);
        for (enum cause cause = 0; cause < CAUSES; cause++) {
            if (by_cause_ms[cause]) {
                printf("%s%s %s", separator, cause_names[cause],
                       exact_seconds(by_cause_ms[cause]).text);
                separator = ", ";
            }
        }
        puts(".");
    }
    if (story->devices)
        printf("It saw %s of the %u that it asked for%s.\n",
               COUNTED(story->distinct_devices, "distinct device"), story->devices,
               story->distinct_devices < story->devices
                   ? ": the others are further replicas of those"
                   : "");
    printf("State at the end: %s%s%s\n", pod_state_names[story->state], story->reason ? ": " : "",
           story->reason ? story->reason : "");
}

void story_print_key(const GPtrArray *stories)
{
    for (guint i = 0; i < stories->len; i++) {
        const struct story *story = stories->pdata[i];

        for (guint at = 0; at < story->chapters->len; at++) {
            if (chapter_at(story, at)->drawing) {
                puts("\n" GPU_DRAWING_KEY);
                return;
            }
        }
    }
}

static void write_chapter(yajl_gen json, const struct chapter *chapter)
{
    json_open_map(json, NULL);
    json_real(json, "at", (double)chapter->from_ms / 1000);
    json_text(json, "what", chapter->what);
    if (chapter->cause != NO_CAUSE) {
        json_real(json, "seconds", (double)(chapter->to_ms - chapter->from_ms) / 1000);
        json_text(json, "cause", cause_names[chapter->cause]);
    }
    json_text(json, "detail", chapter->refusals ? chapter->refusals : chapter->detail);
    json_text(json, "drawing", chapter->drawing);
    json_close_map(json);
}

void story_write_json(yajl_gen json, const struct story *story, const char *policy)
{
    int64_t by_cause_ms[CAUSES] = {0};

    json_open_map(json, NULL);
    json_text(json, "policy", policy);
    json_text(json, "asked_for", story->asks_for);
    json_text(json, "state", pod_state_names[story->state]);
    json_text(json, "reason", story->reason);
    json_count(json, "devices", story->devices);
    json_count(json, "distinct_devices", story->distinct_devices);
    json_real(json, "pending_seconds", (double)add_up_pending(story, by_cause_ms) / 1000);
    json_open_map(json, "pending_by_cause");
    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (by_cause_ms[cause])
            json_real(json, cause_names[cause], (double)by_cause_ms[cause] / 1000);
    json_close_map(json);
    json_open_list(json, "timeline");
    for (guint i = 0; i < story->chapters->len; i++)
        write_chapter(json, chapter_at(story, i));
    json_close_list(json);
    json_close_map(json);
}
