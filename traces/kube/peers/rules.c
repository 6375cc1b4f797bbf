#include "traces/kube/peers/rules.h"

#include <string.h>

#include "traces/requests/labels.h"

#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"
#define LONGEST_LABEL 63

struct reader {
    struct arena *arena;
    bool is_stored;
    const struct value *labels;
    struct mig_peer_spec spec;
    const char *fault; /* The first. */
    struct location fault_at;
};

static void require(struct reader *reader, bool holds, const struct value *part, const char *fault)
{
    if (!holds && !reader->fault) {
        reader->fault = fault;
        reader->fault_at = part->at;
    }
}

/* For what leaves the meaning clear, and what an older API server may have let through. */
static void require_if_new(struct reader *reader, bool holds, const struct value *part,
                           const char *fault)
{
    require(reader, holds || reader->is_stored, part, fault);
}

/* Letters, digits and `marks`, with a letter or digit at each end. */
static bool is_word(const char *text, size_t length, const char *marks)
{
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isalnum(text[i]) && (!i || i + 1 == length || !strchr(marks, text[i])))
            return false;
    return length > 0;
}

static bool is_label_value(const char *text)
{
    return !*text || (strlen(text) <= LONGEST_LABEL && is_word(text, strlen(text), "-_."));
}

static bool is_label_key(const char *key)
{
    const char *slash = strchr(key, '/');
    const char *name = slash ? slash + 1 : key;

    return *name && is_label_value(name) && (!slash || is_word(key, (size_t)(slash - key), "-."));
}

static bool read_texts(struct arena *arena, const struct value *list, const char *const **out,
                       size_t *count, GError **error)
{
    const char **texts = ARENA_NEW(arena, const char *, value_count(list));

    *out = texts;
    *count = 0;
    if (!value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, list) {
        if (!value_expect(entry, VALUE_TEXT, error))
            return false;
        texts[(*count)++] = entry->text;
    }
    return true;
}

static bool read_selector(struct reader *reader, const struct value *stated,
                          struct mig_label_selector **out, GError **error)
{
    struct mig_term term;

    *out = NULL;
    if (!stated)
        return true;
    if (!label_selector_parse(reader->arena, stated, &term, error))
        return false;
    for (size_t i = 0; i < term.expression_count; i++) {
        const struct mig_expression *expression = &term.expressions[i];
        bool is_well_formed = is_label_key(expression->key);

        for (size_t j = 0; j < expression->value_count; j++)
            is_well_formed &= is_label_value(expression->values[j]);
        require(reader, label_expression_is_valid(expression), stated, LABEL_OPERATORS);
        require_if_new(reader, is_well_formed, stated,
                       "a selector's keys and values must be valid labels: up to 63 letters, "
                       "digits, '-', '_' and '.'");
    }
    *out = ARENA_MAKE(reader->arena, struct mig_label_selector, term.expressions,
                      term.expression_count);
    return true;
}

/* The last expression on the key, or NULL. */
static const struct mig_expression *find_key(const struct mig_label_selector *selector,
                                             const char *key)
{
    for (size_t i = selector->expression_count; i-- > 0;)
        if (strcmp(selector->expressions[i].key, key) == 0)
            return &selector->expressions[i];
    return NULL;
}

static void add_own_key(struct reader *reader, const struct value *rule,
                        struct mig_expression added, struct mig_label_selector *selector)
{
    const struct mig_expression *other = find_key(selector, added.key);

    /* The API server has added it, with the value that the label had then. */
    if (reader->is_stored && other && other->test == added.test && other->value_count == 1)
        return;
    require_if_new(reader, is_label_key(added.key), rule,
                   "matchLabelKeys and mismatchLabelKeys take the keys of labels");
    if (other && takes_own_value(other))
        require_if_new(reader, other->test == added.test, rule,
                       "a key may not be in both matchLabelKeys and mismatchLabelKeys");
    if (other && added.test == MIG_IN)
        require_if_new(reader, !value_get(reader->labels, added.key), rule,
                       "a key may not be in both matchLabelKeys and labelSelector");
    selector->expressions = arena_append(reader->arena, selector->expressions,
                                         selector->expression_count++, &added, sizeof added);
}

