/* The program behind `sigwalk check`. It stands alone because libdwarf and libdw, which the command
 * links, define the same names. Usage: sigwalk-check list|summary PATH */
#include "check/compare.h"
#include "check/gaps.h"

#include <ctype.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_DISAGREES = 1, EXIT_UNUSABLE = 2 };

static void print_untrusted(FILE *file, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_c1_control;
        fprintf(file, is_c1_control || iscntrl(*at) ? "\\x%02x" : "%c", *at);
    }
}

static void print_gap(const struct gap *gap)
{
    printf("  no CFI at 0x%-8" PRIx64 " %7" PRIu64 " bytes  ", gap->range.start,
           gap->range.end - gap->range.start);
    if (gap->function) {
        char *demangled = cplus_demangle(gap->function, DMGL_AUTO);
        print_untrusted(stdout, demangled ? demangled : gap->function);
        free(demangled);
    } else {
        fputs("(unnamed code in ", stdout);
        print_untrusted(stdout, gap->section);
        putchar(')');
    }
    putchar('\n');
}

static void print_summary(const struct comparison *comparison, const struct gaps *gaps)
{
    if (gaps->count)
        printf("  %zu %s no CFI: %" PRIu64 " of %" PRIu64 " bytes of code (%.2f%%)\n", gaps->count,
               gaps->count == 1 ? "function has" : "functions have", gaps->uncovered_size,
               gaps->code_size, 100 * (double)gaps->uncovered_size / (double)gaps->code_size);
    else
        puts("  all code has CFI");
    printf("  %zu rows in %zu FDEs compared with libdwarf: ", comparison->rows,
           comparison->entries);
    if (comparison->disagreements)
        printf("%zu of the FDEs disagree\n", comparison->disagreements);
    else
        puts("no disagreement");
    if (comparison->outside_standard)
        printf("  the CFA was not compared in %zu of them, where DWARF gives the CFI no meaning\n",
               comparison->outside_standard);
}

static int refuse(const char *path, const char *problem)
{
    fflush(stdout);
    fputs("sigwalk: cannot check ", stderr);
    print_untrusted(stderr, path);
    fputs(": ", stderr);
    print_untrusted(stderr, problem);
    fputc('\n', stderr);
    return EXIT_UNUSABLE;
}

static int audit(const struct binary *binary, const char *path, bool lists)
{
    struct comparison comparison;
    GElf_Shdr section;
    print_untrusted(stdout, path);
    puts(":");
    if (!compare_decoders(binary, &comparison))
        return refuse(path, comparison.problem);
    struct gaps gaps = find_gaps(binary, comparison.covered, comparison.covered_count);
    for (size_t i = 0; lists && i < gaps.count; i++)
        print_gap(&gaps.items[i]);
    print_summary(&comparison, &gaps);
    if (gaps.count && binary_find_section(binary, ".debug_frame", &section))
        puts("  'sigwalk record' also uses its .debug_frame, which is not checked here. For other "
             "walks, build with -fasynchronous-unwind-tables");
    free(gaps.items);
    free(comparison.covered);
    return comparison.disagreements ? EXIT_DISAGREES : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("sigwalk-check: run this as `sigwalk check BINARY`\n", stderr);
        return EXIT_UNUSABLE;
    }
    struct binary binary;
    const char *path = argv[2], *problem = binary_open(&binary, path);
    int status =
        problem ? refuse(path, problem) : audit(&binary, path, strcmp(argv[1], "list") == 0);
    binary_close(&binary);
    return status;
}
