//go:build !nogui

package screen

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/ui/cli"
)

const sphereFlags = "--depth near.npy --image image.npy --camera 140,140,79.5,59.5 "

// writeSphereFiles writes a sphere's depth as near.npy, twice that as far.npy, and its image and mesh.
func writeSphereFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	frame := scene.Sphere(scene.DefaultLight).Frame(160, 120)
	far := sfs.NewMap(160, 120, 1)
	for i, z := range frame.Depth.Values {
		far.Values[i] = 2 * z
	}
	mesh, _ := export.TriangulateDepth(frame.Depth, frame.Camera, false)
	files := []export.File{export.MeshFile("sphere.ply", mesh, false)}
	for name, m := range map[string]*sfs.Map{"near.npy": frame.Depth, "far.npy": far, "image.npy": frame.Image} {
		files = append(files, export.File{Path: name, Write: func(w io.Writer) error { return format.WriteNPY(w, m) }})
	}
	if err := export.Write(t.Context(), nil, files...); err != nil {
		t.Fatal(err)
	}
}

func renderFigure(t *testing.T, line string) (getColour func(image.Point) color.RGBA, size image.Point) {
	t.Helper()
	if status, output := runRender(t, Screen, line+" --size 160x120 --out figure.png"); status != 0 {
		t.Fatal(output)
	}
	decoded := must(png.Decode(openFile(t, "figure.png")))
	return func(p image.Point) color.RGBA { return color.RGBAModel.Convert(decoded.At(p.X, p.Y)).(color.RGBA) }, decoded.Bounds().Size()
}

func TestFigureRowSharesItsColourRange(t *testing.T) {
	writeSphereFiles(t)
	for _, hasBars := range []bool{true, false} {
		flags := map[bool]string{true: "--background transparent", false: "--colour-bar=false"}[hasBars]
		getColour, size := renderFigure(t, sphereFlags+"--result input --result a=b=far.npy --layers shape,depth --inset 80,60,10 "+flags)
		grid := chart.Grid{ColumnLabels: []string{"a", "b"}, Rows: []chart.Legend{{Title: "a"}, {Colours: assets.Sequential()}}, PanelSize: image.Pt(160, 120), ColourBars: hasBars}
		at := func(row, column, x, y int) color.RGBA {
			return getColour(grid.Panel(row, column).Min.Add(image.Pt(x, y)))
		}
		near, far := at(1, 0, 80, 60), at(1, 1, 80, 60)
		if size != grid.Size() || near != assets.Sequential()[0] || far.G < near.G+80 {
			t.Errorf("%s: the size is %v, expected %v, and the centres are %v and %v", flags, size, grid.Size(), near, far)
		}
		background := map[bool]color.RGBA{false: {0xff, 0xff, 0xff, 0xff}}[hasBars]
		if at(0, 0, 2, 2) != background || at(0, 0, 80, 60).A != 0xff || at(1, 1, 159, 119) != figure.InsetColours[0] || at(1, 1, 133, 93) != far {
			t.Errorf("%s: a hole is %v, the surface %v, the inset's border %v and its centre %v", flags, at(0, 0, 2, 2), at(0, 0, 80, 60), at(1, 1, 159, 119), at(1, 1, 133, 93))
		}
	}
}

func TestMeshRendersWithSmoothTransparentOutline(t *testing.T) {
	writeSphereFiles(t)
	if status, output := runRender(t, Screen, "sphere.ply --out a.png"); status != 1 || !strings.Contains(output, "--backend does not apply") {
		t.Errorf("status %d: %s", status, output)
	}
	var output strings.Builder
	if cli.Run(t.Context(), Screen, strings.Fields("render sphere.ply --zoom 0.7 --size 100x80 --background transparent --out a.png"), &output, &output) != 0 {
		t.Fatal(&output)
	}
	decoded := must(png.Decode(openFile(t, "a.png"))).(*image.NRGBA)
	var alphas []uint8
	for i := 3; i < len(decoded.Pix); i += 4 {
		alphas = append(alphas, decoded.Pix[i])
	}
	if decoded.Rect.Size() != image.Pt(100, 80) || decoded.NRGBAAt(0, 0).A != 0 || decoded.NRGBAAt(50, 40).A != 0xff ||
		!slices.ContainsFunc(alphas, func(a uint8) bool { return a > 40 && a < 215 }) {
		t.Errorf("the size is %v, the corner %v and the centre %v, or no pixel is partly covered", decoded.Rect, decoded.At(0, 0), decoded.At(50, 40))
	}
}

func TestInvalidFigureFlagsAreReported(t *testing.T) {
	writeSphereFiles(t)
	for expected, flags := range map[string]string{
		"choose from shape":       "--layers depht",
		"must be one of white":    "--background pink",
		"is outside the 160x120":  "--result input --inset 160,5",
		"at most 4 insets":        strings.Repeat("--inset 5,5 ", 5),
		"not on the mesh":         "--result input --inset 1,1 --mesh",
		"needs a true depth":      "--result truth",
		`"albedo"`:                "--result input --layers albedo",
		"absent.npy":              "--result absent.npy",
		"not both":                "--result input --result sphere.ply",
		"--wipe does not apply":   "--result input --wipe input",
		"must end in .png for a ": "--result input --out a.gif",
	} {
		if status, output := runRender(t, Screen, sphereFlags+flags+" --out a.png"); status != 1 || !strings.Contains(output, expected) {
			t.Errorf("%s: status %d and %q, expected %q", flags, status, output, expected)
		}
	}
}
