/* Evaluates while it parses. Both sides of every operator are visited, so all is checked. */
#include "traces/kube/dra/cel.h"

#include <string.h>

#include "traces/kube/dra/cel_value.h"

#define MAX_LENGTH 10240 /* Kubernetes' own limit. */

struct parser {
    const char *at;
    const struct value *device;
    struct arena *arena;
    unsigned depth;
    const char *failed_at;
    const char *problem;
};

static struct cel_value fail(struct parser *parser, const char *at, const char *problem)
{
    if (!parser->problem) {
        parser->failed_at = at;
        parser->problem = problem;
    }
    parser->at += strlen(parser->at);
    return (struct cel_value){.type = CEL_INVALID};
}

static struct cel_value checked(struct parser *parser, const char *at, struct cel_value value)
{
    return value.type == CEL_INVALID
               ? fail(parser, at, "this is not supported, or not for values of these types")
               : value;
}

static const char *next_token(struct parser *parser)
{
    for (;; parser->at += strcspn(parser->at, "\n")) {
        parser->at += strspn(parser->at, " \t\r\n");
        if (!g_str_has_prefix(parser->at, "//"))
            return parser->at;
    }
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool accept(struct parser *parser, const char *token)
{
    size_t length = strlen(token);

    if (strncmp(next_token(parser), token, length) != 0 ||
        (is_word_character(*token) && is_word_character(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

static void expect(struct parser *parser, const char *token)
{
    if (!accept(parser, token))
        fail(parser, parser->at, arena_printf(parser->arena, "expected \"%s\"", token));
}

static const char *read_word(struct parser *parser)
{
    const char *start = next_token(parser);

    while (is_word_character(*parser->at))
        parser->at++;
    return arena_text_of(parser->arena, start, (size_t)(parser->at - start));
}

static const char *read_string(struct parser *parser)
{
    const char *start = next_token(parser);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = start + 1;

    for (; (*start == '\'' || *start == '"') && *at && *at != *start; at++) {
        if (*at == '\\' && (!*++at || !strchr("\\'\"", *at)))
            break;
        g_string_append_c(text, *at);
    }
    if ((*start == '\'' || *start == '"') && *at == *start)
        parser->at = at + 1;
    else
        fail(parser, start, "expected a string in quotes, with no escapes but \\\\, \\' and \\\"");
    return arena_text(parser->arena, text->str);
}

/* .name or ['name'] */
static const char *read_key(struct parser *parser)
{
    if (accept(parser, "."))
        return read_word(parser);
    expect(parser, "[");

    const char *key = read_string(parser);

    expect(parser, "]");
    return key;
}

bool cel_is_identity(const char *attribute)
{
    return g_str_has_prefix(attribute, "resource.kubernetes.io/") ||
           g_strv_contains(KEYS("uuid", "parentUUID", "pcieBusID", "pciBusID"), attribute);
}

const char *device_driver(const struct value *device)
{
    return value_text(device, "driver", NVIDIA_DRIVER);
}

bool device_is_shareable(const struct value *device)
{
    bool shareable = false;

    return value_get_boolean(device, "allowMultipleAllocations", &shareable, NULL) && shareable;
}

static const char *without_domain(const char *name, const char *domain)
{
    size_t length = strlen(domain);

    return strncmp(name, domain, length) == 0 && name[length] == '/' ? name + length + 1 : name;
}

const struct value *device_entry(const struct value *device, const struct value *map,
                                 const char *name)
{
    const char *driver = device_driver(device);

    FOR_EACH_CHILD(entry, map)
        if (strcmp(without_domain(entry->name, driver), without_domain(name, driver)) == 0)
            return entry;
    return NULL;
}

static struct cel_value read_device(struct parser *parser, const char *start)
{
    const char *part = read_key(parser);
    bool is_capacity = strcmp(part, "capacity") == 0;

    if (strcmp(part, "driver") == 0)
        return (struct cel_value){.type = CEL_STRING, .text = device_driver(parser->device)};
    if (strcmp(part, "allowMultipleAllocations") == 0)
        return cel_boolean(device_is_shareable(parser->device));
    if (!is_capacity && strcmp(part, "attributes") != 0)
        return fail(parser, start, "expected device.driver, device.attributes or device.capacity");

    const char *domain = read_key(parser);
    const char *key = read_key(parser);
    const char *name = strcmp(domain, device_driver(parser->device)) == 0
                           ? key
                           : arena_printf(parser->arena, "%s/%s", domain, key);
    const struct value *entry = device_entry(parser->device, value_get(parser->device, part), name);

    if (cel_is_identity(name))
        return fail(parser, start, "selecting by a UUID or PCI address is not supported");
    return entry ? checked(parser, start, cel_from_device(entry, is_capacity))
                 : (struct cel_value){.type = CEL_UNKNOWN, .text = name};
}

static struct cel_value read_expression(struct parser *parser);

static struct cel_value read_call(struct parser *parser, const char *start, const char *name,
                                  const struct cel_value *target)
{
    expect(parser, "(");
    if (accept(parser, ")"))
        return checked(parser, start, cel_call(parser->arena, name, target, NULL));
    /* An unknown name is the trouble, and not whatever its arguments hold. */
    if (cel_call(parser->arena, name, target ? &(struct cel_value){0} : NULL,
                 &(struct cel_value){0})
                .type == CEL_INVALID &&
        target)
        return fail(parser, start, "this function is not supported");

    struct cel_value argument = read_expression(parser);

    expect(parser, ")");
    return checked(parser, start, cel_call(parser->arena, name, target, &argument));
}

static struct cel_value read_primary(struct parser *parser)
{
    const char *start = next_token(parser);

    if (accept(parser, "(")) {
        struct cel_value value = read_expression(parser);

        expect(parser, ")");
        return value;
    }
    if (*start == '\'' || *start == '"')
        return (struct cel_value){.type = CEL_STRING, .text = read_string(parser)};

    bool negative = accept(parser, "-");
    const char *word = read_word(parser);
    gint64 number = 0;

    if (g_ascii_string_to_signed(word, 10, 0, INT64_MAX, &number, NULL))
        return (struct cel_value){.type = CEL_INTEGER, .number = negative ? -number : number};
    if (negative ||
        !g_strv_contains(KEYS("true", "false", "device", "quantity", "semver", "has"), word))
        return fail(parser, start,
                    "expected device, quantity(), semver(), has(), a string, a whole number, true "
                    "or false");
    if (strcmp(word, "has") == 0) {
        expect(parser, "(");
        expect(parser, "device");

        bool present = read_device(parser, start).type != CEL_UNKNOWN;

        expect(parser, ")");
        return cel_boolean(present);
    }
    if (strcmp(word, "device") == 0)
        return read_device(parser, start);
    if (g_strv_contains(KEYS("true", "false"), word))
        return cel_boolean(strcmp(word, "true") == 0);
    return read_call(parser, start, word, NULL);
}

static struct cel_value read_unary(struct parser *parser)
{
    const char *start = next_token(parser);
    unsigned negations = 0;

    while (accept(parser, "!"))
        negations++;

    struct cel_value value = read_primary(parser);

    while (accept(parser, ".")) {
        const char *call = parser->at;

        value = read_call(parser, call, read_word(parser), &value);
    }
    return negations
               ? checked(parser, start, cel_compare(value, "==", cel_boolean(negations % 2 == 0)))
               : value;
}

static struct cel_value read_membership(struct parser *parser, const char *start,
                                        struct cel_value value)
{
    struct cel_value found = cel_boolean(false);

    expect(parser, "[");
    do
        found = checked(parser, start,
                        cel_join(found, true, cel_compare(value, "==", read_unary(parser))));
    while (accept(parser, ","));
    expect(parser, "]");
    return found;
}

static struct cel_value read_relation(struct parser *parser)
{
    struct cel_value value = read_unary(parser);
    const char *start = next_token(parser);
    const char *const *comparison = KEYS("in", "==", "!=", "<=", ">=", "<", ">");

    while (*comparison && !accept(parser, *comparison))
        comparison++;
    if (*comparison)
        value = g_str_equal(*comparison, "in")
                    ? read_membership(parser, start, value)
                    : checked(parser, start, cel_compare(value, *comparison, read_unary(parser)));
    return strchr("&|)", *next_token(parser))
               ? value
               : fail(parser, parser->at, "this operator is not supported");
}

static struct cel_value read_chain(struct parser *parser, bool of_or)
{
    struct cel_value value = of_or ? read_chain(parser, false) : read_relation(parser);

    for (const char *start = next_token(parser); accept(parser, of_or ? "||" : "&&");
         start = next_token(parser))
        value = checked(
            parser, start,
            cel_join(value, of_or, of_or ? read_chain(parser, false) : read_relation(parser)));
    return value;
}

static struct cel_value read_expression(struct parser *parser)
{
    if (parser->depth == VALUE_MAX_DEPTH)
        return fail(parser, parser->at, "nested too deeply");
    parser->depth++;

    struct cel_value value = read_chain(parser, true);

    parser->depth--;
    return value;
}

static bool refuse(const struct value *expression, const struct parser *parser, GError **error)
{
    g_autofree char *rest = g_strndup(parser->failed_at, strcspn(parser->failed_at, "\n"));
    unsigned line = 1;
    unsigned column = 1;

    for (const char *at = expression->text; at < parser->failed_at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    return INPUT_FAIL(error, expression->at,
                      "CEL selector, line %u, column %u, at \"%s\": %s; docs/dra.md lists "
                      "the subset of CEL that migsim reads",
                      line, column, SHOWN(rest), parser->problem);
}

bool cel_evaluate(const struct value *expression, const struct value *device,
                  enum cel_verdict *verdict, struct phrase *missing, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    struct parser parser = {.at = expression->text, .device = device, .arena = arena};

    if (strlen(expression->text) > MAX_LENGTH)
        return INPUT_FAIL(error, expression->at,
                          "the CEL selector is longer than the limit of 10 KiB");

    struct cel_value value = read_expression(&parser);

    if (*next_token(&parser))
        fail(&parser, parser.at, "expected the end of the expression");
    if (value.type != CEL_BOOLEAN && value.type != CEL_UNKNOWN)
        fail(&parser, expression->text, "the result is not true or false");
    if (parser.problem)
        return refuse(expression, &parser, error);
    *verdict = value.type == CEL_UNKNOWN ? CEL_LACKS_A_KEY
               : value.number            ? CEL_ACCEPTS
                                         : CEL_REJECTS;
    if (value.type == CEL_UNKNOWN)
        *missing = phrase_printable(value.text);
    return true;
}
