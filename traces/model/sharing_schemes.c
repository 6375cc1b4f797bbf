#include "traces/model/sharing_schemes.h"

#include <string.h>

#include "migpolicy/model.h"

const struct sharing_scheme sharing_schemes[SCHEMES] = {
    [SCHEME_HAMI] = {.name = "hami",
                     .keys = {MIG_GPU_RESOURCE, "nvidia.com/gpumem", "nvidia.com/gpumem-percentage",
                              "nvidia.com/gpucores"},
                     .per_container = true,
                     .memory_unit_mib = 1,
                     .pod_gpus = "hami.io/vgpu-devices-allocated",
                     .node_register = "hami.io/node-nvidia-register",
                     .former_register = "4pd.io/node-nvidia-register",
                     .register_fields = "id,count,devmem,devcore,type,numa,health"},
    [SCHEME_VOLCANO] = {.name = "volcano",
                        .keys = {"volcano.sh/vgpu-number", "volcano.sh/vgpu-memory",
                                 "volcano.sh/vgpu-memory-percentage", "volcano.sh/vgpu-cores"},
                        .per_container = true,
                        .memory_unit_mib = 1,
                        .pod_gpus = "volcano.sh/vgpu-ids-new",
                        .node_register = "volcano.sh/node-vgpu-register",
                        .register_fields = "id,count,devmem,type,health"},
    [SCHEME_ALIYUN] = {.name = "aliyun",
                       .keys = {[KEY_MEMORY] = "aliyun.com/gpu-mem"},
                       .memory_unit_mib = 1024,
                       .pod_gpus = "ALIYUN_COM_GPU_MEM_IDX",
                       .node_count = "aliyun.com/gpu-count",
                       .node_memory = "aliyun.com/gpu-mem",
                       .model_label = "aliyun.accelerator/nvidia_name"},
    [SCHEME_KAI] = {.keys = {"gpu-fraction-num-devices",
                             "gpu-memory", [KEY_FRACTION] = "gpu-fraction"},
                    .in_annotations = true,
                    .memory_unit_mib = 1,
                    .memory_step_mib = 100},
    [SCHEME_OPENB] = {.keys = {"alibabacloud.com/gpu-count", [KEY_THOUSANDTHS] =
                                                                 "alibabacloud.com/gpu-milli"},
                      .in_annotations = true,
                      .pod_gpus = "alibabacloud.com/gpu-index",
                      .node_count = "alibabacloud.com/gpu-count",
                      .model_label = "alibabacloud.com/gpu-card-model"},
};

const struct sharing_scheme *sharing_scheme_of(const char *name, enum part_key *key)
{
    if (!strstr(name, "gpu") || strcmp(name, MIG_GPU_RESOURCE) == 0 || strcmp(name, "gpu") == 0)
        return NULL;
    for (const struct sharing_scheme *scheme = sharing_schemes; scheme < sharing_schemes + SCHEMES;
         scheme++)
        for (*key = KEY_COUNT; *key < PART_KEYS; ++*key)
            if (scheme->keys[*key] && strcmp(scheme->keys[*key], name) == 0)
                return scheme;
    return NULL;
}
