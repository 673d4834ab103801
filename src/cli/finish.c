#include "cli/finish.h"

#include "cli/command.h"

bool finish_capture(const char *path)
{
    complain("wrote %s", path);
    return true;
}
