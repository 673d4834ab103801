/* Names the kernel's frames. Each line of /proc/kallsyms is "ADDRESS TYPE NAME", with any module
 * after a tab. Only the kernel's own part is in order. */
#include "profile/symbols/origin.h"

#include <stdio.h>
#include <stdlib.h>

/* A gap this wide between symbols is no function's. */
enum { LARGEST_FUNCTION = 1 << 18 };

struct nearest {
    uint64_t address;
    char *name;
};

static bool is_this_boot(const struct origin *origin)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL))
        return false;
    g_auto(GStrv) groups = g_strsplit(g_strchomp(text), "-", 0);
    g_autofree char *hex = g_strjoinv("", groups);
    return strcmp(hex, origin->file.build_id) == 0;
}

/* Keeps, for each site, the last symbol between it and the site before. Returns whether the kernel
 * shows us its addresses. */
static bool find_nearest(const struct origin *origin, struct nearest *nearest)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    bool has_addresses = false;
    char line[1024], *rest;
    while (symbols && fgets(line, sizeof line, symbols)) {
        uint64_t address = strtoull(line, &rest, 16);
        size_t index = first_site_from(origin, address);
        has_addresses |= address != 0;
        if (index == origin->sites->len || address <= nearest[index].address || strlen(rest) < 4 ||
            !strchr("tTwW", rest[1]))
            continue;
        g_free(nearest[index].name);
        nearest[index] = (struct nearest){address, g_strndup(rest + 3, strcspn(rest + 3, "\t\n"))};
    }
    if (symbols)
        fclose(symbols);
    return has_addresses;
}

const char *name_from_kallsyms(struct builder *builder, struct origin *origin)
{
    if (!is_this_boot(origin))
        return "is not the running kernel, and its names were not saved";
    struct nearest *nearest = g_new0(struct nearest, origin->sites->len);
    bool has_addresses = find_nearest(origin, nearest);
    const struct nearest *last = nearest;
    for (size_t i = 0; i < origin->sites->len; i++) {
        struct site *site = origin->sites->pdata[i];
        last = nearest[i].name ? &nearest[i] : last;
        if (site->frames || !last->name || site->address - last->address > LARGEST_FUNCTION)
            continue;
        g_autofree char *name = spell_symbol(last->name, false);
        name_site(builder, origin, site,
                  &(struct named_frame){intern_text(builder, name), builder->empty, 0}, 1);
        site->must_save = true;
    }
    for (size_t i = 0; i < origin->sites->len; i++)
        g_free(nearest[i].name);
    g_free(nearest);
    origin->quality = NAMES_FROM_SYMBOLS;
    return has_addresses ? NULL
                         : "hides its addresses from this user (run as root, or run `sysctl "
                           "kernel.kptr_restrict=0`)";
}
