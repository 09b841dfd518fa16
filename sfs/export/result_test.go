package export

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/manifest"
	"github.com/chiaro/chiaro/sfs/scene"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// solveSteps returns the result of a few steps.
func solveSteps(t testing.TB, in *input.Loaded, energy sfs.Energy, steps int) Result {
	o := sfs.DefaultOptions()
	o.Energy, o.Iterations = energy, steps
	snapshot := must(sfs.Refine(t.Context(), in.Frame, o, sfs.CPU()))
	t.Cleanup(snapshot.Release)
	return Result{Snapshot: snapshot, Input: in, Options: DefaultOptions()}
}

// newSphereResult returns a sphere in the middle of a 161x121 view, red in its upper left quarter.
func newSphereResult(t testing.TB) Result {
	frame := scene.Sphere(scene.DefaultLight).Frame(161, 121)
	for y := range 60 {
		for x := range 80 {
			frame.Image.Set(x, y, 0, 1)
			frame.Image.Set(x, y, 1, 0)
			frame.Image.Set(x, y, 2, float32(format.FromSRGB(100.0/255)))
		}
	}
	in := &input.Loaded{Frame: frame}
	in.Report.Unit.Value = 0.0002
	return solveSteps(t, in, sfs.Wu, 0)
}

// writeAllOutputs writes every output into a new directory.
func writeAllOutputs(t testing.TB, r Result) string {
	directory := filepath.Join(t.TempDir(), "new", "out")
	for _, o := range Outputs {
		r.Options.Also = append(r.Options.Also, o.Name)
	}
	if err := r.WriteDirectory(t.Context(), directory); err != nil {
		t.Fatal(err)
	}
	return directory
}

func listNames(directory string) (found []string) {
	for _, entry := range must(os.ReadDir(directory)) {
		if entry.Name() != manifest.FileName {
			found = append(found, entry.Name())
		}
	}
	return found
}

