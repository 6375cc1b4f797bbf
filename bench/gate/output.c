#include "bench/gate/output.h"

#define MOST_ROWS_OF_A_KIND 20
#define JUNIT_HEAD "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"migsim check\""

static const char *const movement_names[] = {[MOVED_WORSE] = "WORSE",
                                             [MOVED_BETTER] = "better",
                                             [MOVED_WITHIN_TOLERANCE] = "within tolerance",
                                             [MOVED_UNJUDGED] = "not judged"};

static const struct checked_line *line_at(const struct gate *gate, guint index)
{
    return &g_array_index(gate->lines, struct checked_line, index);
}

static const struct movement *movement_at(const struct gate *gate, guint index)
{
    return &g_array_index(gate->movements, struct movement, index);
}

static struct phrase phrase_change(const struct movement *movement)
{
    double change = movement->now - movement->before;

    if (movement->figure.metric->unit == UNIT_SHARE)
        return change > -0.1 && change < 0.1 ? phrase_printf("%+.2g points", 100 * change)
                                             : phrase_printf("%+.0f points", 100 * change);
    if (movement->figure.metric->unit == UNIT_SECONDS && movement->before > 0)
        return phrase_printf("%+.1f%%", 100 * change / movement->before);
    return phrase_printf(
        "%s%s", change > 0 ? "+" : "",
        phrase_amount(movement->figure.metric->unit == UNIT_SECONDS ? UNIT_SECONDS : UNIT_COUNT,
                      change)
            .text);
}

static void add_movement(struct text_table *table, const struct movement *movement)
{
    enum unit unit = movement->figure.metric->unit;

    text_table_row(
        table, KEYS(movement_names[movement->kind], SHOWN(movement->policy),
                    figure_path(movement->figure).text, phrase_amount(unit, movement->before).text,
                    phrase_amount(unit, movement->now).text, phrase_change(movement).text,
                    phrase_tolerance(unit, movement->tolerance).text));
}

/* The figures of all pods go before those of a resource, team or size. */
static void write_movements(struct page *page, const struct gate *gate)
{
    struct text_table *table = text_table_create(3);

    text_table_row(table,
                   KEYS("moved", "policy", "figure", "baseline", "now", "change", "tolerance"));
    for (enum movement_kind kind = 0; kind < G_N_ELEMENTS(movement_names); kind++) {
        guint count = 0;

        for (int has_key = 0; has_key < 2; has_key++) {
            for (guint i = 0; i < gate->movements->len; i++) {
                const struct movement *movement = movement_at(gate, i);

                if (movement->kind == kind && (movement->figure.key != NULL) == has_key &&
                    ++count <= MOST_ROWS_OF_A_KIND)
                    add_movement(table, movement);
            }
        }
        if (count > MOST_ROWS_OF_A_KIND)
            text_table_row(table, KEYS(movement_names[kind], "",
                                       FORMATTED("and %u more, which --json lists",
                                                 count - MOST_ROWS_OF_A_KIND)));
    }
    page_table(page, table);
}

static void write_gate(struct page *page, const struct gate *gate)
{
    page_heading(page, FORMATTED("%s %s", gate_passes(gate) ? "PASS" : "FAIL", SHOWN(gate->path)));
    if (gate->lines->len) {
        struct text_table *table = text_table_create(4);

        text_table_row(table, KEYS("expect", "policy", "line", "found"));
        for (guint i = 0; i < gate->lines->len; i++)
            text_table_row(table, KEYS(line_at(gate, i)->evaluation.met ? "met" : "MISSED",
                                       SHOWN(line_at(gate, i)->policy),
                                       line_at(gate, i)->expectation->text,
                                       line_at(gate, i)->evaluation.found.text));
        page_table(page, table);
    }
    if (gate->unserved->len)
        page_paragraph(page, "Not every pod is served:");
    page_list(page, gate->unserved);
    if (gate->movements->len)
        write_movements(page, gate);
    else if (gate->was_compared)
        page_paragraph(page, "Nothing has moved since the baseline.");
    if (page->format != PAGE_TEXT)
        page_list(page, gate->study->warnings);
}

