#ifndef BROWSER_H
#define BROWSER_H

#include "shell.h"

#include <stdio.h>

/* Runs some of node/scenarios/ on page.html in scratch_dir(). */
static inline void use_page(const char *browser, const char *scenarios)
{
    require_program(browser);
    require_program("node");
    require_program("npm");
    RUN_OK("$SOURCE/tests/report/node/install.sh");
    printf("%s", RUN_OK("PAGE_BROWSER=%s node $SOURCE/tests/report/node/scenarios.js %s", browser,
                        scenarios));
}

#endif
