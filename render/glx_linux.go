package render

/*
#cgo LDFLAGS: -lGL -lX11
#include <GL/glx.h>

typedef struct { Display *display; GLXContext context; } GLXHandle;

// GLFW has just made the same kind of context on this server, so the request raises no X error.
static GLXHandle attachGLX(void) {
	const int version[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, GLX_CONTEXT_MINOR_VERSION_ARB, 3,
		GLX_CONTEXT_PROFILE_MASK_ARB, GLX_CONTEXT_CORE_PROFILE_BIT_ARB, None};
	PFNGLXCREATECONTEXTATTRIBSARBPROC create = (void *)glXGetProcAddress((const GLubyte *)"glXCreateContextAttribsARB");
	GLXHandle a = {XOpenDisplay(NULL)};
	if (!a.display) return a;
	int count;
	GLXFBConfig *configs = glXChooseFBConfig(a.display, DefaultScreen(a.display), (const int[]){None}, &count);
	if (configs && (a.context = create(a.display, configs[0], NULL, True, version)) &&
		!glXMakeContextCurrent(a.display, None, None, a.context)) {
		glXDestroyContext(a.display, a.context);
		a.context = NULL;
	}
	XFree(configs);
	if (!a.context) XCloseDisplay(a.display);
	return a;
}

static void detachGLX(GLXHandle a) {
	glXMakeContextCurrent(a.display, None, None, NULL);
	glXDestroyContext(a.display, a.context);
	XCloseDisplay(a.display);
}
*/
import "C"

import "errors"

// glxContext is a context on an X connection of its own. Mesa gives each connection its own driver.
//
// Software rendering needs that. Before llvmpipe accesses a texture, it scans the queued work of every
// context of the driver, and in Mesa 22.3 it can crash if another thread modifies that work.
type glxContext struct{ handle C.GLXHandle }

func newGLXContext() (glContext, error) { return &glxContext{}, nil }

func (a *glxContext) makeCurrent() error {
	if a.handle = C.attachGLX(); a.handle.context == nil {
		return errors.New("a second connection to the display has no OpenGL 3.3")
	}
	return nil
}

func (*glxContext) isAlive() bool { return true }
func (a *glxContext) release()    { C.detachGLX(a.handle) }
func (*glxContext) api() string   { return "GLX" }
