#include "cpu_go.h"

struct go_conventions cpu_go_conventions(unsigned version)
{
    (void)version;
    return (struct go_conventions){
        .instruction_unit = 4,
        .g_register = 28,
        .usual_g_offset = 16,
        .cgo_call_size = 16,
        .cgo_call_saved_sp = 8,
        .callback_saved_sp = 16,
    };
}
