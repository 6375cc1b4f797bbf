#include "serve/books/pods.h"

#include "serve/books/shadow.h"
#include "serve/model/excerpt.h"
#include "traces/kube/objects/store.h"

static const char *namespace_of(const struct value *object)
{
    const char *space = value_text(value_get(object, "metadata"), "namespace", "");

    return *space ? space : DEFAULT_NAMESPACE;
}

char *object_path(const struct value *object)
{
    return g_strconcat(namespace_of(object), "/", kube_name(object), NULL);
}

char *live_pod_key(const struct value *object)
{
    const char *uid = value_text(value_get(object, "metadata"), "uid", "");

    return *uid ? g_strdup(uid) : object_path(object);
}

static char *claim_key(const struct books *books, const struct value *pod,
                       const struct value *entry)
{
    const char *name = value_text(entry, "resourceClaimName", NULL);

    FOR_EACH_CHILD(made, name ? NULL : value_path(pod, "status resourceClaimStatuses"))
        if (value_text_is(made, "name", value_text(entry, "name", "")))
            name = value_text(made, "resourceClaimName", NULL);

    g_autofree char *key = name ? g_strconcat(namespace_of(pod), "/", name, NULL) : g_strdup("");

    if (books->is_dump && !books_claim(books, key))
        return g_strconcat(TEMPLATE_PREFIX, namespace_of(pod), "/",
                           value_text(entry, "resourceClaimTemplateName", ""), NULL);
    return g_steal_pointer(&key);
}

static GStrv read_claims(const struct books *books, const struct value *pod)
{
    const struct value *extended = value_path(pod, "status extendedResourceClaimStatus");
    GPtrArray *keys = g_ptr_array_new();

    FOR_EACH_CHILD(entry, value_path(pod, "spec resourceClaims")) {
        char *key = claim_key(books, pod, entry);

        /* Two entries may name one claim. */
        if (*key && !g_str_has_prefix(key, TEMPLATE_PREFIX) &&
            g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
            g_free(key);
        else
            g_ptr_array_add(keys, key);
        if (keys->len > MIG_MAX_WANTS) /* No more can be read. */
            break;
    }
    if (extended && value_path(pod, "spec nodeName"))
        g_ptr_array_add(keys, claim_key(books, pod, extended));
    g_ptr_array_add(keys, NULL);
    return (GStrv)g_ptr_array_free(keys, false);
}

static struct live_pod *find_or_add(struct books *books, const struct value *object)
{
    g_autofree char *key = live_pod_key(object);
    struct live_pod *pod = g_hash_table_lookup(books->records[KIND_POD], key);

    if (pod)
        return pod;
    pod = g_new0(struct live_pod, 1);
    pod->record.key = g_steal_pointer(&key);
    pod->name = object_path(object);
    pod->number = books->pods_seen++;
    pod->scheduler =
        g_strdup(value_text(value_get(object, "spec"), "schedulerName", DEFAULT_SCHEDULER));
    pod->created = g_strdup(value_text(value_get(object, "metadata"), "creationTimestamp", ""));
    g_hash_table_insert(books->records[KIND_POD], pod->record.key, pod);
    g_hash_table_add(books->open_pods, pod);
    return pod;
}

static void read_demand(struct books *books, struct live_pod *pod, const struct value *object)
{
    GRefString *needs = excerpt_of(object, EXCERPT_POD_NEEDS);

    if (g_strcmp0(needs, pod->needs) != 0)
        books_end_holding(books, &pod->holding);
    text_replace(&pod->needs, needs);
    g_strfreev(pod->claims);
    pod->claims = read_claims(books, object);
}

struct live_pod *live_pod_of_call(struct books *books, const struct value *object)
{
    struct live_pod *pod = find_or_add(books, object);

    if (!pod->node)
        read_demand(books, pod, object);
    if (!books->is_dump && !g_hash_table_contains(books->schedulers, pod->scheduler) &&
        g_hash_table_size(books->schedulers) < 100) /* One has only so many profiles. */
        g_hash_table_add(books->schedulers, g_strdup(pod->scheduler));
    pod->asked_us = g_get_monotonic_time();
    return pod;
}

GRefString *live_pod_demand(const struct books *books, const struct live_pod *pod,
                            const char *constraints)
{
    const char *claims[MIG_MAX_WANTS + 2];
    size_t count = 0;

    for (; pod->claims[count]; count++) {
        const struct claim *claim = books_claim(books, pod->claims[count]);

        claims[count] = claim ? claim->excerpt : NULL;
    }
    return demand_key(pod->needs, constraints, claims, count);
}

bool live_pod_is_allocated(const struct books *books, const struct live_pod *pod)
{
    for (char **key = pod->claims; *key; key++)
        if (!books_claim(books, *key) || !books_claim(books, *key)->is_allocated)
            return false;
    return *pod->claims != NULL;
}

void live_pod_send(struct live_pod *pod, const char *node)
{
    g_free(pod->sent_node);
    pod->sent_node = g_strdup(node);
    pod->sent_us = g_get_monotonic_time();
}

static GStrv allocated_devices(const struct books *books, const struct live_pod *pod)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (char **key = pod->claims; *key; key++) {
        const struct holding *holding = books_claim(books, *key)->holding;

        for (size_t i = 0; holding && holding->names[i]; i++)
            g_strv_builder_add(names, holding->names[i]);
    }
    return g_strv_builder_end(names);
}

