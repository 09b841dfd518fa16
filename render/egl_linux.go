package render

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stddef.h>

// EGL is loaded at run time, so that neither the build nor a desktop needs it.
enum {
	EGL_PLATFORM_DEVICE = 0x313F, EGL_OPENGL_API = 0x30A2, EGL_NONE = 0x3038,
	EGL_SURFACE_TYPE = 0x3033, EGL_PBUFFER_BIT = 1, EGL_RENDERABLE_TYPE = 0x3040, EGL_OPENGL_BIT = 8,
	EGL_MAJOR = 0x3098, EGL_MINOR = 0x30FB, EGL_PROFILE_MASK = 0x30FD, EGL_CORE_PROFILE_BIT = 1,
};

static struct {
	unsigned (*QueryDevicesEXT)(int, void **, int *);
	void *(*GetPlatformDisplayEXT)(unsigned, void *, const int *);
	unsigned (*Initialize)(void *, int *, int *);
	unsigned (*BindAPI)(unsigned);
	unsigned (*ChooseConfig)(void *, const int *, void **, int, int *);
	void *(*CreateContext)(void *, void *, void *, const int *);
	unsigned (*MakeCurrent)(void *, void *, void *, void *);
	unsigned (*DestroyContext)(void *, void *);
	unsigned (*ReleaseThread)(void);
} egl;

static int loadEGL(void) {
	void *library = dlopen("libEGL.so.1", RTLD_NOW);
	void *(*find)(const char *) = library ? dlsym(library, "eglGetProcAddress") : NULL;
#define LOAD(name) (egl.name = find("egl" #name))
	return find && LOAD(QueryDevicesEXT) && LOAD(GetPlatformDisplayEXT) && LOAD(Initialize) && LOAD(BindAPI) &&
		LOAD(ChooseConfig) && LOAD(CreateContext) && LOAD(MakeCurrent) && LOAD(DestroyContext) && LOAD(ReleaseThread);
}

typedef struct { void *display, *context; } EGLHandle;

// Drivers list their GPUs before the software device, so the first that works is the best.
static EGLHandle attachEGL(void) {
	const int attributes[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
	const int version[] = {EGL_MAJOR, 3, EGL_MINOR, 3, EGL_PROFILE_MASK, EGL_CORE_PROFILE_BIT, EGL_NONE};
	void *devices[32], *config;
	int count = 0, configs;
	egl.QueryDevicesEXT(32, devices, &count);
	for (int i = 0; i < count; i++) {
		EGLHandle h = {egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE, devices[i], NULL)};
		if (!h.display || !egl.Initialize(h.display, NULL, NULL) || !egl.BindAPI(EGL_OPENGL_API) ||
			!egl.ChooseConfig(h.display, attributes, &config, 1, &configs) || !configs ||
			!(h.context = egl.CreateContext(h.display, config, NULL, version)))
			continue;
		if (egl.MakeCurrent(h.display, NULL, NULL, h.context)) return h;
		egl.DestroyContext(h.display, h.context);
	}
	return (EGLHandle){0};
}

// The display is not terminated: all contexts on the device share it.
static void detachEGL(EGLHandle h) {
	egl.MakeCurrent(h.display, NULL, NULL, NULL);
	egl.DestroyContext(h.display, h.context);
	egl.ReleaseThread();
}
*/
import "C"

import (
	"errors"
	"sync"
)

// eglContext is a context on an EGL device, which needs no display.
type eglContext struct{ handle C.EGLHandle }

var eglLoaded = sync.OnceValue(func() bool { return C.loadEGL() != 0 })

func newEGLContext() (glContext, error) {
	if !eglLoaded() {
		return nil, errors.New("libEGL.so.1 and a driver for it, which draw without a display, are not installed")
	}
	return &eglContext{}, nil
}

func (h *eglContext) makeCurrent() error {
	if h.handle = C.attachEGL(); h.handle.context == nil {
		return errors.New("no EGL device has it")
	}
	return nil
}

func (*eglContext) isAlive() bool { return true }
func (h *eglContext) release()    { C.detachEGL(h.handle) }
func (*eglContext) api() string   { return "EGL" }
