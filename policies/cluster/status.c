#include "migpolicy/status.h"

const char *mig_status_text(enum mig_status status)
{
    switch (status) {
    case MIG_OK:
        return "no error";
    case MIG_NO_MEMORY:
        return "out of memory";
    case MIG_BAD_MODEL:
        return "a profile does not lie within the GPU's slices";
    case MIG_TOO_MANY_LAYOUTS:
        return "the profiles combine into more than 65,535 states";
    case MIG_BAD_NODE:
        return "a node's description is impossible";
    case MIG_BAD_REQUEST:
        return "a request's counts are out of range";
    case MIG_BAD_POLICY:
        return "the policy has an unknown ABI number, or no function that decides";
    case MIG_NO_PLACE:
        return "there is no place for the pod now";
    case MIG_NO_SUCH_NODE:
        return "the node does not exist";
    case MIG_NODE_UNFIT:
        return "the pod may not use the node, or the node lacks CPU, memory or a pod slot";
    case MIG_WRONG_DEVICE_COUNT:
        return "the number of devices is not what the pod asked for";
    case MIG_WRONG_DEVICE_KIND:
        return "a device is not of the kind that the pod asked for";
    case MIG_DEVICE_UNAVAILABLE:
        return "a device is in use, or its start slice is not legal";
    case MIG_DEVICE_NOT_HELD:
        return "a released device was not held";
    case MIG_BAD_ABI:
        return "the program was built for a later version of the library";
    }
    return "unknown status";
}
