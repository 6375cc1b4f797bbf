/* Bit masks, and sets of node or GPU numbers kept as arrays of words. */
#ifndef POLICIES_SUPPORT_BITS_H
#define POLICIES_SUPPORT_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(index) (UINT32_C(1) << (index))

/* Run a statement with `index` set to each bit of a mask, lowest first. */
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), index = 0;                                                \
         index##_left && ((index) = lowest_bit(index##_left), true);                               \
         index##_left &= index##_left - 1)

static inline unsigned lowest_bit(uint64_t mask)
{
    return (unsigned)__builtin_ctzll(mask);
}

/* The compiler's own is a call, unless it may assume an instruction that older processors lack. */
static inline unsigned count_bits(uint64_t mask)
{
    mask -= mask >> 1 & UINT64_C(0x5555555555555555);
    mask = (mask & UINT64_C(0x3333333333333333)) + (mask >> 2 & UINT64_C(0x3333333333333333));
    mask = (mask + (mask >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    return (unsigned)(mask * UINT64_C(0x0101010101010101) >> 56);
}

/* Never 0, so that an allocation of this many words is never empty. */
static inline size_t bitset_words(size_t members)
{
    return members / 64 + 1;
}

static inline bool bitset_has(const uint64_t *set, size_t member)
{
    return set[member / 64] >> (member % 64) & 1;
}

static inline void bitset_flip(uint64_t *set, size_t member)
{
    set[member / 64] ^= UINT64_C(1) << (member % 64);
}

static inline void bitset_set(uint64_t *set, size_t member, bool is_in)
{
    set[member / 64] ^= (uint64_t)(bitset_has(set, member) != is_in) << (member % 64);
}

#define GOLDEN_GAMMA UINT64_C(0x9E3779B97F4A7C15) /* SplitMix64's odd constant. */

/* The finaliser of SplitMix64: every bit of the input reaches every bit of the output. */
static inline uint64_t mix_bits(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

#endif
