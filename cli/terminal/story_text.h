/* A pod's story, for a person or as JSON. */
#ifndef CLI_TERMINAL_STORY_TEXT_H
#define CLI_TERMINAL_STORY_TEXT_H

#include "sim/explain/story.h"
#include "sim/results/json_writer.h"

/* Without `all`, the middle of a long story is summed up. */
void story_print(const struct story *story, bool all);

/* What the drawings mean, if the stories have any. */
void story_print_key(const GPtrArray *stories);

void story_write_json(yajl_gen json, const struct story *story, const char *policy);

#endif
