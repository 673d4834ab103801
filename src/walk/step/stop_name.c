#include <sigwalk/frame.h>

/* Captures and reports carry these words. Arrays, not pointers, so that loading relocates none. */
static const char names[][24] = {
    [SIGWALK_STOP_ROOT] = "root",
    [SIGWALK_STOP_DEPTH_LIMIT] = "depth_limit",
    [SIGWALK_STOP_WORK_LIMIT] = "work_limit",
    [SIGWALK_STOP_UNKNOWN_CODE] = "unknown_code",
    [SIGWALK_STOP_NO_CFI] = "no_cfi",
    [SIGWALK_STOP_BAD_CFI] = "bad_cfi",
    [SIGWALK_STOP_UNKNOWN_REGISTER] = "unknown_register",
    [SIGWALK_STOP_UNREADABLE] = "unreadable",
    [SIGWALK_STOP_NO_PROGRESS] = "no_progress",
    [SIGWALK_STOP_NO_ANCHOR] = "no_anchor",
    [SIGWALK_STOP_ANCHOR_MISALIGNED] = "anchor_misaligned",
    [SIGWALK_STOP_ANCHOR_OFF_STACK] = "anchor_off_stack",
    [SIGWALK_STOP_ANCHOR_BELOW_CURSOR] = "anchor_below_cursor",
    [SIGWALK_STOP_ANCHOR_BAD_PC] = "anchor_bad_pc",
    [SIGWALK_STOP_ANCHOR_BAD_FRAME] = "anchor_bad_frame",
    [SIGWALK_STOP_NO_RUNTIME_THREAD] = "no_runtime_thread",
    [SIGWALK_STOP_BAD_RUNTIME_CODE] = "bad_runtime_code",
    [SIGWALK_STOP_BAD_RUNTIME_FRAME] = "bad_runtime_frame",
    [SIGWALK_STOP_BAD_METHOD] = "bad_method",
    [SIGWALK_STOP_UNKNOWN_STUB_FRAME] = "unknown_stub_frame",
    [SIGWALK_STOP_DEOPTIMIZING] = "deoptimizing",
    [SIGWALK_STOP_FROZEN_FRAMES] = "frozen_frames",
    [SIGWALK_STOP_BAD_PLUGIN] = "bad_plugin",
};

const char *sigwalk_stop_name(enum sigwalk_reason stop)
{
    return (size_t)stop < sizeof names / sizeof names[0] ? names[stop] : "unknown";
}