func TestDirectoryContainsSelectedOutputs(t *testing.T) {
	r := newSphereResult(t)
	for expected, configure := range map[string]func(*Options){
		"albedo.png depth.npy mesh.ply normals.png run.json shading.png": func(*Options) {},
		"depth.exr mesh.glb": func(c *Options) { c.Only, c.Also = []string{"mesh.glb"}, []string{"depth.exr"} },
	} {
		directory := t.TempDir()
		r.Options = DefaultOptions()
		configure(&r.Options)
		if err := r.WriteDirectory(t.Context(), directory); err != nil || strings.Join(listNames(directory), " ") != expected {
			t.Errorf("wrote %v: %v", listNames(directory), err)
		}
	}
	for _, invalidate := range []func(*Options){
		func(c *Options) { c.Also = []string{"mesh.stl"} }, func(c *Options) { c.Colour = "pink" }, func(c *Options) { c.Scalars = []string{"normals"} },
		func(c *Options) { c.Voxel = math.NaN() }, func(c *Options) { c.NormalBits = 12 }, func(c *Options) { c.Axes = "" },
	} {
		c := DefaultOptions()
		if invalidate(&c); (Result{Input: r.Input, Options: c}).CheckDirectory(t.TempDir()) == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestExportedDepthOpensAsInput(t *testing.T) {
	r := newSphereResult(t)
	directory, expected := writeAllOutputs(t, r), must(r.Snapshot.Read(sfs.DepthLayer))
	for name, precision := range map[string]float64{"depth.npy": 0, "depth.pfm": 0, "depth.exr": 0, "depth.png": 0.000101} {
		in := must(input.Load(t.Context(), input.Spec{Folder: directory, Depth: filepath.Join(directory, name), Image: filepath.Join(directory, "albedo.png")}))
		same := slices.EqualFunc(in.Frame.Depth.Values, expected.Values, func(a, b float32) bool { return math.Abs(float64(a-b)) <= precision })
		if !same || in.Frame.Camera != r.Snapshot.Camera {
			t.Errorf("%s came back changed:\n%s", name, in.Report)
		}
	}
	r.Input.Report.Unit.Value = 1e-6
	png, _ := FindOutput("depth.png")
	if err := r.WriteOutput(t.Context(), png, filepath.Join(directory, "far.png")); err == nil || !strings.Contains(err.Error(), "does not fit in 16 bits") {
		t.Errorf("a depth past 16 bits gave %v", err)
	}
}

func TestNormalMapOfSphere(t *testing.T) {
	r := newSphereResult(t)
	for bits, full := range map[int]float32{8: 255, 16: 65535} {
		r.Options.NormalBits = bits
		m := must(format.ReadRaster(filepath.Join(writeAllOutputs(t, r), "normals.png"), format.DecodeOptions{})).Pixels
		at := func(x, y int) [3]float32 {
			return [3]float32{m.At(x, y, 0) / full * 255, m.At(x, y, 1) / full * 255, m.At(x, y, 2) / full * 255}
		}
		centre, top, right := at(80, 60), at(80, 30), at(110, 60)
		if bits == 8 && centre != [3]float32{128, 128, 255} || top[1] < 180 || right[0] < 180 || at(0, 0) != [3]float32{} {
			t.Errorf("%d bits: the centre is %v, the top %v and the right %v", bits, centre, top, right)
		}
	}
}

func TestOptSetReproducesRun(t *testing.T) {
	reload := func(r Result) Result {
		return solveSteps(t, must(input.Load(t.Context(), input.Spec{Opt: filepath.Join(writeAllOutputs(t, r), "opt")})), sfs.Wu, 3)
	}
	frame := scene.Sphere(scene.DefaultLight).Frame(161, 121)
	first := reload(solveSteps(t, &input.Loaded{Frame: frame}, sfs.Robust, 1))
	if expected := frame.Depth.Values; !slices.Equal(first.Input.Frame.Depth.Values, expected) || slices.Max(first.Input.Frame.Extra["opt-edges"].Values) != 1 {
		t.Error("the set does not hold the input depth and its edges")
	}
	n := must(first.Snapshot.Probe(70, 50, sfs.NormalsLayer))
	if shade, seen := first.Snapshot.Light.Shade(float64(n[0]), float64(n[1]), float64(n[2])), first.Input.Frame.Image.At(70, 50, 0); math.Abs(shade/float64(seen)-1) > 0.03 {
		t.Errorf("the set's light predicts %v where its image has %v", shade, seen)
	}
	if second := reload(first); !reflect.DeepEqual(second.Snapshot.Records, first.Snapshot.Records) {
		t.Errorf("the run was %v, and is now %v", first.Snapshot.Records, second.Snapshot.Records)
	}
}

func TestRunRecordAndLightRoundTrip(t *testing.T) {
	r := solveSteps(t, must(input.Load(t.Context(), input.Spec{})), sfs.Wu, 2)
	r.Input.Spec.Mask = filepath.Join(t.TempDir(), "a \"quoted\"\nname")
	directory := t.TempDir()
	r.Options.Only = []string{RunFile, "light.json"}
	if err := r.WriteDirectory(t.Context(), directory); err != nil {
		t.Fatal(err)
	}
	if actual := must(ReadRunRecord(filepath.Join(directory, RunFile))); !reflect.DeepEqual(*actual, r.RunRecord()) || len(actual.Iterations) != 3 {
		t.Errorf("read %+v\nwrote %+v", *actual, r.RunRecord())
	}
	for _, name := range r.Options.Only {
		if light := must(ReadLight(filepath.Join(directory, name))); *light != r.Snapshot.Light {
			t.Errorf("%s has the light %v", name, light)
		}
	}
	if _, err := ReadRunRecord(filepath.Join(directory, "light.json")); err == nil {
		t.Error("a light was taken for a run")
	}
	for _, text := range []string{`{"light": [1, 2]}`, `{"light": [null,0,0,0,0,0,0,0,0]}`, `{"basis": ["1"], "light": [1,0,0,0,0,0,0,0,0]}`} {
		if _, err := ReadLight(testkit.File(t, directory, "bad.json", text)); err == nil {
			t.Errorf("%s was taken for a light", text)
		}
	}
}

func TestVersion1RunRecordIsRead(t *testing.T) {
	run := must(ReadRunRecord("../../testdata/run-v1.json"))
	if run.Settings.Weight("shading") != 2.5 || run.Settings.Solver != sfs.GaussNewton || run.Input.DepthUnit != "0.0002" ||
		run.Assumed.Unit.Source != input.FromUser || len(run.Iterations) != 2 || run.Iterations[1].Energy >= run.Iterations[0].Energy {
		t.Errorf("got %+v", run)
	}
	for text, cause := range map[string]string{
		`{"version": 3, "settings": []}`:                  "format version 3",
		`{"settings": {}}`:                                `no "version"`,
		"{\"version\": 1,\n\"settings\": {,}}":            "line 2 is not valid JSON",
		`{"version": 1, "settings": {"fit-weight": -1}}`:  "fit-weight must be a number from 0",
		`{"version": 1, "settings": {"fit-wieght": 1.5}}`: `no setting called "fit-wieght"`,
	} {
		path := testkit.File(t, t.TempDir(), RunFile, text)
		if _, err := ReadRunRecord(path); err == nil || !strings.Contains(err.Error(), cause) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
