/* The subset of CEL: what it accepts, and where it says that it stops. */
#include "policies/tests/testing.h"
#include "traces/input/document.h"
#include "traces/kube/dra/cel.h"

#define ATTRIBUTE "device.attributes['gpu.nvidia.com']."
#define CAPACITY "device.capacity[\"gpu.nvidia.com\"]."

/* `expected` is "yes", "no", the key that the device lacks, or a part of the error. */
static void check(const char *text, const char *expected)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    struct value expression = {.kind = VALUE_TEXT, .text = text, .at = {"claim.yaml", 9}};
    const struct value *device =
        document_from_text("{attributes: {productName: {string: NVIDIA A100}, index: {int: 2}, "
                           "driverVersion: {version: 580.105.8}},"
                           " capacity: {memory: {value: 9984Mi}}}",
                           "device", expression.at, arena, NULL);
    enum cel_verdict verdict = CEL_REJECTS;
    struct phrase missing = {""};

    if (cel_evaluate(&expression, device, &verdict, &missing, &error))
        assert_string_equal(verdict == CEL_LACKS_A_KEY ? missing.text
                            : verdict == CEL_ACCEPTS   ? "yes"
                                                       : "no",
                            expected);
    else
        assert_contains(error->message, expected);
}

static void selectors_compare_attributes_and_capacities(void **state)
{
    (void)state;
    check("device.driver == 'gpu.nvidia.com' && !(" ATTRIBUTE "index != 2)", "yes");
    check(CAPACITY "memory.isGreaterThan(quantity('9Gi'))\n&& // under ten\n" CAPACITY
                   "memory.isLessThan(quantity('10Gi'))",
          "yes");
    check(CAPACITY "memory.compareTo(quantity('9984Mi')) >= 0", "yes");
    check(CAPACITY "memory.isGreaterThan(quantity('9.75Gi'))", "no");
    check(ATTRIBUTE "productName.lowerAscii().matches('^.*a100.*$')", "yes");
    check(ATTRIBUTE "productName.startsWith('A100')", "no");
    check(ATTRIBUTE "index in [0, 2] && " ATTRIBUTE
                    "driverVersion.isGreaterThan(semver('580.9.99'))",
          "yes");
    check("true || false && false", "yes");
    check("(true || false) && false", "no");
}

static void a_missing_key_matters_only_if_nothing_else_decides(void **state)
{
    (void)state;
    check(ATTRIBUTE "profile == '1g.5gb'", "profile");
    check(ATTRIBUTE "profile == '1g.5gb' && false", "no");
    check(ATTRIBUTE "profile == '1g.5gb' || true", "yes");
    check("has(" ATTRIBUTE "profile) || !has(" ATTRIBUTE "index)", "no");
}

static void anything_else_is_refused_with_its_position(void **state)
{
    (void)state;
    check("true &&\n  " ATTRIBUTE "index % 2 == 0",
          "claim.yaml:9: CEL selector, line 2, column 45, at \"% 2 == 0\": this operator is not "
          "supported");
    check("false && " ATTRIBUTE "productName.exists(x, x == 1)",
          "at \"exists(x, x == 1)\": this function is not supported");
    check("cel.bind(g, 1, g == 1)", "line 1, column 1");
    check(ATTRIBUTE "index == '2'", "at \"== '2'\"");
    check(CAPACITY "memory > quantity('1Gi')", "at \"> quantity");
    check(ATTRIBUTE "uuid == 'GPU-1'", "UUID or PCI address");
    check(ATTRIBUTE "index", "not true or false");
    check("device.driver == 'open", "expected a string");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_compare_attributes_and_capacities),
        cmocka_unit_test(a_missing_key_matters_only_if_nothing_else_decides),
        cmocka_unit_test(anything_else_is_refused_with_its_position),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
