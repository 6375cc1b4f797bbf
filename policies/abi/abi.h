/* Lets public structures grow. A program states the MIG_POLICY_ABI of its headers, and the library
 * converts where that is older than its own. docs/plugins.md shows how to add a field. */
#ifndef POLICIES_ABI_ABI_H
#define POLICIES_ABI_ABI_H

#include "migpolicy/scheduler.h"
#include "policies/support/pool.h"

enum abi_struct {
    ABI_POLICY,
    ABI_SCHEDULER_SPEC,
    ABI_NODE_SPEC,
    ABI_REQUEST_SPEC,
    ABI_WANT,
    ABI_OPTION,
    ABI_STRUCTS
};

static inline bool abi_is_known(uint32_t abi)
{
    return abi >= 1 && abi <= MIG_POLICY_ABI;
}

/* Copy `count` structures from the layout of one known ABI to that of another. Fields that `from`
 * lacks become zero. */
void abi_convert(enum abi_struct kind, void *to, uint32_t to_abi, const void *from,
                 uint32_t from_abi, size_t count);

/* The same into memory from the pool; NULL if there is none. */
void *abi_copy(struct pool *pool, enum abi_struct kind, uint32_t to_abi, const void *from,
               uint32_t from_abi, size_t count);

#endif
