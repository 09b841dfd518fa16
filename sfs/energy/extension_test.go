package energy_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// The edits that take the Wu energy from three terms to five: each text is inserted after its anchor.
var edits = []struct{ path, anchor, text string }{
	{"sfs/energy/wu/spec/wu.go", `Squared, Sub(z, depth))`, `
	p.Residuals("level", Mul(p.Param("Level"), Positive(Min(depth, depth.At(-1, 0)))), Squared, Sub(z, left))
	p.Residuals("pull", Where(depth, p.Param("Pull")), Squared, Sub(z, p.Param("PullDepth")))`},
	{"sfs/energy/wu/wu.go", `energy.SmoothTerm, energy.ShadingTerm`, `,
		{Name: "level", Label: "Level", Help: "More levels the rows."},
		{Name: "pull", Label: "Pull", Help: "More pulls the surface toward pull-depth."}`},
	{"sfs/energy/wu/wu.go", `k.Fit *= p.Values.Weight(energy.FitTerm)`, `
	k.Level, k.Pull = p.Values.Weight(energy.Term{Name: "level"}), p.Values.Weight(energy.Term{Name: "pull"})
	k.PullDepth = p.parameters.PullDepth`},
	{"sfs/energy/wu/parameters.go", `type parameters struct {`, "\nPullDepth float64 `name:\"pull-depth\" default:\"1\" range:\"0,9\" help:\"Metres.\"`"},
}

// probe prints what the rest of the program makes of the fifth term.
const probe = `package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	var options sfs.Options
	must(0, json.Unmarshal([]byte(` + "`" + `{"energy": "wu", "iterations": 3, "pull-weight": 2, "parameters": {"pull-depth": 3}}` + "`" + `), &options))
	for _, s := range options.Settings() {
		fmt.Printf("slider %s in %s\n", s.Name, s.Group)
	}
	for _, l := range options.Layers() {
		fmt.Println("layer", l.Name)
	}
	result := must(sfs.Refine(context.Background(), scene.Bumpy().Frame(48, 36), options, sfs.CPU()))
	for _, series := range chart.Curves(result.Records)[0].Series {
		fmt.Println("curve", series.Name)
	}
	must(0, chart.WriteCSV(os.Stdout, result.Records))
	fmt.Printf("%s\n%s\n", must(json.Marshal(options)), must(json.Marshal(result.Records)))

	var expected, layerSum float64
	residuals := must(result.Read(sfs.ResidualLayer("pull"))).Values
	for i, z := range must(result.Read(sfs.DepthLayer)).Values {
		if z > 0 {
			expected, layerSum = expected+2*math.Pow(float64(z)-3, 2), layerSum+math.Pow(float64(residuals[i]), 2)
		}
	}
	fmt.Printf("record %.3f, layer %.3f\n", result.Records[3].Term("pull")/expected, layerSum/expected)
}
`

// The test overlays the edits on the module, generates code from them, and builds the probe.
func TestFifthTermTouchesOnlyItsEnergyAndGeneratedFiles(t *testing.T) {
	testkit.Need(t, "go")
	t.Chdir("../..")
	sources, generated, replacements := t.TempDir(), t.TempDir(), map[string]string{}
	for _, edit := range edits {
		path, isEdited := replacements[edit.path]
		if !isEdited {
			path = edit.path
		}
		text, err := os.ReadFile(path)
		if err != nil || strings.Count(string(text), edit.anchor) != 1 {
			t.Fatalf("%s must contain %q once: %v", edit.path, edit.anchor, err)
		}
		edited := strings.Replace(string(text), edit.anchor, edit.anchor+edit.text, 1)
		replacements[edit.path] = testkit.File(t, sources, strings.ReplaceAll(edit.path, "/", "-"), edited)
	}
	runWithOverlay := func(args ...string) string {
		overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
		if err != nil {
			t.Fatal(err)
		}
		return testkit.Run(t, "go", append([]string{"run", "-overlay", testkit.File(t, sources, "overlay.json", overlay)}, args...)...)
	}

	for _, directory := range []string{"gpu/kernels", "sfs/internal/kernel", "sfs/internal/isa/builtin"} {
		if err := os.MkdirAll(filepath.Join(generated, directory), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	runWithOverlay("./sfs/internal/gen", generated)
	if err := fs.WalkDir(os.DirFS(generated), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_gen.go") {
			replacements[path] = filepath.Join(generated, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}

	output := runWithOverlay(testkit.File(t, sources, "probe.go", probe))
	for _, expected := range []string{
		"slider pull-weight in Weights", "slider pull-depth in Parameters", "layer pull-residual", "curve pull",
		",fit,smooth,shading,level,pull,", `"pull-weight":2`, `"pull-depth":3`, `"pull":`, "record 1.000, layer 1.000",
	} {
		if !strings.Contains(output, expected) {
			t.Errorf("the output lacks %q", expected)
		}
	}
	if t.Failed() {
		t.Log(output)
	}
}
