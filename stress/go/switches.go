// Spends its time changing stacks in every way that Go has, under the collector. Each way is called
// by the same known frames, so a test can tell any wrong stack. Argument: seconds of CPU time.
package main

/*
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

extern void goNested(int depth);
extern void goOnThread(void);

__attribute__((noinline)) static void native_nested(int depth)
{
	for (volatile int i = 0; i < 50; i++) {
	}
	goNested(depth);
	__asm__ volatile("");
}

static void *native_thread(void *unused)
{
	for (int i = 0; i < 200; i++)
		goOnThread();
	return unused;
}

static void native_reads(void)
{
	char byte = '\n';
	if (write(1, &byte, 1) == 1)
		while (read(0, &byte, 1) != 0) {
		}
}

static void run_native_thread(void)
{
	pthread_t thread;
	if (pthread_create(&thread, 0, native_thread, 0) == 0)
		pthread_join(thread, 0);
}
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var kept [64]atomic.Pointer[[]*int]

//go:noinline
func grow(depth int) int {
	var room [32]int
	room[depth%32] = depth
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + room[depth/2%32]
}

func inGrowth() {
	if grow(400) < 0 {
		panic("the stack was damaged")
	}
}

func inAllocation() {
	for i := range kept {
		large := make([]*int, 5000)
		kept[i].Store(&large)
	}
}

func inClock() {
	for i := 0; i < 1000; i++ {
		if time.Now().IsZero() {
			panic("no time")
		}
	}
}

func inYield() {
	for i := 0; i < 200; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func fault(pointer *int) (value int) {
	defer func() { _ = recover() }()
	return *pointer
}

func inFault() {
	for i := 0; i < 20; i++ {
		fault(nil)
	}
}

//export goNested
func goNested(depth C.int) {
	if depth > 0 {
		C.native_nested(depth - 1)
	}
}

func inCallback() {
	for i := 0; i < 100; i++ {
		C.native_nested(2)
	}
}

//export goOnThread
func goOnThread() {
	for i := 0; i < 20; i++ {
		grow(20)
	}
}

//export goReads
func goReads() {
	C.native_reads()
}

func inThread() {
	C.run_native_thread()
}

//go:noinline
func descend(depth int, way func()) {
	if depth == 1 {
		way()
	} else {
		descend(depth-1, way)
	}
}

func worker(way func(), done *sync.WaitGroup) {
	descend(3, way)
	done.Done()
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	seconds, err := strconv.ParseFloat(os.Args[1], 64)
	if err != nil {
		panic(err)
	}
	ways := []func(){inGrowth, inAllocation, inClock, inYield, inFault, inCallback, inThread}
	for cpuSeconds() < seconds {
		var done sync.WaitGroup
		done.Add(len(ways))
		for _, way := range ways {
			go worker(way, &done)
		}
		done.Wait()
	}
	fmt.Println("switches ok")
}
