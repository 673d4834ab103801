#include "outside/maps.h"

#include <stdlib.h>
#include <string.h>

/* A line reads "start-end permissions offset device inode path". */
static bool parse_line(char *line, struct mapped_range *range)
{
    char *fields[5];
    for (size_t i = 0; i < 5; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    char *dash;
    range->start = strtoull(fields[0], &dash, 16);
    range->end = *dash ? strtoull(dash + 1, NULL, 16) : 0;
    range->is_writable = strchr(fields[1], 'w');
    range->is_code = strchr(fields[1], 'x');
    range->offset = strtoull(fields[2], NULL, 16);
    range->inode = strtoull(fields[4], NULL, 10);
    range->path = line ? line + strspn(line, " ") : "";
    return range->start < range->end;
}

void maps_parse(struct maps *maps, char *text)
{
    size_t lines = 1;
    for (const char *end = text; end && (end = strchr(end, '\n')); end++)
        lines++;
    struct mapped_range *ranges = calloc(lines, sizeof *ranges);
    maps_release(maps);
    maps->text = text;
    maps->ranges = ranges;
    /* The kernel may repeat a range that changed between two reads. */
    uint64_t last_end = 0;
    for (char *line; ranges && (line = strsep(&text, "\n"));) {
        struct mapped_range *range = &ranges[maps->count];
        if (parse_line(line, range) && range->end > last_end) {
            range->start = range->start > last_end ? range->start : last_end;
            last_end = range->end;
            maps->count++;
        }
    }
}

void maps_release(struct maps *maps)
{
    free(maps->text);
    free(maps->ranges);
    *maps = (struct maps){0};
}

static int compare_to_range(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct mapped_range *range = item;
    return *address < range->start ? -1 : *address >= range->end;
}

const struct mapped_range *maps_find(const struct maps *maps, uint64_t address)
{
    return maps->count ? bsearch(&address, maps->ranges, maps->count, sizeof *maps->ranges,
                                 compare_to_range)
                       : NULL;
}

static bool is_file(const struct mapped_range *range)
{
    return range->path[0] == '/' && strncmp(range->path, "/anon_hugepage", 14) != 0;
}

const struct mapped_range *maps_file_start(const struct maps *maps,
                                           const struct mapped_range *range)
{
    enum { MOST_PIECES = 64 };
    if (strcmp(range->path, "[vdso]") == 0)
        return range;
    /* Code that was moved to huge pages is anonymous, and so are the zeroed variables. */
    if (!is_file(range) && range > maps->ranges && range[-1].end == range->start)
        range--;
    if (!is_file(range))
        return NULL;
    const struct mapped_range *first = NULL, *piece = range;
    for (size_t i = 0; i < MOST_PIECES; i++, piece--) {
        bool is_same = piece->inode == range->inode && strcmp(piece->path, range->path) == 0;
        /* In a small file, several segments may start in the first page. */
        if (first && (!is_same || piece->offset != 0 || piece->end - piece->start > 1 << 16))
            break;
        if (is_same && piece->offset == 0)
            first = piece;
        if (piece == maps->ranges)
            break;
    }
    return first;
}