char *gates_page(const GPtrArray *gates, enum page_format format)
{
    struct page *page = page_create(format, NULL);
    guint lines = 0;
    guint missed = 0;
    guint regressions = 0;
    bool has_baseline = false;
    bool has_unserved = false;

    for (guint i = 0; i < gates->len; i++) {
        const struct gate *gate = gates->pdata[i];

        lines += gate->lines->len;
        missed += gate->missed_lines;
        has_unserved |= gate->unserved->len > 0;
        regressions += gate->regressions;
        has_baseline |= gate->was_compared && !gate->updates_baseline;
    }

    struct phrase verdict = phrase_printf(
        "%s: %u of %s met%s%s", gates_pass(gates) ? "Passed" : "Failed", lines - missed,
        COUNTED(lines, "expectation"),
        has_baseline ? FORMATTED("; %s worse than the baseline", COUNTED(regressions, "figure"))
                     : "",
        has_unserved ? "; not every pod is served" : "");

    /* A page is read from its top, and a terminal from its bottom. */
    if (format != PAGE_TEXT)
        page_lead(page, verdict.text);
    for (guint i = 0; i < gates->len; i++)
        write_gate(page, gates->pdata[i]);
    if (format == PAGE_TEXT)
        page_lead(page, verdict.text);
    return page_finish(page);
}

struct suite {
    GString *cases;
    guint count;
    guint failures;
};

/* `failure` is empty for a pass. */
static void add_case(struct suite *suite, const struct gate *gate, const char *name,
                     const char *failure)
{
    suite->count++;
    suite->failures += *failure != '\0';
    g_string_append(suite->cases, "    <testcase classname=\"");
    append_markup_text(suite->cases, gate->path);
    g_string_append(suite->cases, "\" name=\"");
    append_markup_text(suite->cases, name);
    if (*failure) {
        g_string_append(suite->cases, "\">\n      <failure message=\"");
        append_markup_text(suite->cases, failure);
        g_string_append(suite->cases, "\"/>\n    </testcase>\n");
    } else {
        g_string_append(suite->cases, "\"/>\n");
    }
}

static void add_baseline_case(struct suite *suite, const struct gate *gate, const char *policy)
{
    g_autoptr(GString) failure = g_string_new(NULL);

    for (guint i = 0; i < gate->movements->len; i++) {
        const struct movement *movement = movement_at(gate, i);
        enum unit unit = movement->figure.metric->unit;

        if (movement->policy == policy && movement->kind == MOVED_WORSE)
            g_string_append_printf(failure, "%s%s went from %s to %s", failure->len ? "; " : "",
                                   figure_path(movement->figure).text,
                                   phrase_amount(unit, movement->before).text,
                                   phrase_amount(unit, movement->now).text);
    }
    add_case(suite, gate, FORMATTED("%s: no worse than the baseline", SHOWN(policy)), failure->str);
}

static void add_suite(struct suite *all, const struct gate *gate)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    const struct run_set *set = gate->study->sets->pdata[0];
    struct suite suite = {.cases = cases};

    for (guint i = 0; i < gate->lines->len; i++) {
        const struct checked_line *line = line_at(gate, i);

        add_case(&suite, gate, FORMATTED("%s: %s", SHOWN(line->policy), line->expectation->text),
                 line->evaluation.met ? ""
                                      : FORMATTED("expected %s; found %s", line->expectation->text,
                                                  line->evaluation.found.text));
    }
    for (guint i = 0; i < gate->unserved->len; i++)
        add_case(&suite, gate, FORMATTED("every pod is served (%u)", i + 1),
                 gate->unserved->pdata[i]);
    for (guint policy = 0; gate->was_compared && !gate->updates_baseline && policy < set->policies;
         policy++)
        add_baseline_case(&suite, gate, run_set_policy(set, policy));
    for (guint i = 0; i < gate->study->warnings->len; i++) {
        g_string_append(cases, i ? "\n" : "    <system-err>");
        append_markup_text(cases, gate->study->warnings->pdata[i]);
        g_string_append(cases, i + 1 < gate->study->warnings->len ? "" : "</system-err>\n");
    }
    g_string_append(all->cases, "  <testsuite name=\"");
    append_markup_text(all->cases, gate->study->name);
    g_string_append_printf(all->cases,
                           "\" tests=\"%u\" failures=\"%u\" errors=\"0\">\n%s  </testsuite>\n",
                           suite.count, suite.failures, cases->str);
    all->count += suite.count;
    all->failures += suite.failures;
}

