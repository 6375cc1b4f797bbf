#include "traces/input/row_tails.h"

#include <glib.h>
#include <string.h>

#include "policies/support/bits.h"

#define SLOT_BITS 12
#define MOST_WORDS 15

struct tail {
    uint32_t number;
    uint32_t length;
    uint64_t words[MOST_WORDS]; /* The last is padded with zeros. */
};

struct row_tails {
    struct tail slots[1 << SLOT_BITS];
};

struct row_tails *row_tails_create(void)
{
    return g_new0(struct row_tails, 1);
}

static uint64_t word_at(const char *text, size_t index)
{
    uint64_t word = 0;

    memcpy(&word, text + index * sizeof word, sizeof word);
    return GUINT64_FROM_LE(word);
}

uint32_t *row_tails_find(struct row_tails *tails, const char *text, size_t length)
{
    size_t whole = length / sizeof(uint64_t);

    if (whole >= MOST_WORDS)
        return NULL;

    uint64_t last = word_at(text, whole) & ~(UINT64_MAX << length % sizeof last * 8);
    uint64_t hash = last * GOLDEN_GAMMA;

    for (size_t i = 0; i < whole; i++)
        hash = (hash ^ hash >> 32 ^ word_at(text, i)) * GOLDEN_GAMMA;

    struct tail *tail = &tails->slots[hash >> (64 - SLOT_BITS)];
    size_t size = whole * sizeof last;

    if (tail->length != length || tail->words[whole] != last ||
        memcmp(tail->words, text, size) != 0) {
        tail->number = 0;
        tail->length = (uint32_t)length;
        tail->words[whole] = last;
        memcpy(tail->words, text, size);
    }
    return &tail->number;
}
