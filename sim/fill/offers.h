/* The pods of one fill run in the order of their offering, and the order of the nodes in ties,
 * drawn as the published runs of the FGD paper drew them. */
#ifndef SIM_FILL_OFFERS_H
#define SIM_FILL_OFFERS_H

#include "sim/compiled/compiled.h"

struct offers {
    GArray *pods; /* All arrive at 0, and run to the end. */
    uint32_t *node_order;
};

/* What a shape's devices weigh, in thousandths of a GPU. */
double offers_demand(const struct compiled *compiled, uint32_t shape);

/* `compiled` was made for `pods`. Shuffle them, and add copies or drop some until they ask for
 * `to` times all the GPUs. */
bool offers_draw(const struct compiled *compiled, const GArray *pods, double to, uint64_t seed,
                 struct offers *out, GError **error);
void offers_clear(struct offers *offers);

typedef struct offers Offers;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Offers, offers_clear)

#endif
