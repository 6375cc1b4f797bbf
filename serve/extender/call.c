#include "serve/extender/call.h"

#include "serve/model/excerpt.h"
#include "traces/input/objects.h"
#include "traces/kube/objects/store.h"

#define BEST_SCORE 10

const char *const verb_names[VERBS] = {"filter", "prioritize", "preempt"};

/* Go takes keys in any case. */
static const struct value *field(const struct value *map, const char *key)
{
    FOR_EACH_CHILD(child, map && map->kind == VALUE_MAP ? map : NULL)
        if (g_ascii_strcasecmp(child->name, key) == 0 && child->kind != VALUE_NULL)
            return child;
    return NULL;
}

static bool read_offer(const struct value *root, struct arena *arena, struct call *call,
                       GError **error)
{
    bool preempts = call->verb == VERB_PREEMPT;
    const struct value *brief = field(root, preempts ? "NodeNameToMetaVictims" : "NodeNames");
    const struct value *whole = field(root, preempts ? "NodeNameToVictims" : "Nodes");
    const struct value *offer = brief ? brief : preempts ? whole : field(whole, "items");

    if (!brief && !whole)
        return INPUT_FAIL(error, root->at, "it has no nodes; expected %s",
                          preempts ? "NodeNameToMetaVictims or NodeNameToVictims"
                                   : "NodeNames or Nodes");
    if (!value_expect(whole, VALUE_MAP, error) ||
        !value_expect(offer, preempts ? VALUE_MAP : VALUE_LIST, error))
        return false;
    call->names = ARENA_NEW(arena, const char *, value_count(offer) + 1);
    if (preempts || !brief)
        call->details = ARENA_NEW(arena, const struct value *, value_count(offer) + 1);
    FOR_EACH_CHILD(node, offer) {
        const char *name = preempts ? node->name : brief ? node->text : kube_name(node);

        if (!*name || node->is_literal)
            return INPUT_FAIL(error, node->at, "node %zu has no name", call->count + 1);
        if (call->details)
            call->details[call->count] = node;
        call->names[call->count++] = name;
    }
    return true;
}

bool call_read(enum verb verb, const char *body, size_t size, struct arena *arena,
               struct call *call, GError **error)
{
    const struct value *root = json_from_text(body, size, "the request", arena, error);

    *call = (struct call){verb, .pod = field(root, "Pod")};
    if (!root)
        return false;
    if (!call->pod || call->pod->kind != VALUE_MAP)
        return INPUT_FAIL(error, root->at, "it has no Pod; expected a call of kube-scheduler");
    return read_offer(root, arena, call, error);
}

static void separate(GString *out)
{
    if (out->str[out->len - 1] != '[' && out->str[out->len - 1] != '{')
        g_string_append_c(out, ',');
}

static void write_key(GString *out, const char *key)
{
    separate(out);
    json_append_text(out, key);
    g_string_append_c(out, ':');
}

static void write_filter(const struct call *call, const struct answer *answer, GString *out)
{
    g_string_append(out,
                    call->details ? "{\"Nodes\":{\"metadata\":{},\"items\":[" : "{\"NodeNames\":[");
    for (size_t i = 0; i < call->count; i++) {
        if (!answer->kept[i])
            continue;
        separate(out);
        if (call->details)
            json_append(out, call->details[i]);
        else
            json_append_text(out, call->names[i]);
    }
    g_string_append(out, call->details ? "]}" : "]");
    if (answer->refusal) {
        write_key(out, answer->is_final ? "FailedAndUnresolvableNodes" : "FailedNodes");
        g_string_append_c(out, '{');
        for (size_t i = 0; i < call->count; i++) {
            if (answer->kept[i])
                continue;
            write_key(out, call->names[i]);
            json_append_text(out, answer->refusal);
        }
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
}

static void write_scores(const struct call *call, const struct answer *answer, GString *out)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < call->count; i++) {
        separate(out);
        json_append_text(g_string_append(out, "{\"Host\":"), call->names[i]);
        g_string_append(out, answer->kept[i] ? ",\"Score\":" G_STRINGIFY(BEST_SCORE) "}"
                                             : ",\"Score\":0}");
    }
    g_string_append_c(out, ']');
}

/* The answer names victims by UID, however the call named them. */
static void write_victims(const struct call *call, const struct answer *answer, GString *out)
{
    g_string_append(out, "{\"NodeNameToMetaVictims\":{");
    for (size_t i = 0; i < call->count; i++) {
        const struct value *violations = field(call->details[i], "NumPDBViolations");

        if (!answer->kept[i])
            continue;
        write_key(out, call->names[i]);
        g_string_append(out, "{\"Pods\":[");
        FOR_EACH_CHILD(pod, field(call->details[i], "Pods")) {
            const struct value *uid = field(value_get_or(pod, "metadata", pod), "UID");

            separate(out);
            json_append_text(g_string_append(out, "{\"UID\":"), uid ? uid->text : "");
            g_string_append_c(out, '}');
        }
        g_string_append_printf(out, "],\"NumPDBViolations\":%" G_GINT64_FORMAT "}",
                               violations ? g_ascii_strtoll(violations->text, NULL, 10) : 0);
    }
    g_string_append(out, "}}");
}

void answer_write(const struct call *call, const struct answer *answer, GString *out)
{
    (call->verb == VERB_FILTER       ? write_filter
     : call->verb == VERB_PRIORITIZE ? write_scores
                                     : write_victims)(call, answer, out);
}
