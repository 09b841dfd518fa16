package cli

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// viewFlags holds the flags that define the view of a snapshot. Each is checked as it is parsed,
// so a mistake is reported before the solve.
type viewFlags struct {
	set *pflag.FlagSet

	layer, surface, wipe                                        string
	size, colourRange, orbit, centre, lamp, zoom, wipeAt        []float64 // nil until given
	mesh, untextured, sensor, wireframe, antialias, edges, dark bool
}

func addViewFlags(cmd *cobra.Command) *viewFlags {
	f := &viewFlags{set: pflag.NewFlagSet("view", pflag.ContinueOnError)}
	f.set.SortFlags = false
	layerNames := map[string][]string{}
	addLayerFlag := func(target *string, name string, depths bool, help string) {
		for _, l := range sfs.Layers {
			if !depths || l.Kind == sfs.DepthKind {
				layerNames[name] = append(layerNames[name], l.Name)
			}
		}
		choices := strings.Join(layerNames[name], ", ")
		f.set.Func(name, strings.ReplaceAll(help, "%s", choices), func(text string) error {
			// FindLayer also knows the residual layers of the user's terms.
			if *target = text; !slices.Contains(layerNames[name], text) && (depths || sfs.FindLayer(text) == nil) {
				return fmt.Errorf("it must be one of %s", choices)
			}
			return nil
		})
	}
	addNumbersFlag := func(target *[]float64, name string, n int, rule string, ok func(v []float64) bool, help string) {
		words := strings.NewReplacer("x", ",", "grazing", fmt.Sprint(view.GrazingLamp.X, ",", view.GrazingLamp.Y))
		f.set.Func(name, help, func(text string) (err error) {
			if *target, err = format.ParseNumbers(words.Replace(text)); err != nil || len(*target) != n || ok != nil && !ok(*target) {
				return fmt.Errorf("it takes %s", rule)
			}
			return nil
		})
	}
	areIntegers := func(v []float64) bool {
		return !slices.ContainsFunc(v, func(x float64) bool { return x != math.Floor(x) || x < 0 || x > 1e9 })
	}

	addLayerFlag(&f.layer, "layer", false, "show a `LAYER` as an image: %s")
	f.set.BoolVar(&f.mesh, "mesh", false, "show the layer on the mesh")
	f.set.BoolVar(&f.untextured, "untextured", false, "show the lit shape in place of the layer's colours")
	addLayerFlag(&f.surface, "surface", true, "the `DEPTH` that gives the shape: %s")
	addNumbersFlag(&f.colourRange, "range", 2, "two rising numbers, such as -1,1", func(v []float64) bool { return v[0] < v[1] },
		"fix the colour bar at `MIN,MAX`, in the layer's unit")
	addNumbersFlag(&f.size, "size", 2, "a width and a height in pixels, such as 1920x1080", func(v []float64) bool { return areIntegers(v) && v[0]*v[1] > 0 },
		"the image's size, as `WxH` (default 1280x960), or that of each panel of a figure (default 480 wide)")
	f.set.BoolVar(&f.sensor, "from-sensor", false, "look at the mesh from where the sensor stood")
	addNumbersFlag(&f.orbit, "orbit", 2, "two angles in degrees, such as 30,10", nil, "swing the eye around the mesh by `RIGHT,UP` degrees")
	addNumbersFlag(&f.centre, "centre", 2, "a pixel's column and row, such as 320,240", areIntegers, "put the result's pixel `X,Y` in the middle")
	addNumbersFlag(&f.zoom, "zoom", 1, "a factor from 0.125 to 4096", func(v []float64) bool { return v[0] >= 0.125 && v[0] <= 4096 }, "enlarge by a `FACTOR`")
	addNumbersFlag(&f.lamp, "lamp", 2, `"grazing" or a point of the unit disc, such as -0.7,0`, func(v []float64) bool { return math.Hypot(v[0], v[1]) <= 1 },
		"light an untextured shape from `X,Y` of the unit disc (x right, y down), or \"grazing\"")
	f.set.BoolVar(&f.wireframe, "wireframe", false, "draw the mesh's edges")
	f.set.BoolVar(&f.antialias, "antialias", true, "smooth outlines and fine detail")
	f.set.BoolVar(&f.edges, "edges", false, "mark the input's depth edges")
	addLayerFlag(&f.wipe, "wipe", false, "show another `LAYER` left of a dividing line")
	addNumbersFlag(&f.wipeAt, "wipe-at", 1, "a fraction from 0 to 1", func(v []float64) bool { return v[0] >= 0 && v[0] <= 1 },
		"where that line stands, as a `FRACTION` of the width (default 0.5)")
	f.set.BoolVar(&f.dark, "dark", false, "use the dark theme")

	cmd.Flags().AddFlagSet(f.set)
	for name, words := range layerNames {
		setCompletions(cmd, name, words)
	}
	return f
}

