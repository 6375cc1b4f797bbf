#include "traces/kube/nodes/cloud_gpus.h"

#include <string.h>

#include "traces/input/value.h"

#define A100_40GB "NVIDIA-A100-SXM4-40GB"
#define A100_80GB "NVIDIA-A100-SXM4-80GB"
#define H100 "NVIDIA-H100-80GB-HBM3"
#define RTX_PRO_6000 "RTX-PRO-6000-96GB"
#define G_SIZES "12xlarge=4 24xlarge=4 48xlarge=8 metal=8 *=1" /* Of most of Amazon's G types. */

/* A family of instance types, or the value of a label that names the accelerator. A size that is
 * not listed gives only the model. */
static const struct family {
    const char *pattern; /* In lower case, with * for the size. */
    const char *product;
    const char *sizes; /* SIZE=GPUS, where the size * stands for any other. */
} families[] = {
    /* Amazon EC2 */
    {"p2.*", "Tesla-K80", "xlarge=1 8xlarge=8 16xlarge=16"},
    {"p3.*", "Tesla-V100-SXM2-16GB", "2xlarge=1 8xlarge=4 16xlarge=8"},
    {"p3dn.*", "Tesla-V100-SXM2-32GB", "24xlarge=8"},
    {"p4d.*", A100_40GB, "24xlarge=8"},
    {"p4de.*", A100_80GB, "24xlarge=8"},
    {"p5.*", H100, "4xlarge=1 48xlarge=8"},
    {"p5e.*", "NVIDIA-H200", "48xlarge=8"},
    {"p5en.*", "NVIDIA-H200", "48xlarge=8"},
    {"p6-b200.*", "NVIDIA-B200", "48xlarge=8"},
    {"p6-b300.*", "NVIDIA-B300-SXM6-AC", "48xlarge=8"},
    {"p6e-gb200.*", "NVIDIA-GB200", "36xlarge=4"},
    {"g4dn.*", "Tesla-T4", G_SIZES},
    {"g5.*", "NVIDIA-A10G", G_SIZES},
    {"g5g.*", "NVIDIA-T4G", "16xlarge=2 metal=2 *=1"},
    {"g6.*", "NVIDIA-L4", G_SIZES},
    {"gr6.*", "NVIDIA-L4", "4xlarge=1 8xlarge=1"},
    {"g6e.*", "NVIDIA-L40S", G_SIZES},
    {"g7e.*", RTX_PRO_6000, "12xlarge=2 24xlarge=4 48xlarge=8 *=1"},
    /* Azure */
    {"standard_nc*s_v3", "Tesla-V100-PCIE-16GB", "6=1 12=2 24=4 24r=4"},
    {"standard_nd*s_v2", "Tesla-V100-SXM2-32GB", "40=8 40r=8"},
    {"standard_nc*as_t4_v3", "Tesla-T4", "4=1 8=1 16=1 64=4"},
    {"standard_nv36*_a10_v5", "NVIDIA-A10", "ads=1 adms=1"},
    {"standard_nv72*_a10_v5", "NVIDIA-A10", "ads=2"},
    {"standard_nc*ads_a100_v4", "NVIDIA-A100-80GB-PCIe", "24=1 48=2 96=4"},
    {"standard_nd96asr*_v4", A100_40GB, "*=8"},
    {"standard_nd96ams*_v4", A100_80GB, "*=8"},
    {"standard_nc*_h100_v5", "NVIDIA-H100-NVL", "40ads=1 c40ads=1 80adis=2"},
    {"standard_nd96*_h100_v5", H100, "*=8"},
    {"standard_nd96*_h200_v5", "NVIDIA-H200", "*=8"},
    {"standard_nd128*_gb200_v6", "NVIDIA-GB200", "*=4"},
    {"standard_nd128*_gb300_v6", "NVIDIA-GB300", "*=4"},
    /* Google Compute Engine */
    {"a2-highgpu-*", A100_40GB, "1g=1 2g=2 4g=4 8g=8"},
    {"a2-megagpu-*", A100_40GB, "16g=16"},
    {"a2-ultragpu-*", A100_80GB, "1g=1 2g=2 4g=4 8g=8"},
    {"a3-highgpu-*", H100, "1g=1 2g=2 4g=4 8g=8"},
    {"a3-megagpu-*", H100, "8g=8"},
    {"a3-edgegpu-*", H100, "8g=8"},
    {"a3-ultragpu-*", "NVIDIA-H200", "8g=8"},
    {"a4-highgpu-*", "NVIDIA-B200", "8g=8"},
    {"a4x-highgpu-*", "NVIDIA-GB200", "4g=4"},
    {"g2-standard-*", "NVIDIA-L4", "4=1 8=1 12=1 16=1 32=1 24=2 48=4 96=8"},
    {"g4-standard-*", RTX_PRO_6000, "48=1 96=2 192=4 384=8"},
    /* GKE's accelerators, where they differ from a model's name. */
    {"nvidia-tesla-a100*", A100_40GB, ""},
    {"nvidia-tesla-t4*", "Tesla-T4", ""},
    {"nvidia-l4-*", "NVIDIA-L4", ""},
    {"nvidia-h100-*80gb", H100, ""},
    {"nvidia-rtx-pro-6000*", RTX_PRO_6000, ""},
};

