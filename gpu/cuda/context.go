//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"gorgonia.org/cu"
)

// Context is the first visible GPU. It lasts as long as the process.
type Context struct {
	Name            string
	Multiprocessors int
	Memory          int64 // in bytes
	DriverVersion   int   // 12010 for CUDA 12.1

	device    cu.Device
	context   cu.CUContext
	pooled    bool
	idleTimer *time.Timer // trims the pool
	shared    int         // the maximum shared memory of a block
}

// What the embedded PTX needs.
const (
	minDriverVersion = 12000
	minCapability    = 61
)

// The driver's pool keeps freed memory for the next frame: up to maxPoolBytes during work, and
// IdlePoolBytes once nothing has been freed for IdleTimeout.
const (
	maxPoolBytes  = 4 << 30
	IdlePoolBytes = 128 << 20
	IdleTimeout   = 2 * time.Second
)

// Open returns the GPU, or why it cannot be used.
func Open() (*Context, error) { return open() }

var open = sync.OnceValues(func() (*Context, error) {
	if err := initDriver(); err != nil {
		return nil, err
	}
	c := &Context{DriverVersion: cu.Version()}
	device, err := cu.GetDevice(0)
	if err != nil {
		return nil, wrapError("enumerating GPUs", err)
	}
	c.device = device
	attributes, err := device.Attributes(cu.MultiprocessorCount, cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, attributeCooperative,
		cu.MaxSharedMemoryPerBlock, attributeShared)
	if err == nil {
		c.Name, err = device.Name()
	}
	if err == nil {
		c.Memory, err = device.TotalMem()
	}
	if err != nil {
		return nil, wrapError("querying the GPU", err)
	}
	c.Multiprocessors, c.shared = attributes[0], max(attributes[4], attributes[5])
	if err := c.checkSupport(10*attributes[1]+attributes[2], attributes[3] != 0); err != nil {
		return nil, err
	}
	if c.context, err = device.RetainPrimaryCtx(); err != nil {
		return nil, wrapError("opening the GPU", err)
	}
	pools, err := device.Attribute(attributePools)
	if c.pooled = err == nil && pools != 0; !c.pooled {
		return c, nil
	}
	c.idleTimer = time.AfterFunc(IdleTimeout, func() {
		_ = c.withContext("trimming the memory pool", func() error { return trimPool(device, IdlePoolBytes) }) // other calls report a failed GPU
	})
	return c, c.withContext("opening the GPU", func() error { return setPoolThreshold(device, min(maxPoolBytes, c.Memory/4)) })
})

func (c *Context) checkSupport(capability int, cooperative bool) error {
	switch {
	case c.DriverVersion < minDriverVersion:
		return fmt.Errorf("the driver is for CUDA %s, which is too old: %s", c.Driver(), updateDriverAdvice)
	case capability < minCapability:
		return fmt.Errorf("the %s is too old: Chiaro needs compute capability 6.1, as in a GTX 1050, or --backend cpu", c.Name)
	case !cooperative:
		return errors.New("this GPU or driver has no cooperative launch: use --backend cpu")
	}
	return nil
}

// Driver is the newest CUDA that the driver supports, such as "12.1".
func (c *Context) Driver() string {
	return fmt.Sprintf("%d.%d", c.DriverVersion/1000, c.DriverVersion%1000/10)
}

// withContext runs f with the context current.
func (c *Context) withContext(operation string, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.SetCurrentContext(c.context)
	if err == nil {
		err = f()
	}
	return wrapError(operation, err)
}

// FreeMemory returns the bytes that no process has allocated. Those in Chiaro's pool count as allocated.
func (c *Context) FreeMemory() (free int64, err error) {
	err = c.withContext("querying free memory", func() (err error) {
		free, _, err = cu.MemInfo()
		return err
	})
	return free, err
}
