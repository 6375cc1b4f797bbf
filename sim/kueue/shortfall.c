#include "sim/kueue/shortfall.h"

#include "migpolicy/cluster.h"
#include "sim/kueue/setup.h"

#include <math.h>
#include <string.h>

#define MOST_NAMED_BORROWERS 4
#define GIBIBYTE (INT64_C(1) << 30)

struct unit {
    const char *resource;
    int64_t size;
    const char *suffix; /* Of every number. */
    const char *one;
    const char *many;
};

static const struct unit units[] = {
    {GPU_WEIGHT_RESOURCE, MIG_GPU_UNITS, "", "GPU", "GPUs"},
    {"cpu", 1000, "", "CPU core", "CPU cores"},
    {"memory", GIBIBYTE, "Gi", "of memory", "of memory"},
    {"ephemeral-storage", GIBIBYTE, "Gi", "of ephemeral-storage", "of ephemeral-storage"},
};

/* One pair of which a workload cannot have enough. */
struct shortfall {
    const struct kueue *kueue;
    const struct book *book;
    const char *resource;
    uint32_t flavor;
    uint32_t pair;
    int64_t asked;
    GString *text;
};

static struct unit unit_of(const char *resource)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (!strcmp(units[i].resource, resource))
            return units[i];
    if (g_str_has_prefix(resource, "hugepages-"))
        return (struct unit){resource, GIBIBYTE, "Gi", resource, resource};
    return (struct unit){resource, 1, "", resource, resource};
}

struct phrase phrase_quota_number(const char *resource, int64_t amount)
{
    struct unit unit = unit_of(resource);
    double value = (double)amount / (double)unit.size;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    size_t length = strlen(
        g_ascii_formatd(digits, sizeof digits, "%.3f", amount > 0 ? fmax(value, 0.001) : value));

    while (digits[length - 1] == '0')
        length--;
    return phrase_printf("%.*s%s", (int)(length - (digits[length - 1] == '.')), digits,
                         unit.suffix);
}

void describe_quota_amount(const char *resource, int64_t amount, GString *text)
{
    struct unit unit = unit_of(resource);

    g_string_append_printf(text, "%s %s", phrase_quota_number(resource, amount).text,
                           amount == unit.size ? unit.one : unit.many);
}

static void say(const struct shortfall *shortfall, const char *words, int64_t amount)
{
    g_string_append(shortfall->text, words);
    g_string_append(shortfall->text, phrase_quota_number(shortfall->resource, amount).text);
}

static void name_node(const struct kueue *kueue, const struct quota_node *node, GString *text)
{
    const char *kind = kueue->quotas->is_short_form ? "team" : "ClusterQueue";

    g_string_append_printf(text, "%s %s", node->is_cohort ? "cohort" : kind, node->name);
}

static void name_flavor(const struct shortfall *shortfall)
{
    if (!shortfall->kueue->quotas->is_short_form)
        g_string_append_printf(shortfall->text, " in flavor %s",
                               flavor_at(shortfall->kueue->quotas, shortfall->flavor)->name);
}

static int64_t borrowed_by(const struct book *book, uint32_t pair)
{
    return book->accounts[pair].used - book->accounts[pair].quota;
}

static gint by_falling_loan(gconstpointer a, gconstpointer b, gpointer pair)
{
    int64_t first = borrowed_by(*(const struct book *const *)a, *(const uint32_t *)pair);
    int64_t second = borrowed_by(*(const struct book *const *)b, *(const uint32_t *)pair);

    return (first < second) - (first > second);
}

static void name_borrowers(const struct shortfall *shortfall)
{
    const struct kueue *kueue = shortfall->kueue;
    const struct queue_family *family = kueue->queues[shortfall->book->index].family;
    g_autoptr(GPtrArray) borrowers = g_ptr_array_new();
    uint32_t pair = shortfall->pair;
    int64_t rest = 0;

    for (uint32_t n = 0; n < kueue->books.count; n++)
        if (kueue->queues[n].family == family && n != shortfall->book->index &&
            borrowed_by(kueue->queues[n].book, pair) > 0)
            g_ptr_array_add(borrowers, kueue->queues[n].book);
    g_ptr_array_sort_with_data(borrowers, by_falling_loan, &pair);
    if (!borrowers->len)
        g_string_append(shortfall->text, ", and no other queue borrows any");
    for (guint i = 0; i < borrowers->len; i++) {
        const struct book *book = borrowers->pdata[i];

        if (i >= MOST_NAMED_BORROWERS && borrowers->len > MOST_NAMED_BORROWERS + 1) {
            rest += borrowed_by(book, pair);
            continue;
        }
        g_string_append_printf(shortfall->text, ", %s%s", i + 1 == borrowers->len ? "and " : "",
                               book->node->name);
        say(shortfall, " borrows ", borrowed_by(book, pair));
    }
    if (rest) {
        g_string_append_printf(shortfall->text, ", and %u others",
                               borrowers->len - MOST_NAMED_BORROWERS);
        say(shortfall, " borrow ", rest);
    }
}

/* Name the lowest borrowing limit that the request would pass, if there is one. */
static void name_limit(const struct shortfall *shortfall)
{
    int64_t amount = shortfall->asked;

    for (const struct book *book = shortfall->book; book->parent; book = book->parent) {
        const struct account *account = &book->accounts[shortfall->pair];

        if (account->used + amount > account->ceiling) {
            g_string_append(shortfall->text, ", ");
            if (book == shortfall->book)
                g_string_append(shortfall->text, "it");
            else
                name_node(shortfall->kueue, book->node, shortfall->text);
            say(shortfall, " may borrow at most ", account->ceiling - account->quota);
            return;
        }
        amount -= account_spare(account);
    }
}

