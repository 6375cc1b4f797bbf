/* An additive lagged Fibonacci generator. Go seeds it with a table of constants, which are its own
 * state after 7.8e12 steps; they are computed here by jumping that far. */
#include "sim/fill/go_random.h"

#include <glib.h>
#include <string.h>

#define WORDS GO_RANDOM_WORDS
#define LAG 334
#define MODULUS 2147483647
#define JUMP INT64_C(7800000000000)
#define SEED_FOR_ZERO 89482311

static void fill_words(uint64_t words[WORDS], uint64_t x, unsigned shift)
{
    for (int i = -20; i < 3 * WORDS; i++) {
        x = 48271 * x % MODULUS;
        if (i >= 0)
            words[i / 3] = (i % 3 ? words[i / 3] << shift : 0) ^ x;
    }
}

/* Square a polynomial, times z if asked, modulo z^607 - z^334 - 1. */
static void square(uint64_t polynomial[WORDS], unsigned times_z)
{
    uint64_t product[2 * WORDS] = {0};

    for (size_t i = 0; i < WORDS; i++) {
        product[2 * i + times_z] += polynomial[i] * polynomial[i];
        for (size_t j = i + 1; polynomial[i] && j < WORDS; j++)
            product[i + j + times_z] += 2 * polynomial[i] * polynomial[j];
    }
    for (size_t i = 2 * WORDS - 1; i >= WORDS; i--) {
        product[i - WORDS] += product[i];
        product[i - WORDS + LAG] += product[i];
    }
    memcpy(polynomial, product, WORDS * sizeof *product);
}

static size_t position_of(int64_t step)
{
    return (size_t)(((LAG - 1 - step) % WORDS + WORDS) % WORDS);
}

static gpointer compute_constants(gpointer constants)
{
    uint64_t words[WORDS];
    uint64_t sequence[2 * WORDS];
    uint64_t power[WORDS] = {1};

    fill_words(words, 1, 10);
    for (int k = 0; k < 2 * WORDS; k++)
        sequence[k] =
            k < WORDS ? words[position_of(k)] : sequence[k - WORDS] + sequence[k - WORDS + LAG];
    for (int bit = 62; bit >= 0; bit--)
        square(power, JUMP >> bit & 1);
    for (int k = 0; k < WORDS; k++)
        for (int j = 0; j < WORDS; j++)
            ((uint64_t *)constants)[position_of(JUMP + k)] += power[j] * sequence[j + k];
    return constants;
}

void go_random_seed(struct go_random *random, uint64_t seed)
{
    static uint64_t constants[WORDS];
    static GOnce once = G_ONCE_INIT;

    g_once(&once, compute_constants, constants);
    *random = (struct go_random){.feed = LAG};
    fill_words(random->words, seed % MODULUS ? seed % MODULUS : SEED_FOR_ZERO, 20);
    for (size_t i = 0; i < WORDS; i++)
        random->words[i] ^= constants[i];
}

uint64_t go_random_next(struct go_random *random)
{
    random->tap = (random->tap + WORDS - 1) % WORDS;
    random->feed = (random->feed + WORDS - 1) % WORDS;
    return (random->words[random->feed] += random->words[random->tap]) & INT64_MAX;
}

uint32_t go_random_below(struct go_random *random, uint32_t bound)
{
    for (;;) {
        uint32_t draw = (uint32_t)(go_random_next(random) >> 32);

        if (draw <= INT32_MAX - (UINT32_C(1) << 31) % bound)
            return draw % bound;
    }
}

uint32_t go_random_scaled(struct go_random *random, uint32_t bound)
{
    for (;;) {
        uint64_t product = (go_random_next(random) >> 31) * bound;

        if ((uint32_t)product >= (UINT64_C(1) << 32) % bound)
            return (uint32_t)(product >> 32);
    }
}
