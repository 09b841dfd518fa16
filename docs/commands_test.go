package docs

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[^)]*\)`)
)

func listPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("*.md")
	above, _ := filepath.Glob("../*.md")
	texts := map[string]string{}
	for _, path := range append(paths, above...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

func TestLinksResolve(t *testing.T) {
	for path, text := range listPages(t) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// savedFile matches the name and the text of a file that a page tells the reader to save.
var savedFile = regexp.MustCompile("(?s)Save this as `([^`]+)`.*?```text\n(.*?)```")

// The sh blocks of a page run in order, in a directory of small inputs. testdata/bin holds the programs
// that stand in where a command would wait for a person or set up the machine.
func TestCommandsRun(t *testing.T) {
	for _, program := range []string{"bash", "make", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("skipped: %s is not installed", program)
		}
	}
	if os.Getenv("DISPLAY") == "" {
		t.Skip("skipped: there is no display; make test gives one")
	}
	parsePackages(t, token.NewFileSet(), parser.ImportsOnly) // reading the sources ties the cached result of this test to them
	program := filepath.Join(t.TempDir(), "chiaro")
	if output, err := exec.Command("go", "build", "-o", program, "..").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	repository, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	standIns := filepath.Join(repository, "docs", "testdata", "bin")
	for path, text := range listPages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			directory := t.TempDir()
			if err := errors.Join(export.Write(t.Context(), nil, writeInputs(directory)...), os.Symlink(standIns, filepath.Join(directory, "bin"))); err != nil {
				t.Fatal(err)
			}
			for _, file := range savedFile.FindAllStringSubmatch(text, -1) {
				if err := os.WriteFile(filepath.Join(directory, file[1]), []byte(file[2]), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
				if _, err := exec.LookPath("parallel"); err != nil && strings.Contains(block[1], "parallel ") {
					t.Skip("skipped: GNU parallel is not installed")
				}
				if strings.Contains(block[1], "import numpy") && exec.Command(filepath.Join(standIns, "python3"), "-c", "import numpy").Run() != nil {
					t.Skip("skipped: NumPy is not installed")
				}
				shell := exec.Command("bash", "-e", "-o", "pipefail", "-c", block[1])
				shell.Dir = directory
				shell.Env = append(os.Environ(), "PROGRAM="+program, "REPOSITORY="+repository, "REAL_PATH="+os.Getenv("PATH"),
					"PATH="+standIns+":"+os.Getenv("PATH"), "SCRATCH_HOME="+t.TempDir())
				if output, err := shell.CombinedOutput(); err != nil {
					t.Errorf("%s%v\n%s", block[1], err, output)
				}
			}
		})
	}
}

// writeInputs returns a frame, the same frame in the directory "frame", and a short scan in "sequence".
func writeInputs(directory string) (files []export.File) {
	const width, height = 160, 120
	world, camera := scene.Bumpy(), scene.Camera(width, height)
	add := func(name string, write func(io.Writer) error) {
		files = append(files, export.File{Path: filepath.Join(directory, name), Write: write})
	}
	text := func(name, content string) {
		files = append(files, export.BytesFile(filepath.Join(directory, name), []byte(content)))
	}
	view := func(frame *sfs.Frame, depthName, imageName string) {
		millimetres, colours := make([]uint16, width*height), make([]uint8, width*height)
		for i, z := range frame.Depth.Values {
			millimetres[i] = uint16(1000*z + 0.5)
		}
		format.ToSRGB(colours, frame.Image.Plane(0), 1)
		add(depthName, func(w io.Writer) error { return format.WritePNG(w, width, height, millimetres) })
		add(imageName, func(w io.Writer) error { return format.WritePNG(w, width, height, colours) })
	}

	frame := scene.DefaultSensor.Observe(world.Frame(width, height), 1)
	for _, at := range []string{"", "frame/", "sequence/"} {
		text(at+"camera.json", fmt.Sprintf(`{"fx": %g, "fy": %g, "cx": %g, "cy": %g}`, camera.Fx, camera.Fy, camera.Cx, camera.Cy))
	}
	for _, at := range []string{"", "frame/"} {
		view(frame, at+"depth.png", at+"image.png")
		add(at+"truth.npy", func(w io.Writer) error { return format.WriteNPY(w, frame.Truth) })
	}
	mask := make([]uint8, width*height)
	format.ToSRGB(mask, frame.Truth.Values, 1e-3)
	add("mask.png", func(w io.Writer) error { return format.WritePNG(w, width, height, mask) })
	for i := range 4 {
		right, name := 0.004*float64(i), fmt.Sprintf("sequence/frame-%06d", i)
		shot := world.Render(width, height, camera, pose.FromTranslation([3]float64{right, 0, 0}))
		view(scene.DefaultSensor.Observe(shot.Frame, uint64(i)), name+".depth.png", name+".color.png")
		text(name+".pose.txt", fmt.Sprintf("1 0 0 %g\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", right))
	}
	return files
}
