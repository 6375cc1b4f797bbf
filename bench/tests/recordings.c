#include "bench/tests/recordings.h"

#include "sim/results/json_writer.h"
#include "traces/input/objects.h"

struct walk {
    unsigned (*check)(const struct value *recorded);
    unsigned decisions;
};

static bool take(void *data, const struct value *recorded, const struct value *list, GError **error)
{
    struct walk *walk = data;

    (void)list, (void)error;
    walk->decisions += walk->check(recorded);
    return true;
}

unsigned for_each_recording(const char *file, unsigned (*check)(const struct value *recorded))
{
    g_autoptr(Stream) stream = stream_open(file, (struct location){0}, NULL);
    struct walk walk = {check, 0};

    assert_true(stream && objects_read(stream, &(struct object_sink){take, &walk}, NULL));
    return walk.decisions;
}

void write_objects(const char *file, const struct value *list, const char *key)
{
    yajl_gen json = json_begin();

    json_open_list(json, NULL);
    FOR_EACH_CHILD(entry, list)
        if (!key || value_get(entry, key))
            json_value(json, NULL, key ? value_get(entry, key) : entry);
    json_close_list(json);

    g_autofree char *text = json_finish(json);

    write_file(file, text);
}

int64_t number_of(const struct value *value)
{
    return value ? g_ascii_strtoll(value->text, NULL, 10) : -1;
}
