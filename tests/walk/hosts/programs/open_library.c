/* usage: open_library FILE FUNCTION
 * Opens a library, deletes its file as a JNI loader does, and calls one of its functions. */
#include "work.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    CHECK(count == 3);
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(library && !unlink(arguments[1]));
    ((void (*)(const char *))dlsym(library, arguments[2]))("section");
    return dlerror() != NULL;
}
