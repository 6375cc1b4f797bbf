/* A small allocator that links only libmigpolicy. It runs two nodes of four dynamic H100s.
 *
 *   allocator POLICY < requests
 *
 * Each line of input is "PROFILE" to ask for one instance, or "-N" to give back the Nth request,
 * counting from 0. Each request is answered with "NODE GPU/PROFILE@START", or "wait". */
#include <migpolicy/migpolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES 2
#define GPUS 4
#define MOST_REQUESTS 4096

struct grant {
    struct mig_pod pod; /* Its request is NULL while nothing is held. */
    uint32_t node;
    struct mig_device device;
};

struct allocator {
    const struct mig_model *model;
    struct mig_node_spec nodes[NODES];
    struct mig_gpu_spec gpus[GPUS];
    char resources[MIG_MAX_PROFILES][MIG_RESOURCE_NAME_SIZE];
    struct mig_want wants[MIG_MAX_PROFILES];
    const struct mig_request *requests[MIG_MAX_PROFILES];
    struct mig_cluster *cluster;
    struct mig_scheduler *scheduler;
    struct grant grants[MOST_REQUESTS];
    size_t grant_count;
};

static enum mig_status set_up(struct allocator *self, const char *policy)
{
    static const char *const names[NODES] = {"h100-0", "h100-1"};

    self->model = mig_catalogue_find("H100-SXM5-80GB");
    for (size_t i = 0; i < GPUS; i++)
        self->gpus[i].mode = MIG_MODE_DYNAMIC;
    for (size_t i = 0; i < NODES; i++)
        self->nodes[i] = (struct mig_node_spec){.name = names[i],
                                                .model = self->model,
                                                .gpu_count = GPUS,
                                                .gpus = self->gpus,
                                                .cpu_milli = MIG_NO_LIMIT,
                                                .memory_bytes = MIG_NO_LIMIT,
                                                .pod_limit = MIG_NO_LIMIT};

    enum mig_status status = mig_cluster_create(self->nodes, NODES, &self->cluster);

    for (size_t i = 0; status == MIG_OK && i < self->model->profile_count; i++) {
        mig_profile_resource(&self->model->profiles[i], self->resources[i]);
        self->wants[i] = (struct mig_want){.resource = self->resources[i], .count = 1};
        status = mig_request_create(
            self->cluster, &(struct mig_request_spec){.wants = &self->wants[i], .want_count = 1},
            &self->requests[i]);
    }
    if (status != MIG_OK)
        return status;
    return mig_scheduler_create(
        self->cluster,
        &(struct mig_scheduler_spec){.placement = mig_builtin_find(policy), .seed = 1},
        &self->scheduler);
}

static enum mig_status grant(struct allocator *self, int profile)
{
    if (profile < 0 || self->grant_count == MOST_REQUESTS)
        return MIG_BAD_REQUEST;

    struct grant *granted = &self->grants[self->grant_count++];
    struct mig_pod pod = {.request = self->requests[profile]};
    struct mig_decision decision;
    enum mig_status status = mig_scheduler_decide(self->scheduler, &pod, &decision);

    if (status == MIG_NO_PLACE) {
        puts("wait");
        return MIG_OK;
    }
    if (status == MIG_OK)
        status = mig_cluster_commit(self->cluster, &pod, &decision);
    if (status != MIG_OK)
        return status;
    mig_scheduler_observe(self->scheduler, MIG_POD_PLACED, &pod, &decision);
    *granted = (struct grant){pod, decision.node, decision.devices[0]};
    printf("%s %u/%s@%u\n", self->nodes[decision.node].name, granted->device.gpu,
           self->model->profiles[profile].name, granted->device.start);
    return MIG_OK;
}

static enum mig_status give_back(struct allocator *self, size_t number)
{
    if (number >= self->grant_count || !self->grants[number].pod.request)
        return MIG_DEVICE_NOT_HELD;

    struct grant *granted = &self->grants[number];
    struct mig_decision held = {granted->node, 1, &granted->device};
    enum mig_status status = mig_cluster_release(self->cluster, &granted->pod, &held);

    if (status == MIG_OK)
        mig_scheduler_observe(self->scheduler, MIG_POD_RELEASED, &granted->pod, &held);
    granted->pod.request = NULL;
    return status;
}

int main(int argc, char **argv)
{
    static struct allocator self;
    enum mig_status status = set_up(&self, argc > 1 ? argv[1] : "best-fit");
    char line[64];

    while (status == MIG_OK && fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\r\n")] = '\0';
        status = *line == '-' ? give_back(&self, strtoul(line + 1, NULL, 10))
                              : grant(&self, mig_model_find_profile(self.model, line));
    }
    if (status != MIG_OK)
        (void)fprintf(stderr, "allocator: %s\n", mig_status_text(status));
    mig_scheduler_destroy(self.scheduler);
    mig_cluster_destroy(self.cluster);
    return status != MIG_OK;
}
