package render

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/go-gl/glfw/v3.3/glfw"
)

// ErrNoGL is wrapped by the error of an attempt to open a renderer that gets no context.
var ErrNoGL = errors.New("pictures need OpenGL 3.3, which is not available here (`chiaro refine` works without it)")

// glContext is a GL 3.3 core context. Its methods run on the renderer's thread.
type glContext interface {
	// makeCurrent makes the context current.
	makeCurrent() error
	// isAlive reports whether GL may still be called.
	isAlive() bool
	// release detaches the context from the thread.
	release()
	// api returns the name of the API that created the context.
	api() string
}

// glfwContext is a context that belongs to a hidden GLFW window. Only the main thread may destroy a
// window, so that is left to GLFW's termination.
type glfwContext struct{ *glfw.Window }

// newGLFWContext runs on the main thread.
func newGLFWContext() (w glfwContext, err error) {
	// The GLFW binding only logs a failed start, and panics at the next call.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	defer recoverGLFW(&err)
	if err := glfw.Init(); err != nil {
		return w, err
	}
	// Hints are global, so they are reset before and after, to keep them apart from Fyne's.
	glfw.DefaultWindowHints()
	defer glfw.DefaultWindowHints()
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.ContextVersionMajor, 3)
	glfw.WindowHint(glfw.ContextVersionMinor, 3)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.OpenGLForwardCompatible, glfw.True)
	if w.Window, err = glfw.CreateWindow(16, 16, "Chiaro renderer", nil, nil); err != nil {
		return w, fmt.Errorf("this display has no OpenGL 3.3 (%w)", err)
	}
	return w, nil
}

// CheckDisplay starts GLFW and reports why no window with OpenGL 3.3 can be opened. It must be
// called on the main thread.
func CheckDisplay() error {
	w, err := newGLFWContext()
	if err == nil {
		w.Destroy()
	}
	return err
}

// notInitialised is GLFW's error code before initialisation and after termination.
const notInitialised = 0x10001

type noDisplayError struct{ name string }

func (e noDisplayError) Error() string {
	return fmt.Sprintf("there is no display (DISPLAY is %q)", e.name)
}

// recoverGLFW turns the panic with which go-gl reports most of GLFW's errors into an error.
func recoverGLFW(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *glfw.Error:
		if *err = cause; cause.Code == notInitialised {
			*err = noDisplayError{os.Getenv("DISPLAY")}
		}
	default:
		panic(cause)
	}
}

func (w glfwContext) makeCurrent() (err error) {
	defer recoverGLFW(&err)
	w.MakeContextCurrent()
	return nil
}

// isAlive is false once Fyne has terminated GLFW, which destroys the context.
func (w glfwContext) isAlive() bool {
	var current *glfw.Window
	err := func() (err error) {
		defer recoverGLFW(&err)
		current = glfw.GetCurrentContext()
		return nil
	}()
	if err != nil {
		// go-gl keeps one last error for all threads, so any other one is the main thread's.
		return !errors.As(err, new(noDisplayError))
	}
	return current == w.Window
}

func (glfwContext) release()    { glfw.DetachCurrentContext() }
func (glfwContext) api() string { return "GLFW" }
