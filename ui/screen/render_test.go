//go:build !nogui

package screen

import (
	"context"
	"image"
	"image/gif"
	"image/png"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/ui/cli"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// runRender runs chiaro render with no display, and returns its status and all that it printed.
func runRender(t *testing.T, screen cli.Frontend, line string) (int, string) {
	t.Setenv("DISPLAY", "")
	var output strings.Builder
	status := cli.Run(context.Background(), screen, strings.Fields("render --backend cpu "+line), &output, &output)
	return status, output.String()
}

func openFile(t *testing.T, name string) *os.File {
	file := must(os.Open(name))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestRenderFlagsMatchRendererOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	options := sfs.DefaultOptions()
	options.Iterations = 2
	s := must(sfs.Refine(context.Background(), scene.Sample(), options, sfs.CPU()))
	defer s.Release()
	r := must(render.Open())
	defer r.Close()
	with := func(change func(*view.View)) view.View {
		v := view.Default()
		change(&v)
		return v
	}
	flat := func(layer string, colourRange chart.Range) view.View {
		return view.View{Layer: layer, Antialias: true, Range: colourRange}
	}
	state := `{"version": 1, "run": {"iteration": 2}, "viewing": {"panes": [{"view": {"layer": "albedo", "mesh": false, "untextured": false}}, {}, {}, {}]}}`
	if err := os.WriteFile("saved.chiaro", []byte(state), 0o600); err != nil {
		t.Fatal(err)
	}
	depths := must(r.Legend(render.Pane{Snapshot: s, View: flat("depth", chart.Range{})})).Range
	for line, pane := range map[string]render.Pane{
		"--iterations 2 --dark":                          {View: view.Default(), Dark: true},
		"--iterations 2 --layer difference --range -2,1": {View: flat("difference", chart.Range{Min: -2, Max: 1})},
		"--iterations 2 --layer depth --wipe input --wipe-at 0.3": {
			View: flat("input", depths), Wipe: &render.Wipe{Snapshot: s, View: flat("depth", depths), At: 0.3}},
		"--iterations 2 --surface truth --from-sensor --orbit 20,-5 --zoom 3 --lamp grazing --wireframe --antialias=false": {View: with(func(v *view.View) {
			v.Surface, v.Orbit, v.Lamp, v.Wireframe, v.Antialias = "truth", render.FromSensor(s).Swing(20, -5).Magnify(3), view.GrazingLamp, true, false
		})},
		"--iterations 2 --layer image --edges --centre 39,29 --zoom 4": {View: view.View{
			Layer: "image", Antialias: true, Edges: true, Zoom: view.Zoom{Level: 2, X: 39.5/640 - 0.5, Y: 29.5/480 - 0.5}}},
		"saved.chiaro": {View: flat("albedo", chart.Range{})},
	} {
		if status, output := runRender(t, Screen, line+" --size 240x200 --out a.png"); status != 0 {
			t.Fatalf("%s: %s", line, output)
		}
		pane.Snapshot = s
		if actual := must(png.Decode(openFile(t, "a.png"))); !reflect.DeepEqual(actual, must(r.Figure(pane, image.Pt(240, 200)))) {
			t.Errorf("%s gives another picture", line)
		}
	}
}

func TestRenderWritesAnimationAndCurvesFromOneSolve(t *testing.T) {
	t.Chdir(t.TempDir())
	if status, output := runRender(t, Screen, "--iterations 3 --layer normals --wipe image --size 160x130 -o a.gif -o a.svg -o new/a.CSV"); status != 0 {
		t.Fatal(output)
	}
	frames := must(gif.DecodeAll(openFile(t, "a.gif"))).Image
	moved := false
	for x := 90; x < 120; x++ {
		moved = moved || frames[0].At(x, 40) != frames[len(frames)-1].At(x, 40)
	}
	rows, svg := strings.Count(string(must(os.ReadFile("new/a.CSV"))), "\n"), string(must(os.ReadFile("a.svg")))
	if len(frames) != 4 || !moved || rows != 5 || !strings.Contains(svg, "Normal error") {
		t.Errorf("%d frames (changing: %v), %d rows, and an SVG of %d bytes", len(frames), moved, rows, len(svg))
	}
}

func TestRenderErrorsAreOneLineAndPreserveExistingFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a.png", []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, expected := range map[string]string{
		"":                                   "needs --out",
		"-o a.jpg":                           "must end in .png",
		"-o a.png --layer normal":            "normals",
		"-o a.png --size 800":                "1920x1080",
		"-o a.png --size 40000x10":           "32768",
		"-o a.png --range 2,1":               "rising",
		"-o a.png --lamp 1,1":                "unit disc",
		"-o a.png --centre 2,2":              "no depth",
		"-o a.png --centre 700,2":            "outside",
		"-o a.png --layer temporal-residual": "temporal-residual",
		"-o a.png saved.chiaro":              "--iterations cannot be given",
	} {
		status, output := runRender(t, Screen, "--overwrite --iterations 0 "+line)
		_, message, _ := strings.Cut(output, "chiaro: ")
		if status != 1 || !strings.Contains(message, expected) || strings.Count(message, "\n") != 1 || string(must(os.ReadFile("a.png"))) != "earlier" {
			t.Errorf("%q: status %d, %q", line, status, message)
		}
	}
}

func TestWithoutGLRenderStillWritesCurves(t *testing.T) {
	t.Chdir(t.TempDir())
	if status, output := runRender(t, cli.Frontend{}, "-o a.png"); status != 1 || !strings.Contains(output, "chiaro refine") {
		t.Errorf("a picture: status %d, %s", status, output)
	}
	if status, output := runRender(t, cli.Frontend{}, "--iterations 1 -o a.csv"); status != 0 || len(must(os.ReadFile("a.csv"))) == 0 {
		t.Errorf("curves: status %d, %s", status, output)
	}
}
