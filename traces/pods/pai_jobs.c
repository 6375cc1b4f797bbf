#include "traces/pods/pai_jobs.h"

#include <string.h>

#include "traces/loader_table.h"
#include "traces/pods/recorded_date.h"

enum {
    NAME,
    USER,
    SUBMITTED
};

static const struct table_layout layout = {
    .name = "an Alibaba PAI job table",
    .columns = KEYS("job_name", "user", "start_time"),
    .open_ended = true,
    .required = 1U << NAME | 1U << USER | 1U << SUBMITTED,
    .implied_header = "job_name,inst_id,user,status,start_time,end_time",
    .first_row = "^(.*\n){3}" PAI_STATUS "(\n.*){2}$",
};

static bool read_row(struct table *table, void *jobs, GError **error)
{
    const char *name = table_text(table, NAME);
    const char *user = table_text(table, USER);
    size_t name_size = strlen(name) + 1;
    size_t user_size = strlen(user) + 1;
    int64_t submitted_ms = 0;

    if (g_hash_table_contains(jobs, name))
        return FIELD_FAIL(table_cell(table, NAME), error, "a name that no earlier job has");
    if (!recorded_seconds_read(table, SUBMITTED, &submitted_ms, error) ||
        !pods_check_count(table_row_count(table), table_location(table), error))
        return false;

    struct pai_job *job = g_malloc(sizeof *job + name_size + user_size);

    job->submitted_ms = submitted_ms;
    job->user = memcpy(job->text + name_size, user, user_size);
    g_hash_table_insert(jobs, memcpy(job->text, name, name_size), job);
    return true;
}

GHashTable *pai_jobs_read(struct loader *loader, const struct value *path, GError **error)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(Stream) stream = loader_open(loader, path, error);
    g_autoptr(Table) table =
        stream ? loader_open_table(loader, stream, (const struct table_layout *[]){&layout}, 1,
                                   &(size_t){0}, error)
               : NULL;

    return table && table_read(table, read_row, jobs, error) ? g_steal_pointer(&jobs) : NULL;
}
