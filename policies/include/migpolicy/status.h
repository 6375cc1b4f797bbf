/* The library's ABI number, what a call reports, and why a node turns a pod down. */
#ifndef MIGPOLICY_STATUS_H
#define MIGPOLICY_STATUS_H

/* The version of the structures in these headers. It rises when one of them gains a field, and the
 * library works with programs of every earlier version. Each function that ends in _for_abi is
 * called through the inline function next to it, which passes this number. */
#define MIG_POLICY_ABI 2U

enum mig_status {
    MIG_OK,
    MIG_NO_MEMORY,
    MIG_BAD_MODEL,
    MIG_TOO_MANY_LAYOUTS,
    MIG_BAD_NODE,
    MIG_BAD_REQUEST,
    MIG_BAD_POLICY,
    MIG_NO_PLACE, /* The pod fits nowhere now, or the policy declines it. */
    MIG_NO_SUCH_NODE,
    MIG_NODE_UNFIT,
    MIG_WRONG_DEVICE_COUNT,
    MIG_WRONG_DEVICE_KIND,
    MIG_DEVICE_UNAVAILABLE,
    MIG_DEVICE_NOT_HELD,
    MIG_BAD_ABI,
};

const char *mig_status_text(enum mig_status status);

/* In the order of testing; the first that fails is reported. */
enum mig_fit {
    MIG_FITS,
    MIG_UNFIT_BOUND_ELSEWHERE,
    MIG_UNFIT_CORDONED,
    MIG_UNFIT_TAINT,
    MIG_UNFIT_SELECTOR,
    MIG_UNFIT_MODEL,
    MIG_UNFIT_DEVICES,
    MIG_UNFIT_COUNTER,
    MIG_UNFIT_CPU,
    MIG_UNFIT_MEMORY,
    MIG_UNFIT_POD_LIMIT,
    MIG_UNFIT_DOWN, /* Tested with the taints. Only after mig_cluster_set_service(). */
    /* The rules of migpolicy/peers.h. */
    MIG_UNFIT_HOST_PORT,
    MIG_UNFIT_SPREAD_LABEL, /* The node lacks the key of a spread constraint. */
    MIG_UNFIT_SPREAD,
    MIG_UNFIT_POD_AFFINITY,
    MIG_UNFIT_ANTI_AFFINITY, /* The pod's own. */
    MIG_UNFIT_REPELLED,      /* By the anti-affinity of a pod that is placed. */
};

#endif
