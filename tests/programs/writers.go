// Writes eight files from eight goroutines, while others spin and must be preempted.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(name string, done *sync.WaitGroup) {
	file, err := os.Create(name)
	check(err)
	for i := 0; i < 200; i++ {
		_, err = file.Write(make([]byte, 100))
		check(err)
		if i%50 == 0 {
			runtime.GC()
		}
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup

	go func() {
		for {
		}
	}()
	for i := 0; i < 8; i++ {
		done.Add(1)
		go write(fmt.Sprint("part", i), &done)
	}
	done.Wait()
	size, err := exec.Command("wc", "-c", "part7").Output()
	check(err)
	fmt.Print(string(size))
}
