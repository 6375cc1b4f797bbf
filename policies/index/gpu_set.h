/* A set of GPUs whose lowest members are quick to find: a bit for each GPU, and then a bit for each
 * word of those that is not 0. */
#ifndef POLICIES_INDEX_GPU_SET_H
#define POLICIES_INDEX_GPU_SET_H

#include "policies/support/bits.h"

#define NO_GPU UINT32_MAX

/* The same for all sets of one cluster. */
struct gpu_set_size {
    size_t member_words;
    size_t summary_words;
};

static inline struct gpu_set_size gpu_set_size(uint32_t gpu_count)
{
    return (struct gpu_set_size){bitset_words(gpu_count), bitset_words(bitset_words(gpu_count))};
}

static inline void gpu_set_flip(uint64_t *set, struct gpu_set_size size, uint32_t gpu)
{
    uint64_t before = set[gpu / 64];
    uint64_t after = set[gpu / 64] = before ^ UINT64_C(1) << gpu % 64;

    set[size.member_words + gpu / 64 / 64] ^= (uint64_t)(!before | !after) << gpu / 64 % 64;
}

/* Run a statement for each member, the lowest first. It cannot `break`. */
#define FOR_EACH_GPU_IN(gpu, set, size)                                                            \
    for (size_t summary_ = 0; summary_ < (size).summary_words; summary_++)                         \
        FOR_EACH_BIT(word_, (set)[(size).member_words + summary_])                                 \
            FOR_EACH_BIT(bit_, (set)[summary_ * 64 + word_])                                       \
                for (uint32_t once_ = 1, gpu = (uint32_t)((summary_ * 64 + word_) * 64 + bit_);    \
                     once_; once_ = 0)

#endif
