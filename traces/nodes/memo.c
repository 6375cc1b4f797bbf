#include "traces/nodes/memo.h"

#include <string.h>

#include "traces/kube/objects.h"

const void *memo_find(const struct loader *loader, const char *key)
{
    return g_hash_table_lookup(loader->kube->layouts, key);
}

const void *memo_keep(struct loader *loader, const char *key, const void *data, size_t size)
{
    void *copy = arena_copy(loader->arena, data, size);

    g_hash_table_insert(loader->kube->layouts, g_strdup(key), copy);
    return copy;
}

void memo_spell(GString *key, const struct value *value)
{
    g_string_append_printf(key, "(%d %zu:%s %zu:%s", value->kind, strlen(value->name), value->name,
                           strlen(value->text), value->text);
    FOR_EACH_CHILD(child, value)
        memo_spell(key, child);
    g_string_append_c(key, ')');
}
