/* Looks like CPython of the given VERSION by its symbols alone. */
#include <time.h>

const unsigned long Py_Version = VERSION;
char _PyRuntime[4096], PyCode_Type[512], PyEval_EvalCode[1];

void Py_Initialize(void) {}

int PyRun_SimpleString(const char *script)
{
    (void)script;
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 20000000; i++)
            continue;
    return 0;
}
