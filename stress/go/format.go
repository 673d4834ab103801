// A real workload: gofmt's own library, on every Go file under a folder, a file to a goroutine.
// A second argument names a file for a profile by Go's own profiler.
package main

import (
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/pprof"
	"sync"
)

func formatFile(path string, slots chan bool, done *sync.WaitGroup) {
	defer done.Done()
	if source, err := os.ReadFile(path); err == nil {
		_, _ = format.Source(source) // some test data is meant not to parse
	}
	<-slots
}

func main() {
	if len(os.Args) > 2 {
		file, err := os.Create(os.Args[2])
		if err != nil || pprof.StartCPUProfile(file) != nil {
			panic("cannot start pprof")
		}
		defer pprof.StopCPUProfile()
	}
	var done sync.WaitGroup
	slots := make(chan bool, 8)
	err := filepath.WalkDir(os.Args[1], func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".go" {
			slots <- true
			done.Add(1)
			go formatFile(path, slots, &done)
		}
		return err
	})
	done.Wait()
	if err != nil {
		panic(err)
	}
	fmt.Println("format ok")
}
