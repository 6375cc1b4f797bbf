/* All of libmigpolicy. */
#ifndef MIGPOLICY_MIGPOLICY_H
#define MIGPOLICY_MIGPOLICY_H

#include "migpolicy/demand.h"
#include "migpolicy/health.h"
#include "migpolicy/moves.h"
#include "migpolicy/parts.h"
#include "migpolicy/peers.h"
#include "migpolicy/preemption.h"
#include "migpolicy/profiles.h"
#include "migpolicy/scheduler.h"
#include "migpolicy/supply.h"
#include "migpolicy/trial.h"

#endif
