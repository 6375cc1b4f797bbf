/* The built-in GPU models. tests/data/mig_geometry.json holds the evidence for each MIG figure,
 * and a test keeps this table equal to it. */
#include "migpolicy/model.h"

#define UNK MIG_UNKNOWN
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PROFILES(array) .profiles = (array), .profile_count = COUNT(array)
#define PRODUCTS(...)                                                                              \
    .products = (const struct mig_product[]){__VA_ARGS__},                                         \
    .product_count = COUNT(((const struct mig_product[]){__VA_ARGS__}))
#define WITHOUT_MIG(model_name, family, capability, mib, ...)                                      \
    {                                                                                              \
        .name = (model_name), .architecture = (family), .compute_capability = (capability),        \
        .memory_mib = (mib), .multiprocessors = UNK, PRODUCTS(__VA_ARGS__)                         \
    }

/* Columns: name, id, compute slices, memory slices, starts, most instances, MiB, multiprocessors,
 * engines (copy, decoder, encoder, JPEG, OFA), media extension. */
static const struct mig_profile a100_40gb[] = {
    {"1g.5gb", 19, 1, 1, 0x7F, 7, 4864, 14, {1, 0, 0, 0, 0}, false},
    {"1g.5gb+me", 20, 1, 1, 0x7F, 1, 4864, 14, {1, 1, 0, 1, 1}, true},
    {"1g.10gb", 15, 1, 2, 0x55, 4, 9984, 14, {1, 1, 0, 0, 0}, false},
    {"2g.10gb", 14, 2, 2, 0x15, 3, 9984, 28, {2, 1, 0, 0, 0}, false},
    {"3g.20gb", 9, 3, 4, 0x11, 2, 20096, 42, {3, 2, 0, 0, 0}, false},
    {"4g.20gb", 5, 4, 4, 0x01, 1, 20096, 56, {4, 2, 0, 0, 0}, false},
    {"7g.40gb", 0, 7, 8, 0x01, 1, 40320, 98, {7, 5, 0, 1, 1}, false},
};

static const struct mig_profile a100_80gb[] = {
    {"1g.10gb", 19, 1, 1, 0x7F, 7, 9728, 14, {1, 0, 0, 0, 0}, false},
    {"1g.10gb+me", 20, 1, 1, 0x7F, 1, 9728, 14, {1, 1, 0, 1, 1}, true},
    {"1g.20gb", 15, 1, 2, 0x55, 4, 19968, 14, {1, 1, 0, 0, 0}, false},
    {"2g.20gb", 14, 2, 2, 0x15, 3, 19968, 28, {2, 1, 0, 0, 0}, false},
    {"3g.40gb", 9, 3, 4, 0x11, 2, 40192, 42, {3, 2, 0, 0, 0}, false},
    {"4g.40gb", 5, 4, 4, 0x01, 1, 40192, 56, {4, 2, 0, 0, 0}, false},
    {"7g.80gb", 0, 7, 8, 0x01, 1, 80896, 98, {7, 5, 0, 1, 1}, false},
};

static const struct mig_profile h100_sxm_80gb[] = {
    {"1g.10gb", 19, 1, 1, 0x7F, 7, 9984, 16, {1, 1, 0, 1, 0}, false},
    {"1g.10gb+me", 20, 1, 1, 0x7F, 1, 9984, 16, {1, 1, 0, 1, 1}, true},
    {"1g.20gb", 15, 1, 2, 0x55, 4, 20096, 26, {1, 1, 0, 1, 0}, false},
    {"2g.20gb", 14, 2, 2, 0x15, 3, 20096, 32, {2, 2, 0, 2, 0}, false},
    {"3g.40gb", 9, 3, 4, 0x11, 2, 40448, 60, {3, 3, 0, 3, 0}, false},
    {"4g.40gb", 5, 4, 4, 0x01, 1, 40448, 64, {4, 4, 0, 4, 0}, false},
    {"7g.80gb", 0, 7, 8, 0x01, 1, 81152, 132, {8, 7, 0, 7, 1}, false},
};

