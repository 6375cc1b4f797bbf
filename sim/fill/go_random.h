/* The stream of Go's original math/rand, which the published runs of the FGD paper drew from. */
#ifndef SIM_FILL_GO_RANDOM_H
#define SIM_FILL_GO_RANDOM_H

#include <stdint.h>

#define GO_RANDOM_WORDS 607

struct go_random {
    uint64_t words[GO_RANDOM_WORDS];
    unsigned tap;
    unsigned feed;
};

void go_random_seed(struct go_random *random, uint64_t seed);
uint64_t go_random_next(struct go_random *random);

/* Both are uniform below `bound`, which is from 1 to 2^31 - 1. They use the stream differently. */
uint32_t go_random_below(struct go_random *random, uint32_t bound);
uint32_t go_random_scaled(struct go_random *random, uint32_t bound);

#endif
