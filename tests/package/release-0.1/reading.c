/* The reading level: prints each stack of a capture, leaf first.
 *
 *   cc reading.c $(pkg-config --cflags --libs sigwalk-reader) -o reading
 *   ./reading sigwalk.data
 */
#include <sigwalk/reader.h>

#include <inttypes.h>
#include <stdio.h>

static void print_stack(const struct sigwalk_named_stack *stack)
{
    printf("%" PRIu64 " %s of %s in %s", stack->weight, stack->unit, stack->metric,
           stack->thread_name);
    for (size_t i = 0; i < stack->label_count; i++)
        printf(" %s=%s", stack->labels[2 * i], stack->labels[2 * i + 1]);
    printf("%s\n", stack->kind == SIGWALK_SAMPLE_TAKEN ? "" : ", not sampled");

    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct sigwalk_named_frame *frame = stack->frames[i];
        if (frame->line)
            printf("    %s at %s:%" PRIu32 "\n", frame->function, frame->file, frame->line);
        else
            printf("    %s\n", frame->function);
    }
    if (*stack->truncation)
        printf("    (truncated: %s)\n", stack->truncation);
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "sigwalk.data";
    struct sigwalk_capture_reader *reader;
    char error[256];
    if (sigwalk_reader_open(path, &reader, error, sizeof error) < 0) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    const char *warning;
    for (size_t i = 0; (warning = sigwalk_reader_warning(reader, i)); i++)
        fprintf(stderr, "warning: %s\n", warning);

    const struct sigwalk_named_stack *stack;
    while ((stack = sigwalk_reader_next(reader)))
        print_stack(stack);
    sigwalk_reader_close(reader);
    return 0;
}