static const struct mig_profile h100_pcie_80gb[] = {
    {"1g.10gb", 19, 1, 1, 0x7F, 7, 9984, 14, {1, 1, 0, 1, 0}, false},
    {"1g.10gb+me", 20, 1, 1, 0x7F, 1, 9984, 14, {1, 1, 0, 1, 1}, true},
    {"1g.20gb", 15, 1, 2, 0x55, 4, 20096, 14, {1, 1, 0, 1, 0}, false},
    {"2g.20gb", 14, 2, 2, 0x15, 3, 20096, 30, {2, 2, 0, 2, 0}, false},
    {"3g.40gb", 9, 3, 4, 0x11, 2, 40448, 46, {3, 3, 0, 3, 0}, false},
    {"4g.40gb", 5, 4, 4, 0x01, 1, 40448, 62, {4, 4, 0, 4, 0}, false},
    {"7g.80gb", 0, 7, 8, 0x01, 1, 81152, 114, {8, 7, 0, 7, 1}, false},
};

static const struct mig_profile h100_nvl_94gb[] = {
    {"1g.12gb", 19, 1, 1, 0x7F, 7, 11008, 16, {1, 1, 0, 1, 0}, false},
    {"1g.12gb+me", 20, 1, 1, 0x7F, 1, 11008, 16, {1, 1, 0, 1, 1}, true},
    {"1g.24gb", 15, 1, 2, 0x55, 4, 22144, 26, {1, 1, 0, 1, 0}, false},
    {"2g.24gb", 14, 2, 2, 0x15, 3, 22144, 32, {2, 2, 0, 2, 0}, false},
    {"3g.47gb", 9, 3, 4, 0x11, 2, 47488, 60, {3, 3, 0, 3, 0}, false},
    {"4g.47gb", 5, 4, 4, 0x01, 1, 47488, 64, {4, 4, 0, 4, 0}, false},
    {"7g.94gb", 0, 7, 8, 0x01, 1, 95360, 132, {8, 7, 0, 7, 1}, false},
};

static const struct mig_profile h200_141gb[] = {
    {"1g.18gb", 19, 1, 1, 0x7F, 7, 16384, 16, {1, 1, 0, 1, 0}, false},
    {"1g.18gb+me", 20, 1, 1, 0x7F, 1, 16384, 16, {1, 1, 0, 1, 1}, true},
    {"1g.35gb", 15, 1, 2, 0x55, 4, 33024, 26, {1, 1, 0, 1, 0}, false},
    {"2g.35gb", 14, 2, 2, 0x15, 3, 33024, 32, {2, 2, 0, 2, 0}, false},
    {"3g.71gb", 9, 3, 4, 0x11, 2, 71168, 60, {3, 3, 0, 3, 0}, false},
    {"4g.71gb", 5, 4, 4, 0x01, 1, 71168, 64, {4, 4, 0, 4, 0}, false},
    {"7g.141gb", 0, 7, 8, 0x01, 1, 143104, 132, {8, 7, 0, 7, 1}, false},
};

static const struct mig_profile gh200_96gb[] = {
    {"1g.12gb", 19, 1, 1, 0x7F, 7, 11264, 16, {1, 1, 0, 1, 0}, false},
    {"1g.12gb+me", 20, 1, 1, 0x7F, 1, 11264, 16, {1, 1, 0, 1, 1}, true},
    {"1g.24gb", 15, 1, 2, 0x55, 4, 23552, 26, {1, 1, 0, 1, 0}, false},
    {"2g.24gb", 14, 2, 2, 0x15, 3, 23552, 32, {2, 2, 0, 2, 0}, false},
    {"3g.48gb", 9, 3, 4, 0x11, 2, 47616, 60, {3, 3, 0, 3, 0}, false},
    {"4g.48gb", 5, 4, 4, 0x01, 1, 47616, 64, {4, 4, 0, 4, 0}, false},
    {"7g.96gb", 0, 7, 8, 0x01, 1, 95232, 132, {8, 7, 0, 7, 1}, false},
};

