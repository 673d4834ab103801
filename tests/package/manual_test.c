#include "stacks.h"

#include <string.h>

#define COMMANDS "$(sigwalk --help | sed -n '/^Commands:/,/^$/s/^  \\(\\S*\\).*/\\1/p')"

TEST(manual, has_every_flag_of_every_command)
{
    require_program("groff");
    const char *render = "groff -man -ww -Tascii -P-cbou -rLL=200n $BUILD/share/man/man1/sigwalk";
    const char *overview = RUN_OK("%s.1", render);
    ASSERT_CONTAINS(overview, "interval=");
    char *names = text_of("%s", RUN_OK("echo " COMMANDS));
    ASSERT_CONTAINS(names, "record");
    for (const char *name; (name = strsep(&names, " \n")) && *name;) {
        ASSERT_CONTAINS(overview, text_of("sigwalk-%s(1)", name));
        struct outcome page = run("%s-%s.1", render, name);
        ASSERT_STREQ(page.err, "");
        char *flags = text_of("%s", RUN_OK("sigwalk %s -h | grep -Eo -- '--[a-z-]+'", name));
        for (const char *flag; (flag = strsep(&flags, "\n"));)
            ASSERT_CONTAINS(page.out, flag);
    }
    ASSERT_STREQ(run("groff -man -ww -z $SOURCE/src/package/sigwalk.3").err, "");
}

/* The libraries' exports are the list, so a declaration that the generator misreads is missed. */
TEST(manual, has_a_page_that_describes_each_public_function)
{
    require_program("groff");
    char *names = text_of("%s", RUN_OK("nm -D --defined-only $BUILD/lib/libsigwalk{,-reader}.so |"
                                       "grep -Eo ' sigwalk_\\w+' | tr -d ' '"));
    ASSERT_CONTAINS(names, "sigwalk_symbolize\n");
    for (const char *name; (name = strsep(&names, "\n")) && *name;) {
        const char *page = read_file(text_of(BUILD_DIR "/share/man/man3/%s.3", name), NULL);
        ASSERT_MSG(text_matches(page, text_of("(?s)NAME\n%s \\\\- \\S.*SYNOPSIS.*\\b%s\\(.*"
                                              "DESCRIPTION\n.PP\n[^.]",
                                              name, name)),
                   "%s has no comment: %s", name, page);
    }
    struct outcome all = run("groff -man -ww -Tascii -P-cbou -rLL=200n $BUILD/share/man/man3/*");
    ASSERT_STREQ(all.err, "");
    ASSERT_CONTAINS(all.out, "uint64_t interval_ns; /* the default is 10 ms */");
}

/* What bash offers for the last of these words. */
static const char *bash_offers(const char *words)
{
    return RUN_OK("source $BUILD/share/bash-completion/completions/sigwalk;"
                  "COMP_WORDS=(sigwalk %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                  "_sigwalk; printf %%s \"${COMPREPLY[*]}\"",
                  words);
}

TEST(completion, bash)
{
    ASSERT_STREQ(bash_offers("re"), "record report");
    ASSERT_STREQ(bash_offers("record --int"), "--interval");
    ASSERT_STREQ(bash_offers("report -f pp"), "pprof");
    ASSERT_STREQ(bash_offers("report --format = ht"), "html");
    ASSERT_STREQ(bash_offers("diff -f pp"), "");
    ASSERT_CONTAINS(bash_offers("record -- readel"), "readelf");
    ASSERT_STREQ(bash_offers("record -- ls --int"), "");
}

TEST(completion, fish)
{
    require_program("fish");
    const char *offers = RUN_OK("HOME=$PWD fish -c \"source $BUILD/share/fish/*/sigwalk.fish;"
                                "complete -C 'sigwalk report -f pp'; complete -C 'sigwalk stat'\"");
    ASSERT_MSG(text_matches(offers, "^pprof\\t.*\nstats\\t"), "%s", offers);
}

/* zsh completes only at a terminal, so this types into one. */
TEST(completion, zsh)
{
    require_program("zsh");
    const char *script =
        "zmodload zsh/zpty; zpty shell zsh -f\n"
        "zpty -w shell 'fpath+=($BUILD/share/zsh/*); autoload compinit; compinit -uD'\n"
        "zpty -w shell 'sigwalk() { print -r -- \"$@\" >typed; exit }'\n"
        "zpty -w shell $'sigwalk rep\\t--form\\tpp\\t'\n"
        "while zpty -r shell >/dev/null; do :; done\n";
    write_file("script", script, strlen(script));
    RUN_OK("zsh -f script");
    ASSERT_STREQ(read_file("typed", NULL), "report --format=pprof\n");
}
