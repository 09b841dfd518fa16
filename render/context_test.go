package render

import (
	"errors"
	"image"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestNoContextErrorSuggestsRefine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the display be taken away")
	}
	t.Setenv("DISPLAY", "")
	_, err := openFirst(func() (glContext, error) { return newGLFWContext() })
	if !errors.Is(err, ErrNoGL) || !strings.Contains(err.Error(), "chiaro refine") {
		t.Errorf("got %v", err)
	}
}

func TestGLFWContextMatchesEGLUntilTermination(t *testing.T) {
	if os.Getenv("DISPLAY") == "" {
		t.Skip("no X display")
	}
	runtime.LockOSThread() // X11 accepts any one thread as the main one
	defer runtime.UnlockOSThread()
	p := Pane{Snapshot: solveFrame(t, scene.Painted().Frame(64, 48), 0), View: view.Default()}
	beside, err := OpenWithEventLoop(func(f func()) { f() })
	requireNoError(t, err)
	if beside.Info().Software && beside.Info().API != "GLX" {
		t.Errorf("%v shares the window's software driver", beside.Info())
	}
	besidePicture := drawPane(t, beside, p, 80, 60)
	beside.Close()
	r, err := openFirst(func() (glContext, error) { return newGLFWContext() })
	requireNoError(t, err)
	picture := drawPane(t, r, p, 80, 60)
	r.Close()
	glfw.Terminate()
	if n := countDifferences(picture, drawPane(t, openRenderer(t), p, 80, 60), 40); r.Info().API != "GLFW" || countForeground(picture) < 1000 || n > 20 {
		t.Errorf("%v: %d of %d pixels differ", r.Info(), n, countForeground(picture))
	}
	if n := countDifferences(picture, besidePicture, 0); n > 0 {
		t.Errorf("%v: %d pixels differ", beside.Info(), n)
	}
	if (glfwContext{}).isAlive() {
		t.Error("a context counts as alive after GLFW has ended")
	}
	if err := r.Draw(image.NewRGBA(picture.Rect), p); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed renderer gave %v", err)
	}
}

// Drivers accept different invalid GLSL, so the shaders are checked by Khronos's reference compiler.
func TestShadersAreStrictGLSL(t *testing.T) {
	if _, err := exec.LookPath("glslangValidator"); err != nil {
		t.Skip("glslangValidator is not installed")
	}
	for file, variants := range map[string][]string{
		"cover.vert": {""}, "faces.vert": {""}, "image.vert": {""}, "mesh.vert": {"", "WIRE"}, "normals.frag": {"", "GIVEN"},
		"paint.frag":   {"DEPTHS EDGES MASK", "CLAY NEEDS_DEPTH", "NORMALS", "RGB"},
		"surface.frag": {"SQUARES", "MESH CLAY LIT WIRE"},
	} {
		for _, variant := range variants {
			text, err := shaderSource(file, strings.Fields(variant))
			requireNoError(t, err)
			command := exec.Command("glslangValidator", "--stdin", "-S", file[len(file)-4:])
			command.Stdin = strings.NewReader(text)
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%s with %q: %s", file, variant, output)
			}
		}
	}
}
