/* One test for each host in stress/hosts/cases.tsv. HOSTS_DIR names another build of the hosts,
 * and HOSTS_SIGWALK another command to record them with. */
#include "stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ROWS = 128 };

static struct row {
    char name[32], pattern[256];
    int status;
    double least_share;
} rows[MAX_ROWS];
static size_t row_count;

static const char *setting(const char *variable, const char *usual)
{
    return getenv(variable) ? getenv(variable) : usual;
}

static void check_host(const void *argument)
{
    const struct row *first = argument;
    const char *host =
        text_of("%s/%s", setting("HOSTS_DIR", BUILD_DIR "/tests/hosts"), first->name);
    if (getenv("HOSTS_DIR") && access(host, X_OK) != 0)
        SKIP("%s could not be built for this system", first->name);

    struct outcome outcome =
        run("%s record -i 4ms -- '%s'", setting("HOSTS_SIGWALK", "sigwalk"), host);
    ASSERT_MSG(outcome.status == first->status, "status %d: %s", outcome.status, outcome.err);
    ASSERT_STREQ(outcome.out, "");

    const char *collapsed = RUN_OK("sigwalk report -f collapsed");
    for (const struct row *row = first; row < rows + row_count; row++)
        if (strcmp(row->name, first->name) == 0)
            ASSERT_SHARE(collapsed, row->pattern, row->least_share);
    ASSERT_FALSE(text_matches(collapsed, "sigwalk|begin_thread"));
}

BEFORE_TESTS static void register_hosts(void)
{
    FILE *table = fopen(SOURCE_DIR "/stress/hosts/cases.tsv", "r");
    if (!table)
        abort();
    for (char line[1024]; row_count < MAX_ROWS && fgets(line, sizeof line, table);) {
        struct row *row = &rows[row_count];
        if (sscanf(line, "%31[^\t]\t%d\t%255[^\t]\t%lf", row->name, &row->status, row->pattern,
                   &row->least_share) != 4)
            continue;
        if (row_count++ == 0 || strcmp(row->name, row[-1].name) != 0)
            test_register("recorded", row->name, check_host, row, __FILE__, __LINE__);
    }
    fclose(table);
}
