// Chiaro refines depth maps with shape from shading, in a window or from the command line.
package main

import (
	"os"

	"github.com/chiaro/chiaro/sfs/memory"
	"github.com/chiaro/chiaro/ui/cli"
	"github.com/chiaro/chiaro/ui/screen"
)

func main() {
	go memory.LimitHeap() // it reads several files
	memory.PrepareHeap()
	os.Exit(cli.Main(screen.Screen))
}