static const char *first_label(const struct mig_node_spec *node, const char *const *keys)
{
    for (; *keys; keys++)
        if (mig_node_label(node, *keys))
            return mig_node_label(node, *keys);
    return NULL;
}

static unsigned gpus_of_size(const char *sizes, const char *size)
{
    g_auto(GStrv) entries = g_strsplit_set(sizes, " =", -1);

    for (char **entry = entries; *entry; entry += 2)
        if (g_str_equal(*entry, size) || g_str_equal(*entry, "*"))
            return (unsigned)g_ascii_strtoull(entry[1], NULL, 10);
    return 0;
}

static struct cloud_gpus look_up(const char *label)
{
    g_autofree char *lower = g_ascii_strdown(label ? label : "", -1);
    const char *name =
        g_str_has_prefix(lower, "ml.") ? lower + strlen("ml.") : lower; /* SageMaker */

    for (const struct family *family = families;
         *name && family < families + G_N_ELEMENTS(families); family++) {
        size_t before = strcspn(family->pattern, "*");
        const char *after = family->pattern + before + 1;

        if (strncmp(name, family->pattern, before) != 0 || !g_str_has_suffix(name + before, after))
            continue;

        g_autofree char *size = g_strndup(name + before, strlen(name) - before - strlen(after));

        return (struct cloud_gpus){family->product, gpus_of_size(family->sizes, size),
                                   g_str_has_prefix(name, "standard_")};
    }
    return (struct cloud_gpus){0};
}

/* Karpenter and EKS Auto Mode label the nodes of any instance type. */
#define PROVISIONER_LABELS(what)                                                                   \
    KEYS("karpenter.k8s.aws/instance-gpu-" what, "eks.amazonaws.com/instance-gpu-" what,           \
         "karpenter.azure.com/sku-gpu-" what)

const char *instance_type_of(const struct mig_node_spec *node)
{
    return first_label(
        node, KEYS("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"));
}

struct cloud_gpus cloud_gpus_of(const struct mig_node_spec *node)
{
    struct cloud_gpus gpus = look_up(instance_type_of(node));
    const char *accelerator = mig_node_label(node, GKE_LABEL("accelerator"));
    const char *maker = first_label(node, PROVISIONER_LABELS("manufacturer"));
    const char *count = first_label(node, PROVISIONER_LABELS("count"));
    guint64 number = 0;

    if (accelerator && g_str_has_prefix(accelerator, "nvidia-")) {
        const char *product = look_up(accelerator).product;

        gpus.product = product ? product : accelerator;
    }
    if (maker && g_ascii_strcasecmp(maker, "nvidia") != 0)
        return gpus;
    if (!gpus.product)
        gpus.product = first_label(node, PROVISIONER_LABELS("name"));
    if (!gpus.count && count &&
        g_ascii_string_to_unsigned(count, 10, 1, MIG_MAX_GPUS_PER_NODE, &number, NULL))
        gpus.count = (unsigned)number;
    return gpus;
}