static void hold(struct books *books, struct live_pod *pod, struct holding *holding)
{
    books_end_holding(books, &pod->holding);
    ledger_record(&books->ledger, pod->holding = holding, HOLDING_TAKEN);
}

void live_pod_book(struct books *books, struct live_pod *pod, const struct mig_decision *decision)
{
    const char *node = mig_node_spec(books->ledger.model->cluster, decision->node)->name;

    hold(books, pod, holding_create(pod->asked, node, NULL, decision));
}

/* Under DRA it is the claims that hold devices. */
void live_pod_unbook(struct books *books, struct live_pod *pod)
{
    if (!pod->holding || books->is_dump || !pod->sent_node || !books->ledger.model ||
        demands_find(books->ledger.model->demands, pod->holding->demand)->uses_dra ||
        live_pod_is_booked_elsewhere(pod, pod->holding->node)) {
        books_end_holding(books, &pod->holding);
        return;
    }
    pod->elsewhere = g_slist_prepend(pod->elsewhere, g_steal_pointer(&pod->holding));
    pod->elsewhere_us = g_get_monotonic_time();
}

void live_pod_book_maybe(struct books *books, struct live_pod *pod, const char *node)
{
    pod->elsewhere_us = g_get_monotonic_time();
    if (live_pod_is_booked_elsewhere(pod, node))
        return;

    struct holding *holding = holding_create(pod->asked, node, NULL, NULL);

    holding->is_maybe = true;
    pod->elsewhere = g_slist_prepend(pod->elsewhere, holding);
    ledger_record(&books->ledger, holding, HOLDING_TAKEN);
}

bool live_pod_is_booked_elsewhere(const struct live_pod *pod, const char *node)
{
    for (const GSList *link = pod->elsewhere; link; link = link->next)
        if (g_str_equal(((const struct holding *)link->data)->node, node))
            return true;
    return false;
}

void live_pod_end_elsewhere(struct books *books, struct live_pod *pod)
{
    for (; pod->elsewhere; pod->elsewhere = g_slist_delete_link(pod->elsewhere, pod->elsewhere))
        ledger_record(&books->ledger, pod->elsewhere->data, HOLDING_ENDED);
}

void live_pod_book_again(struct books *books, struct live_pod *pod)
{
    const struct holding *old = pod->holding;

    if (old)
        hold(books, pod,
             holding_create(old->demand, old->node, NULL,
                            &(struct mig_decision){0, old->device_count, old->devices}));
}

void live_pod_settle(struct books *books, struct live_pod *pod)
{
    bool is_allocated = live_pod_is_allocated(books, pod);

    if (!books->is_listed || (pod->shadow_offer && *pod->claims && !is_allocated))
        return;
    if (pod->node && (!pod->holding || !g_str_equal(pod->holding->node, pod->node))) {
        g_autoptr(GRefString) demand = live_pod_demand(books, pod, NULL);
        g_auto(GStrv) devices = is_allocated ? allocated_devices(books, pod) : NULL;

        shadow_judge(books, pod, pod->node, NULL);
        hold(books, pod, holding_create(demand, pod->node, devices, NULL));
    }
    if (pod->holding && (is_allocated || (pod->node && !*pod->claims && !books->is_dump)))
        ledger_record(&books->ledger, pod->holding, HOLDING_HANDED_OVER);
    if (pod->node && (is_allocated || !*pod->claims))
        g_hash_table_remove(books->open_pods, pod);
}

/* No allocation that we wrote for it may stay behind. */
void live_pod_remove(struct books *books, struct live_pod *pod)
{
    for (char **key = pod->claims; key && *key; key++) {
        struct claim *claim = books_claim(books, *key);

        if (claim && claim->written_us && claim->is_allocated &&
            g_strcmp0(claim->written_for, pod->record.key) == 0)
            claim->revoke_us = g_get_monotonic_time();
    }
    books_end_holding(books, &pod->holding);
    live_pod_end_elsewhere(books, pod);
    g_hash_table_remove(books->open_pods, pod);
    g_hash_table_remove(books->deferred_pods, pod);
    g_hash_table_remove(books->records[KIND_POD], pod->record.key);
}

struct record *live_pod_take(struct books *books, const struct value *object)
{
    struct live_pod *pod = find_or_add(books, object);
    const char *node = value_text(value_get(object, "spec"), "nodeName", "");

    if (g_strv_contains(KEYS("Succeeded", "Failed"),
                        value_text(value_get(object, "status"), "phase", ""))) {
        live_pod_remove(books, pod);
        return NULL;
    }
    pod->is_gated = value_first(value_path(object, "spec schedulingGates")) != NULL;
    /* The watch may be behind what the scheduler has sent. */
    if (*node || !pod->asked_us)
        read_demand(books, pod, object);
    if (*node && !pod->node) {
        pod->node = g_strdup(node);
        live_pod_send(pod, node);
        live_pod_end_elsewhere(books, pod);
        unsettled_add(books->unsettled, node);
    }
    live_pod_settle(books, pod);
    return &pod->record;
}
