/* Indented JSON with exact numbers. A NULL key writes an element of a list. */
#ifndef SIM_RESULTS_JSON_WRITER_H
#define SIM_RESULTS_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <yajl/yajl_gen.h>

#include "traces/input/value.h"

yajl_gen json_begin(void);
char *json_finish(yajl_gen json); /* Frees the writer; free the text with g_free(). */

void json_open_map(yajl_gen json, const char *key);
void json_open_list(yajl_gen json, const char *key);
void json_close_map(yajl_gen json);
void json_close_list(yajl_gen json);

void json_text(yajl_gen json, const char *key, const char *text); /* NULL is null. */
void json_count(yajl_gen json, const char *key, uint64_t count);
void json_boolean(yajl_gen json, const char *key, bool value);
void json_null(yajl_gen json, const char *key);

/* A tree as it was read. Every scalar is written as a string. */
void json_value(yajl_gen json, const char *key, const struct value *value);

/* The same, but what reads as a number or a boolean is written as one. */
void json_typed_value(yajl_gen json, const char *key, const struct value *value);

/* With the fewest digits that read back as the same double. */
struct phrase phrase_exact(double value);
void json_real(yajl_gen json, const char *key, double value);
void json_reals(yajl_gen json, const char *key, const double *values, size_t count);
void json_texts(yajl_gen json, const char *key, const GPtrArray *texts);

#endif
