/* The JSON of kube-scheduler's calls to an extender, and of the answers. */
#ifndef SERVE_EXTENDER_CALL_H
#define SERVE_EXTENDER_CALL_H

#include "traces/input/value.h"

enum verb {
    VERB_FILTER,
    VERB_PRIORITIZE,
    VERB_PREEMPT,
    VERBS
};

extern const char *const verb_names[VERBS];

struct call {
    enum verb verb;
    const struct value *pod;
    size_t count; /* Of the nodes on offer. */
    const char **names;
    /* Each node as it was sent, or for VERB_PREEMPT its victims. NULL if only names were sent. */
    const struct value **details;
};

/* All that the call points to is in `arena`. */
bool call_read(enum verb verb, const char *body, size_t size, struct arena *arena,
               struct call *call, GError **error);

struct answer {
    bool *kept;          /* By node of the call. To VERB_PRIORITIZE, the ones that are preferred. */
    const char *refusal; /* Why the others are not, for the pod's status. May be NULL. */
    bool is_final;       /* Evicting pods would not change that. */
};

void answer_write(const struct call *call, const struct answer *answer, GString *out);

#endif
