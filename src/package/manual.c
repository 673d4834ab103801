#include "package/manual.h"

#include <stdlib.h>

GArray *flags_of(const struct command *command)
{
    GArray *flags = g_array_new(false, false, sizeof(struct flag));
    struct flag flag;
    for (size_t i = 0; command->flag_at && command->flag_at(i, &flag); i++)
        g_array_append_val(flags, flag);
    flag = (struct flag){.name = "help", .letter = 'h', .help = "show the command's help"};
    return g_array_append_val(flags, flag);
}

/* Leaves `text` empty. */
static void save(GString *text, const char *share, const char *name)
{
    g_autofree char *path = g_build_filename(share, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0755);
    if (!g_file_set_contents(path, text->str, (gssize)text->len, &error)) {
        complain("%s", error->message);
        exit(EXIT_FAILURE);
    }
    g_string_truncate(text, 0);
}

static void save_function_pages(GString *text, const char *share, char **header_paths)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func((GDestroyNotify)header_free);
    for (g_autoptr(GError) error = NULL; *header_paths; header_paths++) {
        g_ptr_array_add(headers, header_read(*header_paths, &error));
        if (error) {
            complain("%s", error->message);
            exit(EXIT_FAILURE);
        }
    }
    for (guint i = 0; i < headers->len; i++) {
        const struct header *header = headers->pdata[i];
        for (guint j = 0; j < header->functions->len; j++) {
            const struct declaration *function = header->functions->pdata[j];
            g_autofree char *name = g_strdup_printf("man/man3/%s.3", function->name);
            write_function_page(text, function, header, headers);
            save(text, share, name);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        complain("usage: sigwalk_manual SHARE-FOLDER [HEADER...]");
        return EXIT_USAGE;
    }
    g_autoptr(GString) text = g_string_new("");
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *name = g_strdup_printf("man/man1/sigwalk-%s.1", (*command)->name);
        write_command_page(text, *command);
        save(text, argv[1], name);
    }
    save_function_pages(text, argv[1], argv + 2);
    write_bash_completion(text);
    save(text, argv[1], "bash-completion/completions/sigwalk");
    write_zsh_completion(text);
    save(text, argv[1], "zsh/vendor-completions/_sigwalk");
    write_fish_completion(text);
    save(text, argv[1], "fish/vendor_completions.d/sigwalk.fish");
    write_overview_page(text);
    save(text, argv[1], "man/man1/sigwalk.1");
    return EXIT_SUCCESS;
}
