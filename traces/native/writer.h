/* Writes pods as a native trace, which reads back as the same pods. */
#ifndef TRACES_NATIVE_WRITER_H
#define TRACES_NATIVE_WRITER_H

#include "traces/loader/loader.h"

/* Receives the text piece by piece. */
typedef void text_sink_f(void *data, const char *text, size_t size);

void native_write(const struct loader *loader, const GArray *pods, text_sink_f *sink, void *data);

#endif
