//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"gorgonia.org/cu"
)

// Kernel is a function that takes one struct.
type Kernel struct {
	// Cooperative makes all its blocks run at once, so that they can wait for each other.
	Cooperative bool
	// Shared is the bytes of dynamic shared memory for each block, up to MaxShared.
	Shared, MaxShared int
	// MaxThreads is the size of its largest block, as its launch bounds give it.
	MaxThreads int

	function cu.Function
}

// Code is one .cu file in its two compiled forms.
type Code struct{ PTX, Fatbin string }

// Module gives the kernels of some code. They come from its machine code where that matches the GPU.
// Otherwise the driver compiles each from PTX when it is first needed, and keeps it on disk.
type Module struct {
	kernels map[string]func() (Kernel, error)
}

// Load prepares the kernels of some code, which stay loaded for the life of the process.
func (c *Context) Load(code Code) *Module {
	compiled := sync.OnceValues(func() (cu.Module, error) { return cu.LoadData(code.Fatbin) })
	shared, entries := splitEntries(code.PTX)
	m := &Module{kernels: map[string]func() (Kernel, error){}}
	for name, entry := range entries {
		m.kernels[name] = sync.OnceValues(func() (k Kernel, err error) {
			err = c.withContext("loading the kernel "+name, func() error {
				if module, err := compiled(); err == nil && k.find(module, name, c.shared) == nil {
					return nil
				}
				module, err := cu.LoadData(shared + entry)
				if err != nil {
					return err
				}
				return k.find(module, name, c.shared)
			})
			return k, err
		})
	}
	return m
}

func (k *Kernel) find(module cu.Module, name string, shared int) (err error) {
	if k.function, err = module.Function(name); err != nil {
		return err
	}
	if k.MaxThreads, err = k.function.Attribute(cu.FnMaxThreadsPerBlock); err != nil {
		return err
	}
	static, err := k.function.Attribute(cu.SharedSizeBytes)
	if err != nil {
		return err
	}
	k.MaxShared = shared - static
	return setMaxShared(k.function, k.MaxShared)
}

// CompiledModule is PTX that the driver has compiled as a whole, and that can be unloaded.
type CompiledModule struct {
	Kernels []Kernel

	context *Context
	module  cu.Module
}

// Compile compiles PTX, and looks up the named kernels. The caller unloads the module.
func (c *Context) Compile(ptx string, names []string) (*CompiledModule, error) {
	m := &CompiledModule{Kernels: make([]Kernel, len(names)), context: c}
	return m, c.withContext("compiling PTX", func() (err error) {
		if m.module, err = cu.LoadData(ptx); err != nil {
			return err
		}
		for i, name := range names {
			if err := m.Kernels[i].find(m.module, name, c.shared); err != nil {
				return errors.Join(err, m.module.Unload())
			}
		}
		return nil
	})
}

// Unload frees the module, which no queued work may use. It can only fail after the GPU has, which
// every other call reports.
func (m *CompiledModule) Unload() { _ = m.context.withContext("unloading a module", m.module.Unload) }

// splitEntries returns each kernel's text by name, and all that stands outside them.
func splitEntries(ptx string) (shared string, entries map[string]string) {
	const start, end = ".visible .entry ", "\n}\n"
	entries = map[string]string{}
	for {
		before, rest, found := strings.Cut(ptx, start)
		if shared += before; !found {
			return shared, entries
		}
		body, after, _ := strings.Cut(rest, end)
		name, _, _ := strings.Cut(body, "(")
		entries[name], ptx = ptx[len(before):len(ptx)-len(after)], after
	}
}

// HasKernel reports whether the module has the named kernel.
func (m *Module) HasKernel(name string) bool { return m.kernels[name] != nil }

// Kernel returns the named kernel, which must be declared extern "C".
func (m *Module) Kernel(name string) (Kernel, error) {
	load, ok := m.kernels[name]
	if !ok {
		return Kernel{}, fmt.Errorf("there is no kernel %s: %s", name, advice[500])
	}
	return load()
}
