package sfs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// The empty spec is the built-in sample; input.Spec{Folder: "frame"} would read files.
func ExampleRefine() {
	ctx := context.Background()
	in, err := input.Load(ctx, input.Spec{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := sfs.Refine(ctx, in.Frame, sfs.DefaultOptions(), sfs.CPU())
	if err != nil {
		log.Fatal(err)
	}
	defer result.Release()
	before, after := result.Records[0].Error, result.Records[result.Iteration].Error
	fmt.Printf("%dx%d, truer normals: %t\n", result.Width, result.Height, after.Normal < before.Normal)
	// Output: 640x480, truer normals: true
}