static void describe_shortfall(const struct shortfall *shortfall)
{
    const struct account *account = &shortfall->book->accounts[shortfall->pair];
    int64_t available = MAX(0, account_available(account));
    GString *text = shortfall->text;

    if (shortfall->asked > account->most) {
        g_string_append(text, "it asks for ");
        describe_quota_amount(shortfall->resource, shortfall->asked, text);
        g_string_append(text, ", and ");
        name_node(shortfall->kueue, shortfall->book->node, text);
        say(shortfall, " can never have more than ", account->most);
        name_flavor(shortfall);
        return;
    }
    name_node(shortfall->kueue, shortfall->book->node, text);
    g_string_append(text, " is short of ");
    describe_quota_amount(shortfall->resource, shortfall->asked - available, text);
    name_flavor(shortfall);
    say(shortfall, " (the workload asks for ", shortfall->asked);
    say(shortfall, ", with ", available);
    say(shortfall, " to be had): it uses ", account->used);
    say(shortfall, " with a quota of ", account->quota);
    if (shortfall->book->parent) {
        name_limit(shortfall);
        name_borrowers(shortfall);
    }
}

/* Describe each resource that is short in one flavor. If there is none, add it to `earlier`. */
static bool describe_flavor(struct shortfall *shortfall, const struct flavor_choice *choice,
                            uint32_t place, struct usage *earlier)
{
    const uint32_t *pairs = choice->pairs + (size_t)place * choice->given->resource_count;
    bool is_short = false;

    shortfall->flavor = choice->given->flavors[place];
    for (uint32_t r = 0; r < choice->request_count; r++) {
        uint32_t resource = choice->given->resources[choice->requests[r].index];

        shortfall->resource = shortfall->kueue->quotas->resources->pdata[resource];
        shortfall->pair = pairs[choice->requests[r].index];
        shortfall->asked = usage_of(*earlier, shortfall->pair) + choice->requests[r].amount;
        if (shortfall->asked <= account_available(&shortfall->book->accounts[shortfall->pair]))
            continue;
        g_string_append(shortfall->text, shortfall->text->len ? "; " : "");
        describe_shortfall(shortfall);
        is_short = true;
    }
    for (uint32_t r = 0; !is_short && r < choice->request_count; r++)
        usage_add(earlier, pairs[choice->requests[r].index], choice->requests[r].amount);
    return is_short;
}

static void describe_barred(const struct kueue *kueue, const struct quota_node *node,
                            const struct resource_group *group, GString *text)
{
    g_string_append(text, "its pods' selectors or tolerations rule out every flavor of ");
    name_node(kueue, node, text);
    for (uint32_t f = 0; f < group->flavor_count; f++)
        g_string_append_printf(text, "%s%s", f ? ", " : ": ",
                               flavor_at(kueue->quotas, group->flavors[f])->name);
}

/* False, with nothing said, if some flavor has room. */
static bool describe_choice(const struct kueue *kueue, const struct cluster_queue *queue,
                            const struct flavor_choice *choice, struct usage *earlier,
                            GString *text)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    struct shortfall shortfall = {.kueue = kueue, .book = queue->book, .text = reasons};

    for (uint32_t place = 0; place < choice->given->flavor_count; place++)
        if (!choice_bars(choice, place) && !describe_flavor(&shortfall, choice, place, earlier))
            return false;
    if (!reasons->len)
        describe_barred(kueue, queue->node, choice->given, reasons);
    g_string_append(text, reasons->str);
    return true;
}

static void describe_uncovered(const struct kueue *kueue, const struct shape_line *line,
                               GString *text)
{
    const struct quota_amount *request = line->spec->sets[line->uncovered_set].requests;

    while (request->amount <= 0 || quota_node_covers(line->queue->node, request->index))
        request++;
    g_string_append_printf(text, "it asks for %s, which no resource group of ",
                           (const char *)kueue->quotas->resources->pdata[request->index]);
    name_node(kueue, line->queue->node, text);
    g_string_append(text, " covers");
}

static bool describe_quota(const struct kueue *kueue, const struct shape_line *line, GString *text)
{
    g_autofree struct quota_amount *amounts = g_new0(struct quota_amount, line->request_count + 1);
    struct usage earlier = {amounts, 0};

    if (line->uncovered_set < line->spec->set_count) {
        describe_uncovered(kueue, line, text);
        return true;
    }
    for (uint32_t c = 0; c < line->choice_count; c++)
        if (describe_choice(kueue, line->queue, &line->choices[c], &earlier, text))
            return true;
    return false;
}

void kueue_describe_wait(const struct kueue *kueue, const struct kueue_workload *workload,
                         GString *text)
{
    const struct cluster_queue *queue = workload->queue;
    const struct kueue_workload *head = cluster_queue_head(queue);
    bool is_behind = head && head != workload && workload->state == WORKLOAD_WAITING;
    bool is_short;

    if (queue->node->inactive) {
        name_node(kueue, queue->node, text);
        g_string_append_printf(text, " admits nothing, since %s", queue->node->inactive);
        return;
    }
    is_short = describe_quota(kueue, workload->line, text);
    if (is_behind && (queue->node->is_strict || !is_short)) {
        g_string_append_printf(text, "%sit is behind %s in ", is_short ? "; and " : "",
                               head->name ? head->name : "another workload");
        name_node(kueue, queue->node, text);
        g_string_append(text, queue->node->is_strict ? ", which is StrictFIFO" : "");
    } else if (!is_short) {
        name_node(kueue, queue->node, text);
        g_string_append(text, " has the quota for it, but has not admitted it: the quota is kept "
                              "for a workload that comes first, or its turn is yet to come");
    }
}