static bool read_pod_selector(struct reader *reader, const struct value *rule,
                              const struct mig_label_selector **out, GError **error)
{
    struct mig_label_selector *selector = NULL;

    if (!read_selector(reader, value_get(rule, "labelSelector"), &selector, error))
        return false;
    *out = selector;
    for (unsigned test = MIG_IN; test <= MIG_NOT_IN; test++) {
        const char *const *keys = NULL;
        size_t count = 0;

        if (!read_texts(reader->arena,
                        value_get(rule, test == MIG_IN ? "matchLabelKeys" : "mismatchLabelKeys"),
                        &keys, &count, error))
            return false;
        require_if_new(reader, selector || !count, rule,
                       "matchLabelKeys and mismatchLabelKeys need a labelSelector");
        for (size_t i = 0; selector && i < count; i++)
            add_own_key(reader, rule, (struct mig_expression){.key = keys[i], .test = test},
                        selector);
    }
    return true;
}

static bool read_topology_key(struct reader *reader, const struct value *rule, const char **key,
                              GError **error)
{
    *key = "";
    if (!value_get_text(rule, "topologyKey", key, error))
        return false;
    require(reader, **key, rule, "topologyKey: can not be empty");
    return true;
}

/* It is 0 if it is absent. */
static bool read_number(const struct value *map, const char *key, int32_t *out, GError **error)
{
    int64_t number = 0;
    bool read = value_get_integer(map, key, INT32_MIN, INT32_MAX, &number, error);

    *out = (int32_t)number;
    return read;
}

static bool read_term(struct reader *reader, const struct value *rule,
                      struct mig_affinity_term *term, GError **error)
{
    struct mig_label_selector *spaces = NULL;

    if (!value_expect_keys(rule,
                           KEYS("labelSelector", "namespaces", "namespaceSelector", "topologyKey",
                                "matchLabelKeys", "mismatchLabelKeys"),
                           error) ||
        !read_pod_selector(reader, rule, &term->pods, error) ||
        !read_selector(reader, value_get(rule, "namespaceSelector"), &spaces, error) ||
        !read_texts(reader->arena, value_get(rule, "namespaces"), &term->namespaces,
                    &term->namespace_count, error) ||
        !read_topology_key(reader, rule, &term->topology_key, error))
        return false;
    term->namespace_selector = spaces;
    require_if_new(reader, is_label_key(term->topology_key), rule,
                   "topologyKey: must be the key of a label");
    for (size_t i = 0; i < term->namespace_count; i++) {
        const char *name = term->namespaces[i];

        require_if_new(reader, is_word(name, strlen(name), "-") && !strpbrk(name, G_CSET_A_2_Z),
                       rule, "namespaces: a name must be lower-case letters, digits and '-'");
    }
    return true;
}

static bool read_preference(struct reader *reader, const struct value *entry,
                            struct mig_affinity_term *term, GError **error)
{
    if (!value_expect_keys(entry, KEYS("weight", "podAffinityTerm"), error) ||
        !read_number(entry, "weight", &term->weight, error))
        return false;

    const struct value *rule = value_get(entry, "podAffinityTerm");

    require(reader, term->weight >= 1 && term->weight <= 100, entry,
            "weight: must be in the range 1-100");
    require(reader, rule, entry, "podAffinityTerm: Required value");
    return !rule || read_term(reader, rule, term, error);
}

static bool read_terms(struct reader *reader, const struct value *affinity, GError **error)
{
    const struct value *kinds[] = {value_get(affinity, "podAffinity"),
                                   value_get(affinity, "podAntiAffinity")};
    size_t count = 0;

    for (size_t anti = 0; anti < G_N_ELEMENTS(kinds); anti++) {
        if (!value_expect_keys(kinds[anti], KEYS(REQUIRED_TERMS, PREFERRED), error))
            return false;
        FOR_EACH_CHILD(list, kinds[anti]) {
            if (list->kind != VALUE_NULL && !value_expect(list, VALUE_LIST, error))
                return false;
            count += list->count;
        }
    }

    struct mig_affinity_term *terms = ARENA_NEW(reader->arena, struct mig_affinity_term, count);

    reader->spec.terms = terms;
    for (size_t anti = 0; anti < G_N_ELEMENTS(kinds); anti++)
        FOR_EACH_CHILD(list, kinds[anti])
            FOR_EACH_CHILD(entry, list) {
                struct mig_affinity_term *term = &terms[reader->spec.term_count++];

                term->anti = anti;
                if (!(strcmp(list->name, REQUIRED_TERMS) == 0 ? read_term : read_preference)(
                        reader, entry, term, error))
                    return false;
            }
    return true;
}

