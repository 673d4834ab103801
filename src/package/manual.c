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

int main(int argc, char **argv)
{
    if (argc != 2) {
        complain("usage: sigwalk_manual SHARE-FOLDER");
        return EXIT_USAGE;
    }
    g_autoptr(GString) text = g_string_new("");
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *name = g_strdup_printf("man/man1/sigwalk-%s.1", (*command)->name);
        write_command_page(text, *command);
        save(text, argv[1], name);
    }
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
