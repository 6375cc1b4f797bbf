/* A YAML or JSON document as a tree in which every value knows its name and line. */
#ifndef TRACES_INPUT_VALUE_H
#define TRACES_INPUT_VALUE_H

#include "traces/input/arena.h"
#include "traces/input/field.h"

#define VALUE_MAX_DEPTH 64

enum value_kind {
    VALUE_NULL,
    VALUE_TEXT, /* Any scalar. What it means is up to its reader. */
    VALUE_LIST,
    VALUE_MAP,
};

struct value {
    enum value_kind kind;
    bool is_literal;  /* A number or boolean of JSON. */
    const char *name; /* Its key, or that of the list that it is in. */
    const char *text; /* Empty unless it is a scalar. */
    struct location at;
    size_t count;
    struct value *first;
    struct value *last;
    struct value *next;
};

/* `parent` may be NULL. */
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (const struct value *child = value_first(parent); (child) != NULL; (child) = (child)->next)

/* Over a value that is a list, or else over that one value. It may be NULL. */
#define FOR_EACH_ITEM(item, items)                                                                 \
    for (const struct value *item = (items) && (items)->kind == VALUE_LIST ? (items)->first        \
                                                                           : (items);              \
         (item) != NULL; (item) = (item) == (items) ? NULL : (item)->next)

static inline const struct value *value_first(const struct value *parent)
{
    return parent ? parent->first : NULL;
}

static inline size_t value_count(const struct value *parent)
{
    return parent ? parent->count : 0;
}

struct value *value_create(struct arena *arena, enum value_kind kind, const char *name,
                           struct location at);
void value_append(struct value *parent, struct value *child);

/* Append a new child, which is said to be where its parent is. */
struct value *value_add(struct arena *arena, struct value *parent, enum value_kind kind,
                        const char *name);

struct value *value_copy(struct arena *arena, const struct value *value); /* With all its texts. */

/* The child of a map, null or not; NULL if there is none. */
struct value *value_find(const struct value *map, const char *key);

/* The same, but a null counts as absent, and `map` may be NULL or no map. */
const struct value *value_get(const struct value *map, const char *key);

const struct value *value_get_or(const struct value *map, const char *key,
                                 const struct value *fallback);
/* Follow keys separated by spaces: "spec template metadata". */
const struct value *value_path(const struct value *map, const char *keys);

/* The text of a map's scalar child, or `fallback`. */
const char *value_text(const struct value *map, const char *key, const char *fallback);
/* Is that text, which is empty if there is none, equal to `text`? */
bool value_text_is(const struct value *map, const char *key, const char *text);

/* The text of a scalar, or of a list's first entry; empty for NULL. */
const char *value_first_text(const struct value *texts);

/* For the readers of field.h, which refuse a list or map by its description. */
struct field value_field(const struct value *value);

/* Enforce the limit on one scalar. The parser has read `bytes` since it last finished a value. */
bool value_check_length(size_t bytes, struct location at, GError **error);

/* Enforce the limit on one document or item, whose tree takes `bytes` of memory so far. */
bool value_check_tree_size(size_t bytes, struct location at, GError **error);

/* The checks below pass for NULL: an absent value is for value_require() to refuse. */
bool value_expect(const struct value *value, enum value_kind kind, GError **error);

/* A map with no keys but those of a NULL-terminated list. */
bool value_expect_keys(const struct value *map, const char *const *keys, GError **error);
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A list of exactly so many numbers. */
bool value_reals(const struct value *list, double *out, size_t count, GError **error);

bool value_require(const struct value *map, const char *key, const struct value **out,
                   GError **error);

/* Read a map's child if it is there; otherwise leave `*out` as it is. */
bool value_get_text(const struct value *map, const char *key, const char **out, GError **error);
bool value_get_boolean(const struct value *map, const char *key, bool *out, GError **error);
bool value_get_time_ms(const struct value *map, const char *key, int64_t *out, GError **error);
bool value_get_integer(const struct value *map, const char *key, int64_t least, int64_t most,
                       int64_t *out, GError **error);
bool value_get_real(const struct value *map, const char *key, double least, double most,
                    double *out, GError **error);
bool value_get_choice(const struct value *map, const char *key, const char *const *choices,
                      unsigned *out, GError **error);

/* A map's timestamp in milliseconds since 1970; `*out` stays as it is if there is none. */
bool value_get_date_ms(const struct value *map, const char *key, int64_t *out, GError **error);

/* Append a shallow copy of `child`, which may be in another list or map already. */
void value_share(struct arena *arena, struct value *parent, const struct value *child);

/* A copy of a map, which may be NULL, with `child` under a path of keys that are separated by
 * spaces. Like the two below, it shares with the original all that it does not change. */
const struct value *value_with(struct arena *arena, const struct value *map, const char *keys,
                               const struct value *child);

/* A copy of `base` with the values of `over`: maps are merged, and anything else is replaced. */
const struct value *value_overlay(struct arena *arena, const struct value *base,
                                  const struct value *over);

/* The entries of two lists, of which either may be NULL. */
const struct value *value_joined(struct arena *arena, const struct value *first,
                                 const struct value *second);

/* Append a text that is the same only for equal values, for use as a key in a cache. */
void value_append_key(GString *key, const struct value *value);

#endif
