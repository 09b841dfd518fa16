//go:build !cuda

package gpu

import (
	"errors"

	"github.com/chiaro/chiaro/sfs"
)

// Built reports whether this build has the CUDA back end.
const Built = false

// Open returns the CUDA back end, or why there is none.
func Open() (sfs.Backend, error) {
	return nil, errors.New("this build has no CUDA back end; make build-cuda builds one that has")
}
