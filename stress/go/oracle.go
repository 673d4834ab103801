// Builds seeded random stacks from every kind of call, and compares our walk of each with Go's own
// trace: function, file and line. Argument: the number of stacks.
package main

/*
#include <sigwalk/sigwalk.h>

extern void goCallback(int depth);

enum { CAPACITY = 2048 };

static inline struct sigwalk_frame *frames(void)
{
	static struct sigwalk_frame storage[CAPACITY];
	return storage;
}

// Returns the number of frames, or 0 if the walk did not reach the root.
static inline size_t walk(void)
{
	struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames(), CAPACITY);
	return sigwalk_walk_self(&stack) == 0 && stack.stop == SIGWALK_STOP_ROOT ? stack.count : 0;
}

static inline const struct sigwalk_name *name_at(size_t index)
{
	const struct sigwalk_frame *frame = &frames()[index];
	return frame->kind == SIGWALK_FRAME_NATIVE ? 0 : sigwalk_name_get(frame->name);
}

static inline unsigned line_at(size_t index)
{
	return frames()[index].line;
}

static inline void call_back(int depth)
{
	goCallback(depth);
	__asm__ volatile("");
}
*/
import "C"

import (
	"fmt"
	"math/rand"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

var (
	random              = rand.New(rand.NewSource(1))
	right, wrong, ended int

	// Go's trace shortens type arguments.
	typeArguments = regexp.MustCompile(`\[.*\]`)
	// It leaves out the frames by which C enters Go, the trampolines of reflection and defer, and
	// wrappers that have a line of the source. It puts a marker in place of asmcgocall.
	hidden = regexp.MustCompile(`^(crosscall2|runtime\.(asmcgocall|systemstack_switch|call\d+|deferCallSave|runOpenDeferFrame|deferreturn)|main\.step\.(func|deferwrap)\d+|main\.generic\[\.\.\.\]\.\w+) `)
)

func describe(function, file string, line int) string {
	return fmt.Sprintf("%s %s:%d", typeArguments.ReplaceAllString(function, "[...]"), file, line)
}

// Both lists start at compare's caller.
func fromCaller(frames []string) []string {
	var shown []string
	started := false
	for _, frame := range frames {
		if started && !hidden.MatchString(frame) {
			shown = append(shown, frame)
		}
		started = started || strings.HasPrefix(frame, "main.compare ")
	}
	return shown
}

func ownTrace() (frames []string) {
	pcs := make([]uintptr, C.CAPACITY)
	list := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = list.Next()
		frames = append(frames, describe(frame.Function, frame.File, frame.Line))
	}
	return frames
}

func walked() (frames []string) {
	for i, count := C.size_t(0), C.walk(); i < count; i++ {
		if name := C.name_at(i); name != nil {
			frames = append(frames, describe(C.GoString(name.method), C.GoString(name.file), int(C.line_at(i))))
		}
	}
	return frames
}

//go:noinline
func compare() {
	ours, theirs := fromCaller(walked()), fromCaller(ownTrace())
	switch {
	case len(ours) == 0:
		ended++
	case reflect.DeepEqual(ours, theirs):
		right++
	default:
		if wrong++; wrong == 1 {
			fmt.Fprintf(os.Stderr, "ours:\n%s\nGo's:\n%s\n", strings.Join(ours, "\n"), strings.Join(theirs, "\n"))
		}
	}
}

type stepper interface{ byValue(depth int) }

type receiver struct{ padding [3]int }

func (r receiver) byValue(depth int) { step(depth + r.padding[1]) }

var boxed stepper = &receiver{}

func inner(depth int) { step(depth) }

func outer(depth int) { inner(depth) }

func generic[T ~int](depth T) { step(int(depth)) }

//export goCallback
func goCallback(depth C.int) { step(int(depth)) }

func afterFault(depth int, pointer *int) int {
	defer func() {
		_ = recover()
		step(depth)
	}()
	return *pointer
}

//go:noinline
func largeFrame(depth int) byte {
	var room [9000]byte
	room[depth] = 1
	step(depth)
	return room[depth/2]
}

//go:noinline
func step(depth int) {
	if depth--; depth <= 0 {
		compare()
		return
	}
	switch random.Intn(9) {
	case 0:
		outer(depth)
	case 1:
		boxed.byValue(depth)
	case 2:
		method := boxed.byValue
		method(depth)
	case 3:
		generic(depth)
	case 4:
		C.call_back(C.int(depth))
	case 5:
		afterFault(depth, nil)
	case 6:
		largeFrame(depth)
	case 7:
		reflect.ValueOf(inner).Call([]reflect.Value{reflect.ValueOf(depth)})
	default:
		defer inner(depth)
	}
}

func main() {
	count, err := strconv.Atoi(os.Args[1])
	if err != nil || C.sigwalk_go_attach() != 0 {
		panic("cannot start")
	}
	for done := make(chan bool); count > 0; count-- {
		go func() {
			step(1 + random.Intn(30))
			done <- true
		}()
		<-done
	}
	fmt.Printf("{\"right\": %d, \"wrong\": %d, \"truncated\": %d}\n", right, wrong, ended)
}
