#include "traces/speed/law.h"

#include <math.h>

#define TIME_SLICING_YIELD 0.9
#define ROUNDING 1e-7 /* So that r pods that are busy 1/r of the time just fill a device. */

double compute_share(const struct mig_model *model, unsigned profile)
{
    return profile == MIG_WHOLE_GPU
               ? 1
               : (double)model->profiles[profile].compute_slices / model->compute_slices;
}

static double fraction_of(double share, double demand)
{
    return demand > share + ROUNDING ? share / demand : 1;
}

/* 0 if there is no such row. */
static double measured(const struct speed_table *table, const struct mig_model *model,
                       unsigned profile)
{
    for (size_t i = 0; table && i < table->row_count; i++)
        if (table->rows[i].model == model && table->rows[i].profile == profile)
            return table->rows[i].speed;
    return 0;
}

double speed_alone(const struct speed_traits *traits, double demand, struct device_kind device)
{
    double speed = measured(traits->table, device.model, device.profile);

    if (speed > 0)
        return speed;
    speed = measured(traits->table, device.model, MIG_WHOLE_GPU);
    if (speed <= 0)
        speed = device.speed > 0 && traits->reference_speed > 0
                    ? device.speed / traits->reference_speed
                    : 1;
    return speed * fraction_of(compute_share(device.model, device.profile), demand);
}

double factor_taking_turns(double busy_sum)
{
    return busy_sum > 1 + ROUNDING ? TIME_SLICING_YIELD / busy_sum : 1;
}

/* Being idle for much of the time does not make a pod faster than it is alone. */
double factor_side_by_side(double share, double demand, double demand_sum)
{
    return fmin(1, fraction_of(share, demand_sum) / fraction_of(share, demand));
}
