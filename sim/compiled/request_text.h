/* What a pod asks for, in words. */
#ifndef SIM_COMPILED_REQUEST_TEXT_H
#define SIM_COMPILED_REQUEST_TEXT_H

#include <glib.h>

#include "migpolicy/cluster.h"

/* "2 nvidia.com/mig-1g.10gb and 0.5 of an unsliced GPU"; nothing for a pod without devices. */
void append_wants(GString *text, const struct mig_request_spec *spec);

/* The same, and then CPU, memory and other resources; or "no requests". */
void append_requests(GString *text, const struct mig_pod *pod);

#endif