char *gates_junit(const GPtrArray *gates)
{
    g_autoptr(GString) suites = g_string_new(NULL);
    struct suite all = {.cases = suites};

    for (guint i = 0; i < gates->len; i++)
        add_suite(&all, gates->pdata[i]);
    return g_strdup_printf(JUNIT_HEAD " tests=\"%u\" failures=\"%u\">\n%s</testsuites>\n",
                           all.count, all.failures, suites->str);
}

char *unfinished_junit(const char *why)
{
    GString *xml = g_string_new(
        JUNIT_HEAD " tests=\"1\" failures=\"0\" errors=\"1\">\n"
                   "  <testsuite name=\"migsim check\" tests=\"1\" failures=\"0\" errors=\"1\">\n"
                   "    <testcase classname=\"migsim\" name=\"the check finishes\">\n"
                   "      <error message=\"");

    append_markup_text(xml, why);
    g_string_append(xml, "\"/>\n    </testcase>\n  </testsuite>\n</testsuites>\n");
    return g_string_free(xml, false);
}

char *unfinished_markdown(const char *why)
{
    struct page *page = page_create(PAGE_MARKDOWN, NULL);

    page_lead(page, "Failed: the check did not finish");
    page_paragraph(page, "%s", why);
    return page_finish(page);
}

bool is_check_report(const char *text)
{
    return g_regex_match_simple("^(<\\?xml[^>]*>\\s*)?<testsuite|^\\*\\*(Passed|Failed): ", text,
                                G_REGEX_RAW, 0);
}

static void json_gate(yajl_gen json, const struct gate *gate)
{
    json_open_map(json, NULL);
    json_text(json, "scenario", gate->path);
    json_boolean(json, "passed", gate_passes(gate));
    json_texts(json, "unserved", gate->unserved);
    json_texts(json, "warnings", gate->study->warnings);
    json_open_list(json, "expectations");
    for (guint i = 0; i < gate->lines->len; i++) {
        json_open_map(json, NULL);
        json_text(json, "policy", line_at(gate, i)->policy);
        json_text(json, "line", line_at(gate, i)->expectation->text);
        json_boolean(json, "met", line_at(gate, i)->evaluation.met);
        json_real(json, "value", line_at(gate, i)->evaluation.value);
        json_text(json, "found", line_at(gate, i)->evaluation.found.text);
        json_close_map(json);
    }
    json_close_list(json);
    json_open_list(json, "moved");
    for (guint i = 0; i < gate->movements->len; i++) {
        g_autofree char *verdict = g_ascii_strdown(movement_names[movement_at(gate, i)->kind], -1);

        json_open_map(json, NULL);
        json_text(json, "policy", movement_at(gate, i)->policy);
        json_text(json, "figure", figure_path(movement_at(gate, i)->figure).text);
        json_real(json, "baseline", movement_at(gate, i)->before);
        json_real(json, "now", movement_at(gate, i)->now);
        json_text(json, "verdict", verdict);
        json_close_map(json);
    }
    json_close_list(json);
    json_close_map(json);
}

char *gates_json(const GPtrArray *gates)
{
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", RESULT_VERSION);
    json_boolean(json, "passed", gates_pass(gates));
    json_open_list(json, "checks");
    for (guint i = 0; i < gates->len; i++)
        json_gate(json, gates->pdata[i]);
    json_close_list(json);
    json_close_map(json);
    return json_finish(json);
}