static bool read_constraint(struct reader *reader, const struct value *rule,
                            struct mig_spread_constraint *constraint, GError **error)
{
    const char *action = "";
    const char *affinity = "Honor";
    const char *taints = "Ignore";

    if (!value_expect_keys(rule,
                           KEYS("maxSkew", "minDomains", "topologyKey", "whenUnsatisfiable",
                                "labelSelector", "matchLabelKeys", "nodeAffinityPolicy",
                                "nodeTaintsPolicy"),
                           error) ||
        !read_pod_selector(reader, rule, &constraint->pods, error) ||
        !read_topology_key(reader, rule, &constraint->topology_key, error) ||
        !read_number(rule, "maxSkew", &constraint->max_skew, error) ||
        !read_number(rule, "minDomains", &constraint->min_domains, error) ||
        !value_get_text(rule, "whenUnsatisfiable", &action, error) ||
        !value_get_text(rule, "nodeAffinityPolicy", &affinity, error) ||
        !value_get_text(rule, "nodeTaintsPolicy", &taints, error))
        return false;
    constraint->schedule_anyway = strcmp(action, "ScheduleAnyway") == 0;
    constraint->ignores_node_affinity = strcmp(affinity, "Ignore") == 0;
    constraint->honors_taints = strcmp(taints, "Honor") == 0;
    require(reader, constraint->max_skew > 0, rule, "maxSkew: must be greater than zero");
    require(reader, constraint->schedule_anyway || strcmp(action, "DoNotSchedule") == 0, rule,
            "whenUnsatisfiable: must be DoNotSchedule or ScheduleAnyway");
    require(reader,
            !value_get(rule, "minDomains") ||
                (constraint->min_domains > 0 && !constraint->schedule_anyway),
            rule, "minDomains: must be greater than zero, and needs DoNotSchedule");
    require(reader,
            g_strv_contains(KEYS("Honor", "Ignore"), affinity) &&
                g_strv_contains(KEYS("Honor", "Ignore"), taints),
            rule, "nodeAffinityPolicy and nodeTaintsPolicy must be Honor or Ignore");
    return true;
}

static bool read_constraints(struct reader *reader, const struct value *list, GError **error)
{
    if (!list)
        return true;
    if (!value_expect(list, VALUE_LIST, error))
        return false;

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct mig_spread_constraint *constraints =
        ARENA_NEW(reader->arena, struct mig_spread_constraint, list->count);

    reader->spec.constraints = constraints;
    FOR_EACH_CHILD(rule, list) {
        struct mig_spread_constraint *own = &constraints[reader->spec.constraint_count++];

        if (!read_constraint(reader, rule, own, error))
            return false;
        require_if_new(
            reader,
            g_hash_table_add(seen,
                             g_strdup_printf("%d%s", own->schedule_anyway, own->topology_key)),
            rule, "topologySpreadConstraints: two have the same topologyKey and whenUnsatisfiable");
    }
    return true;
}

/* Its number is 0 unless it is a host port. */
static bool read_port(struct reader *reader, const struct value *entry, bool host_network,
                      struct mig_host_port *port, GError **error)
{
    const char *protocol = "";
    const char *ip = "";
    int32_t inner = 0;
    int32_t outer = 0;

