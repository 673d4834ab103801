/* Each test makes page.html, and node/scenarios/ then uses it in a browser. */
#include "browser.h"
#include "known_capture.h"
#include "made_capture.h"

#include <stdio.h>
#include <string.h>

TEST(html, answers_mouse_and_keyboard)
{
    write_known_capture((struct known_capture){0});
    RUN_OK("sigwalk report -o page.html");
    use_page("chromium", "header mouse keyboard search badRegex functions timeline theme");
}

TEST(html, tells_cpu_from_wall_time)
{
    write_known_capture((struct known_capture){.with_wall_time = true});
    RUN_OK("sigwalk report --value wall -o page.html");
    use_page("chromium", "wall");
}

TEST(html, spells_bytes_as_sizes)
{
    struct made *made = made_open("sigwalk.data", 7, "/bin/server", 0);
    made_metric(made, "heap", "bytes", 512);
    made->runtime = "tiny_vm";
    made_sample(made, made_method(made, 0, "script.grow", SIGWALK_FRAME_BASELINE, 0, 1), 0,
                3 << 19);
    made_close(made);
    RUN_OK("sigwalk report --value heap -o page.html");
    use_page("chromium", "bytes");
}

TEST(html, hostile_names_stay_text)
{
    const char *name = "</script><script>document.title='run'</script><!--<script>"
                       "<img src=x onerror=alert(1)>\"'\\u0041&amp;${1}$& \xe2\x98\x83";
    write_file("name", name, strlen(name));
    write_known_capture((struct known_capture){.odd_text = name});
    RUN_OK("echo '__proto__;constructor;all 10000000' >more.txt");
    RUN_OK("sigwalk report -o page.html && sigwalk report more.txt -o more.html");
    use_page("chromium", "hostile");
}

TEST(html, diff_shows_changes_and_noise)
{
    RUN_OK("printf 'main;slower 100\\nmain;same 500\\nmain;gone 300\\n' >before;"
           "printf 'main;slower 400\\nmain;same 520\\nmain;new 80\\n' >after;"
           "sigwalk diff before after -o page.html");
    RUN_OK("for i in {1..80}; do echo main\\;f$i $((i * 7)) >&3; echo main\\;f$i $((i * 9)) >&4;"
           "done 3>before 4>after; echo 'main;large 15000' >>before;"
           "for how in plain normalize; do flag=${how/plain/}; "
           "sigwalk diff ${flag:+--$flag} before after -n 0 -o $how.txt &&"
           "sigwalk diff ${flag:+--$flag} before after -o $how.html; done");
    use_page("chromium", "diff diffDetails diffTable noiseAgreesWithText");
}

TEST(html, stays_whole_with_100000_stacks_and_a_deep_one)
{
    FILE *text = fopen(text_of("%s/stacks.txt", scratch_dir()), "w");
    for (unsigned stack = 0; stack < 100000; stack++) {
        fprintf(text, "main");
        for (unsigned depth = 1, digits = 10000; digits; depth++, digits /= 10)
            for (unsigned helper = 0; helper < 4; helper++)
                fprintf(text, ";level%u::f%u_%u", depth, stack / digits % 1000, helper);
        fprintf(text, " 1\n");
    }
    for (int depth = 0; depth < 8000; depth++)
        fprintf(text, "descend;");
    fprintf(text, "bottom 25000\n");
    fclose(text);
    RUN_OK("sigwalk report stacks.txt -o page.html");
    use_page("chromium", "large speed");
}
