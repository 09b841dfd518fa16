package gpu

import (
	"fmt"
	"sync"

	"github.com/chiaro/chiaro/sfs"
)

// The names that Choose takes.
const (
	Auto = "auto"
	CUDA = "cuda"
	CPU  = "cpu"
)

// Choice is a back end, with how it came to be chosen.
type Choice struct {
	Backend sfs.Backend
	// Auto says that the CPU may take over if the back end fails.
	Auto bool
	// Why is the reason for a fall back to the CPU, or empty.
	Why string
}

// Choose returns the named back end. For Auto that is the GPU where it is usable, and else the CPU.
func Choose(name string) (Choice, error) {
	switch name {
	case CPU:
		return Choice{Backend: sfs.CPU()}, nil
	case CUDA:
		backend, err := Open()
		return Choice{Backend: backend}, err
	case Auto:
		backend, err := Open()
		if err != nil {
			return Choice{Backend: sfs.CPU(), Auto: true, Why: err.Error()}, nil
		}
		return Choice{Backend: backend, Auto: true}, nil
	}
	return Choice{}, fmt.Errorf("backend must be %s, %s or %s, not %q", Auto, CUDA, CPU, name)
}

// Start begins to choose, since CUDA takes some tenths of a second to start. The function that it
// returns waits for the result of [Choose].
func Start(name string) func() (Choice, error) {
	wait := sync.OnceValues(func() (Choice, error) { return Choose(name) })
	go func() { _, _ = wait() }() // the caller gets the same result
	return wait
}

// NameOf returns the name under which [Choose] gives a back end.
func NameOf(backend sfs.Backend) string {
	if backend == sfs.CPU() {
		return CPU
	}
	return CUDA
}

// FallBack moves the choice to the CPU after its back end has failed with err, and reports whether
// the work should be tried again.
func (c *Choice) FallBack(err error) bool {
	fallback, ok := sfs.FindFallback(c.Backend, err)
	if !ok || !c.Auto {
		return false
	}
	c.Backend, c.Why = fallback, err.Error()
	return true
}
