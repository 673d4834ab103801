#include "fake_walk.h"

struct walked walk_from(const struct sigwalk_registers *registers,
                        const struct sigwalk_reader *reader)
{
    struct walked walked = {.text = ""};
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(walked.frames, 64);
    ASSERT_EQ(sigwalk_walk_registers(registers, reader, &stack), 0);
    walked.count = stack.count;
    walked.stop = stack.stop;
    for (const struct sigwalk_frame *frame = walked.frames; frame < walked.frames + stack.count;
         frame++) {
        const char *name =
            frame->kind == SIGWALK_FRAME_NATIVE ? "C" : sigwalk_name_get(frame->name)->method;
        walked.text = text_of("%s%s%s%s", walked.text, *walked.text ? " " : "", name,
                              frame->kind == SIGWALK_FRAME_INLINED ? "*" : "");
    }
    return walked;
}

struct walked walk_fake(struct fake_vm *vm)
{
    struct sigwalk_registers registers = fake_registers(vm);
    struct sigwalk_reader reader = fake_reader(vm);
    return walk_from(&registers, &reader);
}

struct walked walk_fake_live(struct fake_vm *vm)
{
    struct sigwalk_registers registers = fake_registers(vm);
    return walk_from(&registers, NULL);
}
