//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"reflect"

	"gorgonia.org/cu"
)

const (
	updateDriverAdvice = "update the NVIDIA driver to version 525 or later, or use --backend cpu"
	restartAdvice      = "the GPU cannot be used again until Chiaro is restarted; --backend cpu avoids it"
)

// advice holds the remedy for a driver's result, by its number in cuda.h.
var advice = map[code]string{
	2:   "close other programs that use the GPU, lower --max-size, or use --backend cpu",
	34:  "libcuda.so.1 is the toolkit's stub, so remove its directory from LD_LIBRARY_PATH",
	35:  updateDriverAdvice,
	46:  "another program has the GPU to itself, so wait for it or use --backend cpu",
	100: "check nvidia-smi and CUDA_VISIBLE_DEVICES",
	200: updateDriverAdvice,
	209: updateDriverAdvice,
	214: "its memory is faulty; " + restartAdvice,
	218: updateDriverAdvice,
	221: "the driver lacks libnvidia-ptxjitcompiler, so reinstall it",
	222: updateDriverAdvice,
	500: "the embedded kernels are stale, so run make generate and build again",
	700: restartAdvice,
	702: "the display's watchdog stopped it, so lower --max-size; " + restartAdvice,
	714: restartAdvice, 715: restartAdvice, 716: restartAdvice, 717: restartAdvice, 718: restartAdvice, 719: restartAdvice,
	720: "fewer multiprocessors are free than the GPU has, as under MPS, so lift that limit or use --backend cpu",
	802: "the system is not ready, so check that nvidia-fabricmanager runs",
	803: "the driver was updated while running, so reboot",
	804: "the forward-compatible libcuda does not suit this GPU, so remove its directory from LD_LIBRARY_PATH",
	999: "check the compute mode in nvidia-smi, reboot if the machine has slept, or use --backend cpu",
}

// wrapError turns a driver's error into a message with the operation and a remedy.
func wrapError(operation string, err error) error {
	if err == nil {
		return nil
	}
	var c code
	if reflect.TypeOf(err) == reflect.TypeOf(cu.Success) { // cu does not export the type
		c = code(reflect.ValueOf(err).Int())
	} else if !errors.As(err, &c) {
		return err
	}
	what, ok := advice[c]
	if !ok {
		what = "--backend cpu avoids the GPU"
	}
	return fmt.Errorf("CUDA failed while %s (%s, error %d): %s", operation, c.Error(), int(c), what)
}
