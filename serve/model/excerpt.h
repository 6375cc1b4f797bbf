/* The parts of Kubernetes objects that bear on placement, as JSON. A change to an object matters
 * only if its excerpt changes. */
#ifndef SERVE_MODEL_EXCERPT_H
#define SERVE_MODEL_EXCERPT_H

#include "traces/input/value.h"

enum excerpt {
    EXCERPT_NODE,
    EXCERPT_SLICE,
    EXCERPT_CLASS,
    EXCERPT_CLAIM,
    EXCERPT_POD_NEEDS,       /* What a pod takes, wherever it is. */
    EXCERPT_POD_CONSTRAINTS, /* Where it may go. */
    EXCERPTS
};

GRefString *excerpt_of(const struct value *object, enum excerpt excerpt);

/* A tree of the excerpt, which cannot fail. */
const struct value *excerpt_read(const char *excerpt, const char *name, struct arena *arena);

/* Append JSON. Numbers and booleans that were read from JSON keep their types. */
void json_append(GString *out, const struct value *value);
void json_append_text(GString *out, const char *text);

/* Release what `*place` holds, and take over `text`. Either may be NULL. */
void text_replace(GRefString **place, GRefString *text);

#endif
