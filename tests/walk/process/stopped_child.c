#include "child_state.h"

uint64_t toy_version = 314;

int main(void)
{
    stop_inside_qsort();
    return 0;
}