    if (!value_expect_keys(entry, KEYS("name", "containerPort", "hostPort", "hostIP", "protocol"),
                           error) ||
        !read_number(entry, "hostPort", &outer, error))
        return false;
    if (!outer && !host_network)
        return true;
    if (!read_number(entry, "containerPort", &inner, error) ||
        !value_get_text(entry, "protocol", &protocol, error) ||
        !value_get_text(entry, "hostIP", &ip, error))
        return false;
    outer = outer ? outer : inner;
    require(reader, outer > 0 && outer <= UINT16_MAX, entry, "ports: must be between 1 and 65535");
    require_if_new(reader, inner > 0 && inner <= UINT16_MAX, entry,
                   "containerPort: must be between 1 and 65535");
    require(reader, g_strv_contains(KEYS("", "TCP", "UDP", "SCTP"), protocol), entry,
            "protocol: must be TCP, UDP or SCTP");
    *port = (struct mig_host_port){unless_empty(ip),
                                   strcmp(protocol, "TCP") == 0 ? NULL : unless_empty(protocol),
                                   (uint16_t)outer};
    return true;
}

/* The API server compares the ports of ordinary containers, and does so as they are written. */
static void check_port(struct reader *reader, const struct value *entry, bool host_network,
                       struct mig_host_port port, GHashTable *seen)
{
    int32_t inner = 0;

    require(reader,
            !host_network ||
                (read_number(entry, "containerPort", &inner, NULL) && inner == port.port),
            entry, "hostPort: must match containerPort when hostNetwork is true");
    require(reader,
            g_hash_table_add(seen, arena_printf(reader->arena, "%s/%s/%d", port.ip ? port.ip : "",
                                                port.protocol ? port.protocol : "", port.port)),
            entry, "hostPort: Duplicate value");
}

static bool read_ports(struct reader *reader, const struct value *spec, GError **error)
{
    const struct value *lists[] = {value_get(spec, "containers"),
                                   value_get(spec, "initContainers")};
    bool host_network = false;
    size_t count = 0;

    for (size_t init = 0; init < G_N_ELEMENTS(lists); init++)
        FOR_EACH_CHILD(container, lists[init]) {
            const struct value *ports = value_get(container, "ports");

            if (!value_expect(ports, VALUE_LIST, error))
                return false;
            count += value_count(ports);
        }
    if (!count)
        return true;
    if (!value_get_boolean(spec, "hostNetwork", &host_network, error))
        return false;

    struct mig_host_port *ports = ARENA_NEW(reader->arena, struct mig_host_port, count);
    GHashTable *seen = reader->is_stored ? NULL : arena_table(reader->arena, NULL);

    reader->spec.ports = ports;
    for (size_t init = 0; init < G_N_ELEMENTS(lists); init++)
        FOR_EACH_CHILD(container, lists[init])
            FOR_EACH_CHILD(entry, value_get(container, "ports")) {
                struct mig_host_port port = {0};

                if (!read_port(reader, entry, host_network, &port, error))
                    return false;
                if (port.port && seen && !init)
                    check_port(reader, entry, host_network, port, seen);
                if (port.port && (!init || value_text_is(container, "restartPolicy", "Always")))
                    ports[reader->spec.port_count++] = port;
            }
    return true;
}

bool peer_rules_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                     const struct mig_peer_spec **rules, const char **rejection, GError **error)
{
    const struct value *spec = value_get(pod, "spec");
    const struct value *affinity = value_get(spec, "affinity");
    struct reader reader = {.arena = scratch,
                            .is_stored = !rejection,
                            .labels = value_get(value_get(pod, "metadata"), "labels")};

    *rules = NULL;
    if ((affinity && !read_terms(&reader, affinity, error)) ||
        !read_constraints(&reader, value_get(spec, "topologySpreadConstraints"), error) ||
        !read_ports(&reader, spec, error))
        return false;
    if (reader.fault && !rejection)
        return INPUT_FAIL(error, reader.fault_at, "no API server would have stored this pod: %s",
                          reader.fault);
    if (reader.fault && !*rejection)
        *rejection = arena_printf(scratch, "Invalid: %s", reader.fault);
    if (!(rejection && *rejection) &&
        (reader.spec.term_count || reader.spec.constraint_count || reader.spec.port_count))
        *rules = shapes_add_peers(loader->shapes, &reader.spec);
    return true;
}
