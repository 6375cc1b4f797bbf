/* libFuzzer's entry. The variable PARSER names the parser; see run.sh. */
#include <glib.h>
#include <stdint.h>

#include "bench/measure/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);

    fuzz_parser(g_getenv("PARSER"), text);
    return 0;
}
