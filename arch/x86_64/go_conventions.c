#include "cpu_go.h"

struct go_conventions cpu_go_conventions(unsigned version)
{
    /* Go 1.22 stopped leaving room for the arguments of Windows. */
    return (struct go_conventions){
        .instruction_unit = 1,
        .g_register = 14,
        .usual_g_offset = -8,
        .cgo_call_size = version < 22 ? 72 : 24,
        .cgo_call_saved_sp = version < 22 ? 40 : 0,
        .callback_saved_sp = 0,
    };
}
