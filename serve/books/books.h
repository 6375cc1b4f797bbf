/* All that the server knows of a cluster: the objects that it has seen, and its own answers that
 * the cluster does not show yet. Every function here and in this room needs `lock`, unless it says
 * otherwise. Times are those of g_get_monotonic_time(). */
#ifndef SERVE_BOOKS_BOOKS_H
#define SERVE_BOOKS_BOOKS_H

#include "serve/books/unsettled.h"
#include "serve/model/ledger.h"
#include "serve/model/locking.h"

#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

/* An answer that the watch shows no binding for in this time will never have one. */
#define BOOKING_US SECONDS(60)

/* The annotation of a claim whose allocation we wrote. */
#define CLAIM_MARK "migsim/allocated-for"

enum kind {
    KIND_NODE,
    KIND_POD,
    KIND_SLICE, /* This and the rest are of DRA. */
    KIND_CLASS,
    KIND_CLAIM,
    KINDS
};

extern const char *const kind_names[KINDS];

/* How well the objects of a kind are known. */
enum feed {
    FEED_UNLISTED,
    FEED_CURRENT,
    FEED_BROKEN,
    FEED_ABSENT, /* The API server has no such kind, or will not show it. */
};

/* The start of each of the three structures below. */
struct record {
    char *key;
    uint64_t listing; /* The last list that it was known in; 0 if only the scheduler named it. */
};

/* A Node, ResourceSlice or DeviceClass, by name. */
struct description {
    struct record record;
    GRefString *excerpt;
    char *node; /* NULL for a class. */
    char *pool; /* These three are of a slice of GPUs. */
    int64_t generation;
    GStrv devices;
};

/* By NAMESPACE/NAME. */
struct claim {
    struct record record;
    char *uid;
    char *version;
    GRefString *excerpt;
    struct holding *holding; /* Of its GPUs, once they are allocated or we have begun to write. */
    bool is_allocated;       /* As the watch shows it. */
    /* While we have written its allocation and no pod has reserved it: since when, and when to take
     * it back. Otherwise 0. */
    int64_t written_us;
    int64_t revoke_us;
    char *written_for; /* The pod that its annotation names, or NULL. */
};

/* By UID. */
struct live_pod {
    struct record record;
    char *name; /* NAMESPACE/NAME */
    char *scheduler;
    char *node;      /* Where it is bound, or NULL. */
    char *created;   /* Its timestamp, which sorts as text. */
    uint64_t number; /* In the order in which pods became known. */
    bool is_gated;
    GRefString *needs;
    GStrv claims; /* Keys. One that has not been made yet is empty. */
    struct holding *holding;
    /* Holdings on the other nodes where a binding may have landed, and when it was last let through
     * to one of them. */
    GSList *elsewhere;
    int64_t elsewhere_us;

    /* Of the scheduler's last call. */
    int64_t asked_us;
    GRefString *asked; /* The demand with its constraints. */
    guint offer_hash;
    bool was_passed;
    int64_t refused_us;  /* The first of the refusals since it was last let through, or 0. */
    int64_t withheld_us; /* The first of those for lack of room, or 0. */
    int64_t wake_us;     /* When to have the scheduler try it again, or 0. */
    unsigned write_count;
    bool *shadow_offer; /* By node of the model with this number. */
    uint64_t shadow_model;

    /* If not 0: since then the stock allocator may be at work for it, on this node or on any. */
    int64_t sent_us;
    char *sent_node;
    /* If not 0: at this time the reply to its allocation may have been lost, on this node if that
     * is known. */
    int64_t lost_us;
    char *lost_node;
    uint64_t no_dra_model; /* The number of a model in which it is known not to use DRA. */
};

enum shadow_outcome {
    SHADOW_SAME,
    SHADOW_OTHER_NODE,
    SHADOW_OTHER_DEVICES,
    SHADOW_OUTCOMES
};

struct books {
    GMutex lock;
    GCond changed; /* Broadcast when a watch or a new model has brought something. */
    const struct serve_settings *settings;
    bool is_dump; /* Nothing is watched, so bookings stay. */

    GHashTable *records[KINDS];
    uint64_t listings[KINDS];
    enum feed feeds[KINDS];
    bool is_listed; /* Every kind has been listed once, and the bound pods have their holdings. */
    uint64_t pods_seen;
    int64_t feeds_us; /* When one of the feeds last changed. */
    gint hurry_count; /* It rises, atomically, whenever a pod waits for a watch to try again. */
    struct ledger ledger;
    struct unsettled *unsettled;

    GHashTable *open_pods;      /* Those that are not bound, or whose claims are not allocated. */
    GHashTable *written_claims; /* Those with `written_us`. */
    GHashTable *deferred_pods;  /* Those that were given a `wake_us`. */
    GHashTable *schedulers;     /* The names of those that call us. */

    /* Changes to descriptions are numbered. These tell of the ones that the model lacks. */
    uint64_t change_count;
    uint64_t modelled_count;
    uint64_t class_change;
    GHashTable *node_changes; /* From a node's name to the number of its last. */

    int64_t awake_us;     /* When books_tick() last ran. */
    int64_t no_writes_us; /* Until then no allocation is written. */
    int64_t doubts_us;    /* When the nodes in doubt were last counted, */
    guint doubt_count;    /* and how many there were. */
    uint64_t shadow_counts[SHADOW_OUTCOMES];
};

/* These two need no lock. */
struct books *books_create(const struct serve_settings *settings);
void books_destroy(struct books *books);

/* Why the books cannot be trusted now, or NULL. */
const char *books_doubt(const struct books *books);
/* Have the watches been current for so long? */
bool books_are_steady(const struct books *books, int64_t duration_us);
bool books_know_dra(const struct books *books);

struct claim *books_claim(const struct books *books, const char *key); /* Or NULL. */

/* Has the node, or have its slices, changed since the model was built? */
bool books_node_is_stale(const struct books *books, const char *node);

/* Give the holding its last step, if there is one, and forget it. */
void books_end_holding(struct books *books, struct holding **holding);

#endif
