#include "policies/support/lookup.h"

#include "policies/support/bits.h"

void list_add(struct list *list, struct pool *pool, void *item)
{
    if (list->count == list->capacity) {
        uint32_t capacity = 2 * list->capacity + 2;
        void **items = pool_grow(pool, list->items, list->count, capacity, sizeof *items);

        if (!items)
            return;
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
}

bool list_has(const struct list *list, const void *item)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

void *lookup_find(const struct lookup *lookup, uint64_t hash)
{
    int64_t position = number_map_get(&lookup->positions, hash);

    return position ? lookup->objects.items[position - 1] : NULL;
}

void lookup_add(struct lookup *lookup, struct pool *pool, uint64_t hash, void *object)
{
    uint32_t before = lookup->objects.count;

    if (number_map_reserve(&lookup->positions, pool, 1))
        list_add(&lookup->objects, pool, object);
    if (lookup->objects.count > before)
        number_map_add(&lookup->positions, hash, lookup->objects.count);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return mix_bits(mix_bits(hash + GOLDEN_GAMMA) + number);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    hash = hash_number(hash, text != NULL);
    for (; text && *text; text++)
        hash = mix_bits(hash + (unsigned char)*text);
    return hash;
}