// applyAppearance returns v with the flags that do not depend on the layer or the geometry.
func (f *viewFlags) applyAppearance(v view.View) view.View {
	v.Surface = cmp.Or(f.surface, v.Surface)
	v.Mesh = v.Mesh || f.sensor || f.orbit != nil || f.wireframe
	for name, switched := range map[string]struct{ field, value *bool }{
		"mesh": {&v.Mesh, &f.mesh}, "untextured": {&v.Untextured, &f.untextured}, "wireframe": {&v.Wireframe, &f.wireframe},
		"antialias": {&v.Antialias, &f.antialias}, "edges": {&v.Edges, &f.edges},
	} {
		if f.set.Changed(name) {
			*switched.field = *switched.value
		}
	}
	if f.colourRange != nil {
		v.Range = chart.Range{Min: f.colourRange[0], Max: f.colourRange[1]}
	}
	if f.lamp != nil {
		v.Lamp = view.Lamp{X: f.lamp[0], Y: f.lamp[1]}
	}
	return v
}

// newRequest returns the image of a snapshot, with the given flags applied to a view.
func (f *viewFlags) newRequest(s *sfs.Snapshot, v view.View) (RenderRequest, error) {
	p := RenderRequest{Snapshot: s, Size: image.Pt(1280, 960), Dark: f.dark, WipeAt: 0.5}
	if f.size != nil {
		p.Size = image.Pt(int(f.size[0]), int(f.size[1]))
	}
	if f.layer != "" {
		v.Layer, v.Untextured, v.Range = f.layer, false, chart.Range{}
		// A saved view has an orbit, and stays on the mesh.
		v.Mesh = v.Mesh && !v.Orbit.IsZero()
	}
	v = f.applyAppearance(v)
	err := f.placeCamera(s, &v)
	p.View = v
	if f.wipe != "" {
		left, kind := v, sfs.FindLayer(f.wipe).Kind
		left.Layer, left.Untextured = f.wipe, v.Untextured && kind == sfs.DepthKind
		if kind == sfs.DepthKind {
			left.Surface = ""
		}
		p.Left = &left
	}
	if f.wipeAt != nil {
		p.WipeAt = f.wipeAt[0]
	}
	return p, err
}

// placeCamera positions the eye and the image.
func (f *viewFlags) placeCamera(s *sfs.Snapshot, v *view.View) error {
	if f.sensor {
		v.Orbit = view.FramingOf(s).FromSensor()
	} else if v.Orbit.IsZero() {
		v.Orbit = view.FramingOf(s).Home()
	}
	if f.centre != nil {
		x, y := f.centre[0], f.centre[1]
		depth, err := s.Probe(int(x), int(y), sfs.DepthLayer)
		if err != nil {
			return fmt.Errorf("--centre: %w", err)
		} else if v.Mesh && depth[0] == 0 {
			return fmt.Errorf("--centre: pixel (%v, %v) has no depth, so it is not on the mesh", x, y)
		}
		v.Orbit = v.Orbit.Centre(s.Camera.Point(x, y, float64(depth[0])))
		v.Zoom.X, v.Zoom.Y = (x+0.5)/float64(s.Width)-0.5, (y+0.5)/float64(s.Height)-0.5
	}
	f.applyMotion(v)
	return nil
}

// applyMotion applies --orbit and --zoom.
func (f *viewFlags) applyMotion(v *view.View) {
	if f.orbit != nil {
		v.Orbit = v.Orbit.Swing(f.orbit[0], f.orbit[1])
	}
	if f.zoom != nil {
		v.Orbit, v.Zoom.Level = v.Orbit.Magnify(f.zoom[0]), v.Zoom.Level+math.Log2(f.zoom[0])
	}
}
