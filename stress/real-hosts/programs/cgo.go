// Spends time in Go and in C, and relies on the signals that Go's runtime handles itself.
package main

/*
__attribute__((noinline)) unsigned spin_in_c(unsigned state) {
	for (int i = 0; i < 200000000; i++)
		state = state * 1664525 + (state >> 7);
	return state;
}
*/
import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

//go:noinline
func spinInGo(state uint32) uint32 {
	for i := 0; i < 200000000; i++ {
		state = state*1664525 + state>>7
	}
	return state
}

func readNil(pointer *int) (value int) {
	defer func() { fmt.Println(recover()) }()
	return *pointer
}

func main() {
	// Every signal but the runtime's own preemption is reported: none may be the profiler's.
	signals := make(chan os.Signal, 1000)
	signal.Notify(signals)

	results := make(chan uint32)
	for i := 0; i < 2; i++ {
		go func() { results <- spinInGo(1) + uint32(C.spin_in_c(1)) }()
	}
	runtime.GC()
	fmt.Println(<-results, <-results)
	readNil(nil)
	output, err := exec.Command("echo", "child").Output()
	fmt.Println(string(output), err)

	for len(signals) > 0 {
		if got := <-signals; got != syscall.SIGURG && got != syscall.SIGCHLD {
			fmt.Println("unexpected", got)
		}
	}
	// Go exits by a raw system call, which gives no chance to flush.
	time.Sleep(300 * time.Millisecond)
}
