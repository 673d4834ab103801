/* Every relative link in the README and docs/ leads to a file, and every anchor to a heading. */
#include "shell.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* The next line that is outside a fenced block of code, or NULL at the end. */
static char *next_prose_line(char **text)
{
    bool fenced = false;
    for (char *line; (line = strsep(text, "\n"));) {
        if (strncmp(line, "```", 3) == 0)
            fenced = !fenced;
        else if (!fenced)
            return line;
    }
    return NULL;
}

/* As GitHub makes it: lower case, with hyphens for spaces and without punctuation. */
static const char *anchor_of(const char *title)
{
    char *anchor = text_of("%s", title), *end = anchor;
    for (; *title; title++) {
        if (*title == ' ')
            *end++ = '-';
        else if (isalnum((unsigned char)*title) || strchr("-_", *title))
            *end++ = (char)tolower((unsigned char)*title);
    }
    *end = '\0';
    return anchor;
}

static bool has_heading(const char *page, const char *anchor)
{
    char *text = read_file(page, NULL);
    for (const char *line; (line = next_prose_line(&text));) {
        size_t level = strspn(line, "#");
        if (level && line[level] == ' ' && strcmp(anchor_of(line + level + 1), anchor) == 0)
            return true;
    }
    return false;
}

static bool resolves(const char *page, const char *link)
{
    char *anchor = text_of("%s", link);
    const char *path = strsep(&anchor, "#");
    int folder_length = (int)(strrchr(page, '/') - page);
    const char *target = *path ? text_of("%.*s/%s", folder_length, page, path) : page;
    return access(target, F_OK) == 0 && (!anchor || has_heading(target, anchor));
}

/* A line for each link that leads nowhere. `page` is an absolute path. */
static const char *broken_links(const char *page)
{
    const char *broken = "";
    char *text = read_file(page, NULL);
    for (char *rest; (rest = next_prose_line(&text));) {
        while (rest && (rest = strstr(rest, "]("))) {
            rest += 2;
            const char *link = strsep(&rest, ")");
            if (!strstr(link, "://") && !resolves(page, link))
                broken = text_of("%s%s\n", broken, link);
        }
    }
    return broken;
}

TEST(links, all_resolve)
{
    char *pages = text_of("%s", RUN_OK("find \"$SOURCE\"/{README.md,docs} -name '*.md'"));
    ASSERT_CONTAINS(pages, "docs/manual/");
    for (const char *page; (page = strsep(&pages, "\n")) && *page;) {
        const char *broken = broken_links(page);
        ASSERT_MSG(!*broken, "%s has broken links:\n%s", page, broken);
    }
}

TEST(links, broken_ones_are_found)
{
    const char *page = "## It's `here`\n[a](#its-here) [b](gone.md) [c](page.md#code)\n"
                       "```\n# code\n[d](fenced.md)\n```\n[e](page.md#its-here)\n";
    write_file("page.md", page, strlen(page));
    ASSERT_STREQ(broken_links(text_of("%s/page.md", scratch_dir())), "gone.md\npage.md#code\n");
}
