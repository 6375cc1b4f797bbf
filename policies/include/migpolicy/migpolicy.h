/* All of libmigpolicy. */
#ifndef MIGPOLICY_MIGPOLICY_H
#define MIGPOLICY_MIGPOLICY_H

#include "migpolicy/scheduler.h"

#endif
