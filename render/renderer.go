package render

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"
)

// Renderer renders images. It must be closed.
type Renderer struct {
	info    Info
	jobs    chan func(*glState)
	closing chan struct{}
	closed  chan struct{}
	once    sync.Once

	host hostCache

	mutex      sync.Mutex
	shared     bool
	shareError string
}

// Info describes the GL that a renderer uses.
type Info struct {
	Vendor, Device, Version string
	// API is "GLFW" for a hidden window, "GLX" for a context on a connection of its own, and "EGL"
	// for one without a display.
	API string
	// Software is set for a software rasteriser.
	Software bool
}

// String returns the description in one line.
func (i Info) String() string {
	s := fmt.Sprintf("%s, OpenGL %s, through %s", i.Device, i.Version, i.API)
	if i.Software {
		s += ", in software"
	}
	return s
}

// Open returns a renderer for a program that has no window. On Linux it needs no display.
// Elsewhere, and without EGL, it opens a hidden window, for which it must be called on the
// main thread.
func Open() (*Renderer, error) {
	return openFirst(newEGLContext, func() (glContext, error) { return newGLFWContext() })
}

// OpenWithEventLoop returns a renderer for a program that runs GLFW's event loop, as a Fyne program
// does. onMain runs a function on the main thread and waits for it, like fyne.DoAndWait.
// Close the renderer before the loop ends, for instance when the main window closes.
func OpenWithEventLoop(onMain func(func())) (*Renderer, error) {
	r, err := openFirst(func() (c glContext, err error) {
		onMain(func() { c, err = newGLFWContext() })
		return c, err
	}, newEGLContext)
	if err != nil || !r.info.Software || r.info.API == "EGL" {
		return r, err
	}
	own, err := openFirst(newGLXContext)
	if err != nil {
		return r, nil
	}
	r.Close()
	return own, nil
}

func openFirst(factories ...func() (glContext, error)) (*Renderer, error) {
	var causes []string
	for _, create := range factories {
		context, err := create()
		if err == nil {
			r := &Renderer{jobs: make(chan func(*glState)), closing: make(chan struct{}), closed: make(chan struct{})}
			started := make(chan error)
			go r.serve(context, started)
			if err = <-started; err == nil {
				return r, nil
			}
		}
		causes = append(causes, err.Error())
	}
	return nil, fmt.Errorf("%w: %s", ErrNoGL, strings.Join(causes, "; "))
}

// loadGL fills go-gl's function table, which all contexts share.
var loadGL = sync.OnceValue(gl.Init)

// idleTimeout is how long a renderer waits for another job before it frees its caches.
const idleTimeout = 2 * time.Second

// serve is the renderer's goroutine. It never unlocks its thread, so the thread ends with it.
func (r *Renderer) serve(context glContext, started chan<- error) {
	runtime.LockOSThread()
	defer close(r.closed)
	if err := context.makeCurrent(); err != nil {
		started <- err
		return
	}
	if err := loadGL(); err != nil {
		context.release()
		started <- fmt.Errorf("the driver lacks %w", err)
		return
	}
	r.info = queryInfo(context)
	p := newGLState(r.info.Software, r.setSharing)
	started <- nil
	idleTimer := time.NewTimer(idleTimeout)
	for {
		select {
		case job := <-r.jobs:
			if !context.isAlive() {
				return
			}
			job(p)
			idleTimer.Reset(idleTimeout)
		case <-idleTimer.C:
			if context.isAlive() {
				p.trimCaches()
			}
		case <-r.closing:
			if context.isAlive() {
				p.close()
				context.release()
			}
			return
		}
	}
}

func queryInfo(context glContext) Info {
	text := func(name uint32) string { return gl.GoStr(gl.GetString(name)) }
	info := Info{Vendor: text(gl.VENDOR), Device: text(gl.RENDERER), Version: text(gl.VERSION), API: context.api()}
	for _, name := range []string{"llvmpipe", "softpipe", "Software", "Basic Render"} {
		info.Software = info.Software || strings.Contains(info.Device, name)
	}
	return info
}

// ErrClosed is returned by a renderer that has been closed.
var ErrClosed = errors.New("the renderer is closed")

// do runs a job on the renderer's goroutine and waits for it.
func (r *Renderer) do(job func(*glState)) error {
	done := make(chan error, 1)
	select {
	case r.jobs <- func(p *glState) { done <- p.run(job) }:
	case <-r.closed:
		return ErrClosed
	}
	select {
	case err := <-done:
		return err
	case <-r.closed:
		return ErrClosed
	}
}

// Close waits for the image being drawn and frees all that the renderer holds. It never waits
// for the main thread, so it may be called there.
func (r *Renderer) Close() {
	r.once.Do(func() { close(r.closing) })
	<-r.closed
}

// Info describes the GL in use.
func (r *Renderer) Info() Info { return r.info }

// SharingStatus reports whether the last layer reached GL without passing through the host and, if it
// did not, why.
func (r *Renderer) SharingStatus() (shared bool, why string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.shared, r.shareError
}

func (r *Renderer) setSharing(shareErr error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.shared, r.shareError = shareErr == nil, ""
	if shareErr != nil {
		r.shareError = shareErr.Error()
	}
}
