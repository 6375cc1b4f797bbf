#include "traces/input/kept_objects.h"
#include "traces/input/objects.h"
#include "traces/tests/files.h"

#define PLENTY ((size_t)1 << 20)

static void describe(GString *text, const struct value *value)
{
    g_string_append_printf(text, "%s:%zu %s %d %d \"%s\" %zu(", value->at.path, value->at.line,
                           value->name, value->kind, value->is_literal, value->text, value->count);
    FOR_EACH_CHILD(child, value)
        describe(text, child);
    g_string_append_c(text, ')');
}

static bool note(void *text, const struct value *object, const struct value *list, GError **error)
{
    (void)error;
    g_string_append_printf(text, "\n%d %s: ", list != NULL, value_text(list, "kind", "-"));
    describe(text, object);
    return true;
}

/* Without `kept`, by the plain reader. */
static char *objects_in(struct kept_objects *kept, bool may_keep, const char *content)
{
    g_autoptr(Stream) stream = stream_open(write_file("f", content), (struct location){0}, NULL);
    GString *text = g_string_new(NULL);
    struct object_sink sink = {note, text};

    if (!(kept ? kept_objects_read(kept, may_keep, stream, &sink, NULL)
               : objects_read(stream, &sink, NULL)))
        g_string_append(text, " refused");
    return g_string_free(text, false);
}

static void assert_read_as(struct kept_objects *kept, bool may_keep, const char *content,
                           const char *expected_content)
{
    g_autofree char *expected = objects_in(NULL, false, expected_content);
    g_autofree char *found = objects_in(kept, may_keep, content);

    assert_string_equal(found, expected);
}

#define OTHER "{\"kind\": \"Other\"}"

static void kept_objects_are_those_that_were_parsed(void **state)
{
    const char *const *files =
        KEYS("{\"kind\": \"PodList\", \"metadata\": {},\n\"items\": [{\"a\": [1, \"1\", null]},\n"
             "{\"a\": {\"b\": \"\", \"c\": []}, \"d\": true}]}\n{\"kind\": \"Pod\"}",
             "[{\"a\": 1},\n{\"kind\": \"List\", \"items\": [{\"a\": 2}, {\"a\": 2}]}]",
             "kind: A\nx: &x {y: [1, ~]}\nz: {<<: *x}\n---\nitems:\n- a: 1\n- null\nkind: List\n",
             "items: []\n");

    (void)state;
    for (; *files; files++) {
        g_autoptr(Arena) arena = arena_create();
        struct kept_objects *kept = kept_objects_create(arena, PLENTY);

        assert_read_as(kept, true, *files, *files);
        assert_read_as(kept, false, OTHER, *files);
    }
}

static void a_file_is_not_kept_unasked_or_in_part(void **state)
{
    g_autoptr(Arena) arena = arena_create();
    struct kept_objects *kept = kept_objects_create(arena, PLENTY);
    g_autoptr(GString) large = g_string_new(NULL);

    (void)state;
    for (size_t i = 0; i < PLENTY / 32; i++)
        g_string_append(large, "{\"a\": 1}\n");
    assert_read_as(kept, false, "kind: A\n", "kind: A\n");
    assert_read_as(kept, true, "{\"a\": 1} {\"cut", "{\"a\": 1} {\"cut");
    assert_read_as(kept, true, large->str, large->str);
    assert_read_as(kept, false, OTHER, OTHER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_objects_are_those_that_were_parsed),
        cmocka_unit_test(a_file_is_not_kept_unasked_or_in_part),
    };

    return RUN_WITH_FILES(tests);
}
