#include "cli/terminal/story_text.h"

#include <stdio.h>

#include "sim/explain/gpu_drawing.h"

#define TIME_WIDTH 12
#define FIRST_SHOWN 12
#define LAST_SHOWN 8

static const struct story_entry *entry_at(const struct story *story, guint index)
{
    return &g_array_index(story->entries, struct story_entry, index);
}

/* Returns the sum. */
static int64_t add_up_pending(const struct story *story, int64_t by_cause_ms[CAUSES])
{
    int64_t total_ms = 0;

    for (guint i = 0; i < story->entries->len; i++) {
        const struct story_entry *entry = entry_at(story, i);

        if (entry->is_pending) {
            by_cause_ms[entry->cause] += entry->to_ms - entry->from_ms;
            total_ms += entry->to_ms - entry->from_ms;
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

static void print_entry(const struct story_entry *entry)
{
    printf("%*s  %s", TIME_WIDTH, exact_seconds(entry->from_ms).text, entry->what);
    if (entry->cause != NO_CAUSE)
        printf(" %s for %s: %s", length_of(entry->to_ms - entry->from_ms).text,
               cause_names[entry->cause], cause_meanings[entry->cause]);
    else if (entry->detail)
        printf(": %s", entry->detail);
    putchar('\n');
    print_indented(entry->refusals);
    print_indented(entry->drawing);
}

static void print_entries(const struct story *story, bool all)
{
    guint skipped = 0;

    for (guint i = 0; i < story->entries->len; i++) {
        const struct story_entry *entry = entry_at(story, i);

        if (!all && i >= FIRST_SHOWN && i + LAST_SHOWN < story->entries->len &&
            entry->cause != NO_CAUSE && !entry->refusals) {
            skipped++;
            continue;
        }
        if (skipped)
            printf("%*s  %s; --all lists every one\n", TIME_WIDTH, "...",
                   COUNTED(skipped, "more wait"));
        skipped = 0;
        print_entry(entry);
    }
}

void story_print(const struct story *story, bool all)
{
    int64_t by_cause_ms[CAUSES] = {0};
    int64_t total_ms = add_up_pending(story, by_cause_ms);
    const char *separator = ": ";

    printf("It asked for %s.\n\n", story->asks_for);
    print_entries(story, all);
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

        for (guint at = 0; at < story->entries->len; at++) {
            if (entry_at(story, at)->drawing) {
                puts("\n" GPU_DRAWING_KEY);
                return;
            }
        }
    }
}

static void write_entry(yajl_gen json, const struct story_entry *entry)
{
    json_open_map(json, NULL);
    json_real(json, "at", (double)entry->from_ms / 1000);
    json_text(json, "what", entry->what);
    if (entry->cause != NO_CAUSE) {
        json_real(json, "seconds", (double)(entry->to_ms - entry->from_ms) / 1000);
        json_text(json, "cause", cause_names[entry->cause]);
    }
    json_text(json, "detail", entry->refusals ? entry->refusals : entry->detail);
    json_text(json, "drawing", entry->drawing);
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
    for (guint i = 0; i < story->entries->len; i++)
        write_entry(json, entry_at(story, i));
    json_close_list(json);
    json_close_map(json);
}
