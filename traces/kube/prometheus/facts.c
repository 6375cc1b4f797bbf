#include "traces/kube/prometheus/facts.h"

#include <string.h>

#define MOST_FACTS 1000

/* How many leading parts name the thing that a fact is about. */
static size_t naming_parts(enum fact_kind kind)
{
    return kind == FACT_TOLERATION ? FACT_PARTS : kind <= FACT_INIT_CONTAINER ? 2 : 1;
}

bool facts_add(struct fact **facts, struct fact fact, struct arena *arena)
{
    for (size_t count = 0; *facts; facts = &(*facts)->next) {
        struct fact *known = *facts;

        if (known->kind == fact.kind &&
            memcmp((const void *)known->parts, (const void *)fact.parts,
                   naming_parts(fact.kind) * sizeof(const char *)) == 0) {
            fact.next = known->next;
            if (fact.rank >= known->rank)
                *known = fact;
            return true;
        }
        if (++count == MOST_FACTS)
            return false;
    }
    *facts = arena_copy(arena, &fact, sizeof fact);
    return true;
}

bool facts_have(const struct fact *facts, enum fact_kind kind, const char *key)
{
    for (; facts; facts = facts->next)
        if (facts->kind == kind && (!key || strcmp(facts->parts[0], key) == 0))
            return true;
    return false;
}

/* A map's child of that name, made if need be; or a new entry of a list. */
static struct value *child(struct arena *arena, struct value *parent, const char *name,
                           enum value_kind kind)
{
    struct value *found = parent->kind == VALUE_MAP ? value_find(parent, name) : NULL;

    return found ? found : value_add(arena, parent, kind, name);
}

static void set(struct arena *arena, struct value *map, const char *key, const char *text)
{
    child(arena, map, key, VALUE_TEXT)->text = text;
}

/* Add a map to a list, with the parts that are not empty. */
static struct value *add_entry(struct arena *arena, struct value *parent, const char *list,
                               const char *const *keys, const char *const *parts)
{
    struct value *entry = child(arena, child(arena, parent, list, VALUE_LIST), list, VALUE_MAP);

    for (size_t i = 0; keys[i]; i++)
        if (*parts[i])
            set(arena, entry, keys[i], parts[i]);
    return entry;
}

static struct value *container(struct arena *arena, struct value *spec, const char *list,
                               const char *name)
{
    for (struct value *entry = child(arena, spec, list, VALUE_LIST)->first; entry;
         entry = entry->next)
        if (value_text_is(entry, "name", name))
            return entry;
    return add_entry(arena, spec, list, KEYS("name"), &name);
}

/* As a limit, which alone is also a request, and is valid for every resource. */
static void set_amount(struct arena *arena, struct value *owner, const struct fact *fact)
{
    set(arena, child(arena, child(arena, owner, "resources", VALUE_MAP), "limits", VALUE_MAP),
        fact->parts[1], fact->parts[2]);
}

static void add_fact(struct arena *arena, struct value *metadata, struct value *spec,
                     const struct fact *fact)
{
    const char *const *parts = fact->parts;

    switch (fact->kind) {
    case FACT_CONTAINER:
        set_amount(arena, container(arena, spec, "containers", parts[0]), fact);
        break;
    case FACT_INIT_CONTAINER:
        set_amount(arena, container(arena, spec, "initContainers", parts[0]), fact);
        break;
    case FACT_SIDECAR:
        set(arena, container(arena, spec, "initContainers", parts[0]), "restartPolicy", "Always");
        break;
    case FACT_OVERHEAD:
        set(arena, child(arena, spec, "overhead", VALUE_MAP), parts[0], parts[1]);
        break;
    case FACT_SELECTOR:
        set(arena, child(arena, spec, "nodeSelector", VALUE_MAP), parts[0], parts[1]);
        break;
    case FACT_LABEL:
        set(arena, child(arena, metadata, "labels", VALUE_MAP), parts[0], parts[1]);
        break;
    case FACT_ANNOTATION:
        set(arena, child(arena, metadata, "annotations", VALUE_MAP), parts[0], parts[1]);
        break;
    case FACT_SPEC:
        set(arena, spec, parts[0], parts[1]);
        break;
    case FACT_OWNER:
        add_entry(arena, metadata, "ownerReferences", KEYS("kind", "name"), parts);
        break;
    case FACT_CLAIM:
        add_entry(arena, spec, "resourceClaims",
                  KEYS("name", "resourceClaimName", "resourceClaimTemplateName"), parts);
        break;
    case FACT_TOLERATION:
        add_entry(arena, spec, "tolerations", KEYS("key", "operator", "value", "effect"), parts);
        break;
    }
}

/* The metrics do not give the order of init containers. Sidecars are taken to start last. */
static bool is_of_sidecar(const struct fact *facts, const struct fact *fact)
{
    return fact->kind == FACT_SIDECAR ||
           (fact->kind == FACT_INIT_CONTAINER && facts_have(facts, FACT_SIDECAR, fact->parts[0]));
}

const struct value *facts_as_pod(const struct fact *facts, const char *name, const char *space,
                                 struct location at, struct arena *arena)
{
    struct value *pod = value_create(arena, VALUE_MAP, "a pod", at);
    struct value *metadata = child(arena, pod, "metadata", VALUE_MAP);
    struct value *spec = child(arena, pod, "spec", VALUE_MAP);

    set(arena, metadata, "name", name);
    set(arena, metadata, "namespace", space);
    set(arena, child(arena, pod, "status", VALUE_MAP), "phase", "Unknown"); /* It did exist. */
    for (int sidecars = 0; sidecars <= 1; sidecars++)
        for (const struct fact *fact = facts; fact; fact = fact->next)
            if (is_of_sidecar(facts, fact) == sidecars)
                add_fact(arena, metadata, spec, fact);
    if (!value_get(spec, "containers")) /* One that asks for nothing has no series. */
        container(arena, spec, "containers", "main");
    return pod;
}
