// faults NAME bad|fixed: a planted fault, named as its finding, or its fix.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func smallWrites(fixed bool) {
	file, err := os.Create("out.log")
	must(err)
	buffered := bufio.NewWriter(file)
	var out io.Writer = file
	if fixed {
		out = buffered
	}
	for i := 0; i < 50000; i++ {
		_, err = fmt.Fprintln(out, "item", i)
		must(err)
	}
	must(buffered.Flush())
	must(file.Close())
}

func reread(fixed bool) {
	file, err := os.Open("data.bin")
	must(err)
	data := make([]byte, 1<<20)
	for i := 0; i < 1000; i++ {
		if i == 0 || !fixed {
			_, err = file.ReadAt(data, 0)
			must(err)
		}
	}
}

func main() {
	if os.Args[1] == "small-writes" {
		smallWrites(os.Args[2] == "fixed")
	} else {
		reread(os.Args[2] == "fixed")
	}
}