static const struct mig_profile gh200_144gb[] = {
    {"1g.18gb", 19, 1, 1, 0x7F, 7, 17920, 16, {1, 1, 0, 1, 0}, false},
    {"1g.18gb+me", 20, 1, 1, 0x7F, 1, 17920, 16, {1, 1, 0, 1, 1}, true},
    {"1g.36gb", 15, 1, 2, 0x55, 4, 36096, 26, {1, 1, 0, 1, 0}, false},
    {"2g.36gb", 14, 2, 2, 0x15, 3, 36096, 32, {2, 2, 0, 2, 0}, false},
    {"3g.72gb", 9, 3, 4, 0x11, 2, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
    {"4g.72gb", 5, 4, 4, 0x01, 1, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
    {"7g.144gb", 0, 7, 8, 0x01, 1, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
};

static const struct mig_profile a30_24gb[] = {
    {"1g.6gb", 14, 1, 1, 0x0F, 4, 5952, 14, {1, 1, 0, 0, 0}, false},
    {"1g.6gb+me", 21, 1, 1, 0x0F, 1, 5952, 14, {1, 1, 0, 1, 1}, true},
    {"2g.12gb", 5, 2, 2, 0x05, 2, 11968, 28, {2, 2, 0, 0, 0}, false},
    {"2g.12gb+me", 6, 2, 2, 0x05, 1, 11968, 28, {2, 2, 0, 1, 1}, true},
    {"4g.24gb", 0, 4, 4, 0x01, 1, 24000, 56, {4, 4, 0, 1, 1}, false},
};

static const struct mig_profile b200_180gb[] = {
    {"1g.23gb", 19, 1, 1, 0x7F, 7, 20992, 18, {2, 1, 0, 1, 0}, false},
    {"1g.23gb+me", 20, 1, 1, 0x7F, 1, 20992, 18, {2, 1, 0, 1, 1}, true},
    {"1g.45gb", 15, 1, 2, 0x55, 4, 45312, 30, {2, 1, 0, 1, 0}, false},
    {"2g.45gb", 14, 2, 2, 0x15, 3, 45312, 36, {4, 2, 0, 2, 0}, false},
    {"3g.90gb", 9, 3, 4, 0x11, 2, 91136, UNK, {6, UNK, UNK, UNK, 0}, false},
    {"4g.90gb", 5, 4, 4, 0x01, 1, UNK, UNK, {8, UNK, UNK, UNK, 0}, false},
    {"7g.180gb", 0, 7, 8, 0x01, 1, UNK, UNK, {16, UNK, UNK, UNK, 1}, false},
};

static const struct mig_profile gb200_186gb[] = {
    {"1g.23gb", 19, 1, 1, 0x7F, 7, 22528, 18, {2, 1, 0, 1, 0}, false},
    {"1g.23gb+me", 20, 1, 1, 0x7F, 1, 22528, 18, {2, 1, 0, 1, 1}, true},
    {"1g.47gb", 15, 1, 2, 0x55, 4, 46592, 32, {2, 1, 0, 1, 0}, false},
    {"2g.47gb", 14, 2, 2, 0x15, 3, 46592, 38, {4, 2, 0, 2, 0}, false},
    {"3g.93gb", 9, 3, 4, 0x11, 2, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
    {"4g.93gb", 5, 4, 4, 0x01, 1, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
    {"7g.186gb", 0, 7, 8, 0x01, 1, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, false},
};

static const struct mig_profile rtx_pro_6000_96gb[] = {
    {"1g.24gb", 14, 1, 3, 0x249, 4, 24192, 46, {1, 1, 1, 1, 0}, false},
    {"1g.24gb+me", 21, 1, 3, 0x249, 1, 24192, 46, {1, 1, 1, 1, 1}, true},
    {"1g.24gb+gfx", 47, 1, 3, 0x249, 4, 24192, 46, {1, 1, 1, 1, 0}, false},
    {"1g.24gb+me.all", 65, 1, 3, 0x249, 1, 24192, 46, {1, 4, 4, 4, 1}, true},
    {"1g.24gb-me", 67, 1, 3, 0x249, 4, 24192, 46, {1, 0, 0, 0, 0}, false},
    {"2g.48gb", 5, 2, 6, 0x41, 2, 48512, 94, {2, 2, 2, 2, 0}, false},
    {"2g.48gb+gfx", 35, 2, 6, 0x41, 2, 48512, 94, {2, 2, 2, 2, 0}, false},
    {"2g.48gb+me.all", 64, 2, 6, 0x41, 1, 48512, 94, {2, 4, 4, 4, 1}, true},
    {"2g.48gb-me", 66, 2, 6, 0x41, 2, 48512, 94, {2, 0, 0, 0, 0}, false},
    {"4g.96gb", 0, 4, 12, 0x01, 1, 97280, 188, {4, 4, 4, 4, 1}, false},
    {"4g.96gb+gfx", 32, 4, 12, 0x01, 1, 97280, 188, {4, 4, 4, 4, 1}, false},
};

/* Boards for which the sources give only the profiles' names and counts. The slices and starts are
 * inferred from a like board; tests/data/inferred_models.json says from which. */
#define NAMED(name, compute, memory, starts, most, media)                                          \
    {                                                                                              \
        name, UNK, compute, memory, starts, most, UNK, UNK, {UNK, UNK, UNK, UNK, UNK}, media       \
    }
#define SEVEN_SLICES(eighth, quarter, half, all)                                                   \
    NAMED("1g." #eighth "gb", 1, 1, 0x7F, 7, false),                                               \
        NAMED("1g." #eighth "gb+me", 1, 1, 0x7F, 1, true),                                         \
        NAMED("1g." #quarter "gb", 1, 2, 0x55, 4, false),                                          \
        NAMED("2g." #quarter "gb", 2, 2, 0x15, 3, false),                                          \
        NAMED("3g." #half "gb", 3, 4, 0x11, 2, false),                                             \
        NAMED("4g." #half "gb", 4, 4, 0x01, 1, false),                                             \
        NAMED("7g." #all "gb", 7, 8, 0x01, 1, false)
#define TWO_SLICES(half, all)                                                                      \
    NAMED("1g." #half "gb", 1, 1, 0x03, 2, false), NAMED("2g." #all "gb", 2, 2, 0x01, 1, false)
#define INFERRED(model_name, family, capability, mib, compute, memory, array, ...)                 \
    {                                                                                              \
        .name = (model_name), .architecture = (family), .compute_capability = (capability),        \
        .memory_mib = (mib), .multiprocessors = UNK, .compute_slices = (compute),                  \
        .memory_slices = (memory), PROFILES(array), PRODUCTS(__VA_ARGS__)                          \
    }

static const struct mig_profile seven_in_40gb[] = {SEVEN_SLICES(5, 10, 20, 40)};
static const struct mig_profile seven_in_80gb[] = {SEVEN_SLICES(10, 20, 40, 80)};
static const struct mig_profile seven_in_94gb[] = {SEVEN_SLICES(12, 24, 47, 94)};
static const struct mig_profile seven_in_96gb[] = {SEVEN_SLICES(12, 24, 48, 96)};
static const struct mig_profile seven_in_141gb[] = {SEVEN_SLICES(18, 35, 71, 141)};
static const struct mig_profile seven_in_189gb[] = {SEVEN_SLICES(24, 47, 95, 189)};
static const struct mig_profile seven_in_269gb[] = {SEVEN_SLICES(34, 67, 135, 269)};
static const struct mig_profile seven_in_278gb[] = {SEVEN_SLICES(35, 70, 139, 278)};
static const struct mig_profile two_in_32gb[] = {TWO_SLICES(16, 32)};
static const struct mig_profile two_in_48gb[] = {TWO_SLICES(24, 48)};
static const struct mig_profile two_in_72gb[] = {TWO_SLICES(36, 72)};
static const struct mig_profile four_in_96gb[] = {
    NAMED("1g.24gb", 1, 3, 0x249, 4, false),     NAMED("1g.24gb+me", 1, 3, 0x249, 1, true),
    NAMED("1g.24gb+gfx", 1, 3, 0x249, 4, false), NAMED("1g.24gb+me.all", 1, 3, 0x249, 1, true),
    NAMED("1g.24gb-me", 1, 3, 0x249, 4, false),  NAMED("2g.48gb", 2, 6, 0x41, 2, false),
    NAMED("2g.48gb+gfx", 2, 6, 0x41, 2, false),  NAMED("2g.48gb+me.all", 2, 6, 0x41, 1, true),
    NAMED("2g.48gb-me", 2, 6, 0x41, 2, false),   NAMED("4g.96gb", 4, 12, 0x01, 1, false),
    NAMED("4g.96gb+gfx", 4, 12, 0x01, 1, false),
};

static const struct mig_model catalogue[] = {
    {.name = "A100-SXM4-40GB",
     .short_name = "a100-40gb",
     .architecture = "ampere",
     .compute_capability = "8.0",
     .memory_mib = 40960,
     .multiprocessors = 108,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(a100_40gb),
     PRODUCTS({"NVIDIA A100-SXM4-40GB", "NVIDIA-A100-SXM4-40GB", {0x20B010DE}},
              {"NVIDIA A100-PCIE-40GB", "NVIDIA-A100-PCIE-40GB", {0x20F110DE, 0x20B110DE}})},
    {.name = "A100-SXM4-80GB",
     .short_name = "a100-80gb",
     .architecture = "ampere",
     .compute_capability = "8.0",
     .memory_mib = 81920,
     .multiprocessors = 108,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(a100_80gb),
     PRODUCTS({"NVIDIA A100-SXM4-80GB", "NVIDIA-A100-SXM4-80GB", {0x20B210DE}},
              {"NVIDIA A100 80GB PCIe", "NVIDIA-A100-80GB-PCIe", {0x20B510DE}})},
    {.name = "H100-SXM5-80GB",
     .short_name = "h100-sxm-80gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = 81559,
     .multiprocessors = 132,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(h100_sxm_80gb),
     PRODUCTS({"NVIDIA H100 80GB HBM3", "NVIDIA-H100-80GB-HBM3", {0x233010DE}})},
    {.name = "H100-PCIe-80GB",
     .short_name = "h100-pcie-80gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = 81559,
     .multiprocessors = 114,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(h100_pcie_80gb),
     PRODUCTS({"NVIDIA H100 PCIe", "NVIDIA-H100-PCIe", {0x233110DE}})},
    {.name = "H100-NVL-94GB",
     .short_name = "h100-nvl-94gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = 95830,
     .multiprocessors = 132,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(h100_nvl_94gb),
     PRODUCTS({"NVIDIA H100 NVL", "NVIDIA-H100-NVL", {0x232110DE}})},
    {.name = "H200-141GB",
     .short_name = "h200-141gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = 143771,
     .multiprocessors = 132,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(h200_141gb),
     PRODUCTS({"NVIDIA H200", "NVIDIA-H200", {0x233510DE}},
              {"NVIDIA H200 NVL", "NVIDIA-H200-NVL", {0x233B10DE}})},
    {.name = "GH200-96GB",
     .short_name = "gh200-96gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = 97871,
     .multiprocessors = 132,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(gh200_96gb),
     PRODUCTS({"NVIDIA GH200 480GB", "NVIDIA-GH200-480GB", {0x234210DE}},
              {"NVIDIA GH200 120GB", "NVIDIA-GH200-120GB", {0x234210DE}})},
    {.name = "GH200-144GB",
     .short_name = "gh200-144gb",
     .architecture = "hopper",
     .compute_capability = "9.0",
     .memory_mib = UNK,
     .multiprocessors = UNK,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(gh200_144gb),
     PRODUCTS({"NVIDIA GH200 144G HBM3e", "NVIDIA-GH200-144G-HBM3e", {0x234810DE}})},
    {.name = "A30-24GB",
     .short_name = "a30-24gb",
     .architecture = "ampere",
     .compute_capability = "8.0",
     .memory_mib = 24576,
     .multiprocessors = 56,
     .compute_slices = 4,
     .memory_slices = 4,
     PROFILES(a30_24gb),
     PRODUCTS({"NVIDIA A30", "NVIDIA-A30", {0x20B710DE}})},
    {.name = "B200-180GB",
     .short_name = "b200-180gb",
     .architecture = "blackwell",
     .compute_capability = "10.0",
     .memory_mib = 183359,
     .multiprocessors = 148,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(b200_180gb),
     PRODUCTS({"NVIDIA B200", "NVIDIA-B200", {0x290110DE, 0x290910DE}})},
    {.name = "GB200-186GB",
     .short_name = "gb200-186gb",
     .architecture = "blackwell",
     .compute_capability = "10.0",
     .memory_mib = 189471,
     .multiprocessors = UNK,
     .compute_slices = 7,
     .memory_slices = 8,
     PROFILES(gb200_186gb),
     PRODUCTS({"NVIDIA GB200", "NVIDIA-GB200", {0x294110DE}})},
    {.name = "RTX-PRO-6000-96GB",
     .short_name = "rtx-pro-6000-96gb",
     .architecture = "blackwell",
     .compute_capability = "12.0",
     .memory_mib = 97887,
     .multiprocessors = 188,
     .compute_slices = 4,
     .memory_slices = 12,
     PROFILES(rtx_pro_6000_96gb),
     PRODUCTS({"NVIDIA RTX PRO 6000 Blackwell Server Edition",
               "NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition",
               {0x2BB510DE}})},
    INFERRED("A800-40GB", "ampere", "8.0", 40960, 7, 8, seven_in_40gb,
             {"NVIDIA A800 40GB Active", "NVIDIA-A800-40GB-Active", {0x20F610DE}},
             {"NVIDIA A800-SXM4-40GB", "NVIDIA-A800-SXM4-40GB", {0x20BD10DE}}),
    INFERRED("A800-80GB", "ampere", "8.0", 81920, 7, 8, seven_in_80gb,
             {"NVIDIA A800-SXM4-80GB", "NVIDIA-A800-SXM4-80GB", {0x20F310DE}},
             {"NVIDIA A800 80GB PCIe", "NVIDIA-A800-80GB-PCIe", {0x20F510DE}},
             {"NVIDIA A800 80GB PCIe LC", "NVIDIA-A800-80GB-PCIe-LC", {0x20F510DE}}),
    INFERRED("PG509-210", "ampere", "8.0", 81920, 7, 8, seven_in_80gb,
             {"NVIDIA PG509-210", "NVIDIA-PG509-210", {0x20B210DE}}),
    INFERRED("PG506-232", "ampere", "8.0", UNK, 7, 8, seven_in_96gb,
             {"NVIDIA PG506-232", "NVIDIA-PG506-232", {0x20B610DE}}),
    INFERRED("H800-SXM-80GB", "hopper", "9.0", 81559, 7, 8, seven_in_80gb,
             {"NVIDIA H800", "NVIDIA-H800", {0x232410DE}}),
    INFERRED("H800-PCIe-80GB", "hopper", "9.0", 81559, 7, 8, seven_in_80gb,
             {"NVIDIA H800 PCIe", "NVIDIA-H800-PCIe", {0x232210DE}}),
    INFERRED("H800-NVL-94GB", "hopper", "9.0", 95830, 7, 8, seven_in_94gb,
             {"NVIDIA H800 NVL", "NVIDIA-H800-NVL", {0x233A10DE}}),
    INFERRED("H100-SXM5-94GB", "hopper", "9.0", 95830, 7, 8, seven_in_94gb,
             {"NVIDIA H100", "NVIDIA-H100", {0x233910DE}}),
    INFERRED("H100-96GB", "hopper", "9.0", 97871, 7, 8, seven_in_96gb,
             {"NVIDIA H100 96GB", "NVIDIA-H100-96GB", {0x233D10DE}}),
    INFERRED("H20-96GB", "hopper", "9.0", 97871, 7, 8, seven_in_96gb,
             {"NVIDIA H20", "NVIDIA-H20", {0x232910DE}}),
    INFERRED("H20-141GB", "hopper", "9.0", 143771, 7, 8, seven_in_141gb,
             {"NVIDIA H20-3e", "NVIDIA-H20-3e", {0x232C10DE}}),
    INFERRED("GB200-189GB", "blackwell", "10.0", 189471, 7, 8, seven_in_189gb,
             {"NVIDIA GB200", "NVIDIA-GB200", {0x294110DE}}),
    INFERRED("B300-269GB", "blackwell", "10.3", 275040, 7, 8, seven_in_269gb,
             {"NVIDIA B300 SXM6 AC", "NVIDIA-B300-SXM6-AC", {0x318210DE}}),
    INFERRED("GB300-278GB", "blackwell", "10.3", 284208, 7, 8, seven_in_278gb,
             {"NVIDIA GB300", "NVIDIA-GB300", {0x31C210DE, 0x31C310DE}}),
    INFERRED("RTX-PRO-6000-Workstation-96GB", "blackwell", "12.0", 97887, 4, 12, four_in_96gb,
             {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition",
              "NVIDIA-RTX-PRO-6000-Blackwell-Workstation-Edition",
              {0x2BB110DE}},
             {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition",
              "NVIDIA-RTX-PRO-6000-Blackwell-Max-Q-Workstation-Edition",
              {0x2BB410DE}}),
    INFERRED("RTX-PRO-5000-48GB", "blackwell", "12.0", UNK, 2, 2, two_in_48gb,
             {"NVIDIA RTX PRO 5000 Blackwell", "NVIDIA-RTX-PRO-5000-Blackwell", {0x2BB310DE}}),
    INFERRED(
        "RTX-PRO-5000-72GB", "blackwell", "12.0", UNK, 2, 2, two_in_72gb,
        {"NVIDIA RTX PRO 5000 72GB Blackwell", "NVIDIA-RTX-PRO-5000-72GB-Blackwell", {0x2BB310DE}}),
    INFERRED("RTX-PRO-4500-32GB", "blackwell", "12.0", UNK, 2, 2, two_in_32gb,
             {"NVIDIA RTX PRO 4500 Blackwell", "NVIDIA-RTX-PRO-4500-Blackwell", {0x2C3110DE}},
             {"NVIDIA RTX PRO 4500 Blackwell Server Edition",
              "NVIDIA-RTX-PRO-4500-Blackwell-Server-Edition",
              {0x2C3A10DE}}),
    /* The memory is what nvidia-smi shows with ECC on. The V100 comes in two sizes. */
    WITHOUT_MIG("P100", "pascal", "6.0", 16384,
                {"Tesla P100-PCIE-16GB", "Tesla-P100-PCIE-16GB", {0}},
                {"Tesla P100-SXM2-16GB", "Tesla-P100-SXM2-16GB", {0}}),
    WITHOUT_MIG("V100", "volta", "7.0", UNK, {"Tesla V100-SXM2-16GB", "Tesla-V100-SXM2-16GB", {0}},
                {"Tesla V100-SXM2-32GB", "Tesla-V100-SXM2-32GB", {0}},
                {"Tesla V100-PCIE-16GB", "Tesla-V100-PCIE-16GB", {0}},
                {"Tesla V100-PCIE-32GB", "Tesla-V100-PCIE-32GB", {0}}),
    WITHOUT_MIG("T4", "turing", "7.5", 15360, {"Tesla T4", "Tesla-T4", {0}}),
    WITHOUT_MIG("A10", "ampere", "8.6", 23028, {"NVIDIA A10", "NVIDIA-A10", {0}}),
    WITHOUT_MIG("A10G", "ampere", "8.6", 23028, {"NVIDIA A10G", "NVIDIA-A10G", {0}}),
    WITHOUT_MIG("A40", "ampere", "8.6", 46068, {"NVIDIA A40", "NVIDIA-A40", {0}}),
    WITHOUT_MIG("L4", "ada-lovelace", "8.9", 23034, {"NVIDIA L4", "NVIDIA-L4", {0}}),
    WITHOUT_MIG("L40", "ada-lovelace", "8.9", 46068, {"NVIDIA L40", "NVIDIA-L40", {0}}),
    WITHOUT_MIG("L40S", "ada-lovelace", "8.9", 46068, {"NVIDIA L40S", "NVIDIA-L40S", {0}}),
};

size_t mig_catalogue_size(void)
{
    return COUNT(catalogue);
}

const struct mig_model *mig_catalogue_model(size_t index)
{
    return index < COUNT(catalogue) ? &catalogue[index] : NULL;
}

const struct mig_model *mig_catalogue_find(const char *name)
{
    for (size_t i = 0; i < COUNT(catalogue); i++)
        if (mig_model_is_called(&catalogue[i], name))
            return &catalogue[i];
    return NULL;
}
