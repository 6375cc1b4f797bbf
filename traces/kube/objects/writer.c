#include "traces/kube/objects/writer.h"

#include <string.h>
#include <yaml.h>

/* All that is under one of these keys is text, however much it looks like a number. */
#define TEXT_KEYS                                                                                  \
    "metadata", "name", "namespace", "description", "cohort", "cohortName", "parentName",          \
        "clusterQueue", "topologyName", "admissionChecks", "onFlavors", "nodeLabels",              \
        "nodeTaints", "tolerations", "matchLabels", "values", "data"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY | G_REGEX_CASELESS, 0);
}

/* YAML 1.1, which Kubernetes reads, takes some words for booleans. */
static bool is_plain_word(const char *text)
{
    return matches("^(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][-a-z0-9._/]*$", text);
}

/* A quantity with a fraction must be text. */
static bool is_number_or_flag(const struct value *value)
{
    return matches("^(true|false|0|-?[1-9][0-9]{0,17})$", value->text) ||
           (g_str_equal(value->name, "qps") && matches("^[0-9]+\\.[0-9]+$", value->text));
}

static void emit(yaml_emitter_t *emitter, int is_made, yaml_event_t *event)
{
    if (!is_made || !yaml_emitter_emit(emitter, event))
        g_error("cannot write YAML: %s", emitter->problem ? emitter->problem : "out of memory");
}

static void emit_scalar(yaml_emitter_t *emitter, const char *raw, bool is_plain)
{
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    yaml_event_t event;

    emit(emitter,
         yaml_scalar_event_initialize(
             &event, NULL, NULL, (yaml_char_t *)text, (int)strlen(text), true, true,
             is_plain || is_plain_word(text) ? YAML_PLAIN_SCALAR_STYLE
             : g_str_has_suffix(text, "\n")  ? YAML_LITERAL_SCALAR_STYLE
                                             : YAML_DOUBLE_QUOTED_SCALAR_STYLE),
         &event);
}

static void emit_value(yaml_emitter_t *emitter, const struct value *value, bool is_text)
{
    bool is_map = value->kind == VALUE_MAP;
    yaml_event_t event;

    if (value->kind == VALUE_NULL || value->kind == VALUE_TEXT) {
        emit_scalar(emitter, value->text, !is_text && is_number_or_flag(value));
        return;
    }
    emit(emitter,
         is_map
             ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_ANY_MAPPING_STYLE)
             : yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                                    YAML_ANY_SEQUENCE_STYLE),
         &event);
    FOR_EACH_CHILD(child, value) {
        if (child->kind == VALUE_NULL)
            continue;
        if (is_map)
            emit_scalar(emitter, child->name, false);
        emit_value(emitter, child,
                   is_map ? (is_text || g_strv_contains(KEYS(TEXT_KEYS), child->name)) &&
                                !g_str_equal(child->name, "tolerationSeconds")
                          : is_text);
    }
    emit(emitter,
         is_map ? yaml_mapping_end_event_initialize(&event)
                : yaml_sequence_end_event_initialize(&event),
         &event);
}

static int append(void *out, unsigned char *bytes, size_t size)
{
    g_string_append_len(out, (const char *)bytes, (gssize)size);
    return true;
}

void kube_object_write(const struct value *object, GString *out)
{
    yaml_emitter_t emitter;
    yaml_event_t event;

    if (!yaml_emitter_initialize(&emitter))
        g_error("cannot write YAML: out of memory");
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_width(&emitter, -1);
    emit(&emitter, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(&emitter, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, false), &event);
    emit_value(&emitter, object, false);
    emit(&emitter, yaml_document_end_event_initialize(&event, true), &event);
    emit(&emitter, yaml_stream_end_event_initialize(&event), &event);
    yaml_emitter_delete(&emitter);
}
