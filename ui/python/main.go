// Command python is the shared library behind the Python package in ./chiaro, built with
// -buildmode=c-shared. Settings arrive as command-line arguments and arrays as NPY bytes, so that
// parsing, validation and messages are the command line's.
//
// Every function returns NULL or an error message, which the caller frees with chiaro_free, as it does
// returned text. A handle is freed with chiaro_close, and must not be used during or after that call.
package main

/*
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  const char* name;
  const void *header, *data;  // of an NPY file
  size_t header_size, data_size;
} ChiaroArray;
*/
import "C"

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime/cgo"
	"slices"
	"strings"
	"unsafe"

	"github.com/chiaro/chiaro/ui/cli"
)

func main() {}

// catchErrors returns the error of call, or its panic, as a C string.
func catchErrors(call func() error) (message *C.char) {
	defer func() {
		if value := recover(); value != nil {
			message = C.CString(fmt.Sprint("internal error: ", value))
		}
	}()
	if err := call(); err != nil {
		return C.CString(err.Error())
	}
	return nil
}

func copyArguments(values **C.char, count C.int) (args []string) {
	for _, value := range unsafe.Slice(values, count) {
		args = append(args, C.GoString(value))
	}
	return args
}

//export chiaro_open
func chiaro_open(args **C.char, argCount C.int, arrays *C.ChiaroArray, arrayCount C.int, handle *C.uintptr_t) *C.char {
	return catchErrors(func() error {
		// The arrays are copied, since a decoder may still run after another one has failed the load.
		files := map[string]*io.SectionReader{}
		for _, a := range unsafe.Slice(arrays, arrayCount) {
			content := slices.Concat(unsafe.Slice((*byte)(a.header), a.header_size), unsafe.Slice((*byte)(a.data), a.data_size))
			files[C.GoString(a.name)] = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		}
		s, err := openSolver(copyArguments(args, argCount), files)
		if err == nil {
			*handle = C.uintptr_t(cgo.NewHandle(s))
		}
		return err
	})
}

//export chiaro_step
func chiaro_step(handle C.uintptr_t, stepCount C.int, running *C.int) *C.char {
	return catchErrors(func() error {
		isRunning, err := cgo.Handle(handle).Value().(*solver).step(int(stepCount))
		if *running = 0; isRunning {
			*running = 1
		}
		return err
	})
}

//export chiaro_snapshot
func chiaro_snapshot(handle C.uintptr_t, resultHandle *C.uintptr_t) *C.char {
	return catchErrors(func() error {
		r, err := cgo.Handle(handle).Value().(*solver).takeSnapshot()
		if err == nil {
			*resultHandle = C.uintptr_t(cgo.NewHandle(r))
		}
		return err
	})
}

//export chiaro_describe
func chiaro_describe(handle C.uintptr_t, text **C.char) *C.char {
	return catchErrors(func() error {
		encoded, err := json.Marshal(cgo.Handle(handle).Value().(*result).describe())
		if err == nil {
			*text = C.CString(string(encoded))
		}
		return err
	})
}

// chiaro_read_layer stores the layer's channel count, height and width in shape. Unless values is
// NULL, it also stores that many floats there.
//
//export chiaro_read_layer
func chiaro_read_layer(handle C.uintptr_t, name *C.char, shape *C.int, values *C.float) *C.char {
	return catchErrors(func() error {
		r := cgo.Handle(handle).Value().(*result)
		layer, err := r.findLayer(C.GoString(name))
		if err != nil {
			return err
		}
		copy(unsafe.Slice(shape, 3), []C.int{C.int(layer.Channels()), C.int(r.Snapshot.Height), C.int(r.Snapshot.Width)})
		if values == nil {
			return nil
		}
		m, err := r.Snapshot.Read(layer)
		if err == nil {
			copy(unsafe.Slice((*float32)(values), len(m.Values)), m.Values)
		}
		return err
	})
}

//export chiaro_save
func chiaro_save(handle C.uintptr_t, directory *C.char, args **C.char, argCount C.int) *C.char {
	return catchErrors(func() (err error) {
		exported := cgo.Handle(handle).Value().(*result).Result
		if exported.Options, exported.Overwrite, err = cli.ParseExportArgs(copyArguments(args, argCount)); err != nil {
			return err
		}
		return exported.WriteDirectory(context.Background(), C.GoString(directory))
	})
}

// chiaro_execute runs a command that needs no display, and returns its standard output.
//
//export chiaro_execute
func chiaro_execute(args **C.char, argCount C.int, text **C.char) *C.char {
	return catchErrors(func() error {
		var stdout, stderr strings.Builder
		err := cli.Execute(context.Background(), cli.Frontend{}, copyArguments(args, argCount), &stdout, &stderr)
		if err == nil {
			*text = C.CString(stdout.String())
		}
		return err
	})
}

//export chiaro_close
func chiaro_close(handle C.uintptr_t) *C.char {
	return catchErrors(func() error {
		cgo.Handle(handle).Value().(interface{ close() }).close()
		cgo.Handle(handle).Delete()
		return nil
	})
}

//export chiaro_free
func chiaro_free(text *C.char) { C.free(unsafe.Pointer(text)) }
