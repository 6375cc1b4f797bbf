/* Lists of pointers, and objects that are found again by a hash of their content. */
#ifndef POLICIES_SUPPORT_LOOKUP_H
#define POLICIES_SUPPORT_LOOKUP_H

#include "policies/support/number_map.h"

/* Start both zeroed. If memory runs out, nothing is added, and the pool says so. */
struct list {
    void **items;
    uint32_t count;
    uint32_t capacity;
};

struct lookup {
    struct number_map positions; /* In `objects`, plus one. */
    struct list objects;
};

void list_add(struct list *list, struct pool *pool, void *item);
bool list_has(const struct list *list, const void *item);

/* The 64 bits of a hash stand for the content. NULL if nothing has it. */
void *lookup_find(const struct lookup *lookup, uint64_t hash);
void lookup_add(struct lookup *lookup, struct pool *pool, uint64_t hash, void *object);

/* Each continues a hash. A NULL text differs from every other. */
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_text(uint64_t hash, const char *text);

#endif
