//go:build cuda

package gpu

import (
	"embed"

	"github.com/chiaro/chiaro/gpu/cuda"
)

//go:embed kernels/*.ptx kernels/*.fatbin
var compiled embed.FS

// loadEmbeddedCode returns the code of kernels/NAME.cu. A missing file is reported when a kernel is loaded.
func loadEmbeddedCode(name string) cuda.Code {
	ptx, _ := compiled.ReadFile("kernels/" + name + ".ptx")
	fatbin, _ := compiled.ReadFile("kernels/" + name + ".fatbin")
	return cuda.Code{PTX: string(ptx), Fatbin: string(fatbin)}
}
