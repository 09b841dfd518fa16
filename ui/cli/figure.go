package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/format"
)

// The values of --result that are not paths.
const refinedKeyword, inputKeyword, truthKeyword = "chiaro", "input", "truth"

// figureFlags holds the flags that make chiaro render draw a grid.
type figureFlags struct {
	set             *pflag.FlagSet
	results, layers []string
	insets          [][]float64 // X, Y and optionally SIDE, in pixels
	background      string
	colourBars      bool
}

func addFigureFlags(flags *pflag.FlagSet) *figureFlags {
	f := &figureFlags{set: pflag.NewFlagSet("figure", pflag.ContinueOnError)}
	f.set.SortFlags = false
	f.set.StringArrayVar(&f.results, "result", nil, "a figure's column, as `[NAME=]SOURCE`: input, chiaro, truth, a depth file, an output directory or a PLY mesh; may be repeated")
	f.set.StringSliceVar(&f.layers, "layers", nil, "a figure's rows: `LAYERS`, or shape for the lit surface")
	f.set.Func("inset", "magnify the square at `X,Y[,SIDE]` of the input depth in every panel; may be repeated", func(text string) error {
		values, err := format.ParseNumbers(text)
		if err != nil || len(values) < 2 || len(values) > 3 || slices.Min(values) < 0 || len(values) == 3 && values[2] < 1 {
			return errors.New("it takes a pixel's column and row, and optionally a side, such as 320,240,60")
		}
		f.insets = append(f.insets, values)
		return nil
	})
	f.set.StringVar(&f.background, "background", string(figure.White), "a figure's background: `"+strings.Join(figure.ListBackgrounds(), "|")+"`")
	f.set.BoolVar(&f.colourBars, "colour-bar", true, "show the colour bar that the panels of a figure's row share")
	flags.AddFlagSet(f.set)
	return f
}

// isRequested reports whether any of the flags was given.
func (f *figureFlags) isRequested() (requested bool) {
	f.set.VisitAll(func(flag *pflag.Flag) { requested = requested || flag.Changed })
	return requested
}

// parseSources returns the columns' sources. A keyword's Path is the keyword, with isKeyword set.
func (f *figureFlags) parseSources() (sources []evaluation.Source, isKeyword []bool, err error) {
	if f.results == nil {
		return []evaluation.Source{{Path: refinedKeyword}}, []bool{true}, nil
	}
	var pathArgs []string
	for _, text := range f.results {
		separator := strings.LastIndexByte(text, '=')
		keyword := text[separator+1:]
		isKeyword = append(isKeyword, slices.Contains([]string{refinedKeyword, inputKeyword, truthKeyword}, keyword))
		if sources = append(sources, evaluation.Source{Path: keyword}); isKeyword[len(sources)-1] {
			sources[len(sources)-1].Name = cmp.Or(text[:max(separator, 0)], strings.ToUpper(keyword[:1])+keyword[1:])
		} else {
			pathArgs = append(pathArgs, text)
		}
	}
	paths, err := evaluation.ParseSources(pathArgs)
	for i := 0; err == nil && i < len(sources); i++ {
		if !isKeyword[i] {
			sources[i], paths = paths[0], paths[1:]
		}
	}
	return sources, isKeyword, err
}

func isMeshPath(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ply") }

// newFigure returns the figure without its columns and geometry, and checks the flags.
func (f *figureFlags) newFigure(views *viewFlags) (figure.Figure, error) {
	fig := figure.Figure{Layers: f.layers, Background: figure.Background(f.background), ColourBars: f.colourBars, Columns: []figure.Column{{}}}
	for _, name := range []string{"wipe", "wipe-at", "dark", "surface", "untextured"} {
		if views.set.Changed(name) {
			return fig, fmt.Errorf("--%s does not apply to a figure; use --result, --layers and --background", name)
		}
	}
	if views.layer != "" && f.layers != nil {
		return fig, errors.New("--layer and --layers exclude each other")
	}
	if f.layers == nil {
		fig.Layers = []string{cmp.Or(views.layer, figure.Shape)}
	}
	fig.Insets = make([]figure.Inset, len(f.insets))
	return fig, fig.Validate()
}

// placeFigure sets the panels' size, and the insets from pixels of an image of the given size.
func (f *figureFlags) placeFigure(fig *figure.Figure, views *viewFlags, frameSize image.Point) error {
	if fig.PanelSize = figure.DefaultPanelSize(frameSize.X, frameSize.Y); views.size != nil {
		fig.PanelSize = image.Pt(int(views.size[0]), int(views.size[1]))
	}
	if fig.Columns[0].Mesh != nil {
		frameSize = fig.PanelSize
	}
	width, height := float64(frameSize.X), float64(frameSize.Y)
	for i, values := range f.insets {
		if values[0] >= width || values[1] >= height {
			return fmt.Errorf("--inset %g,%g is outside the %dx%d pixels", values[0], values[1], frameSize.X, frameSize.Y)
		}
		if fig.Insets[i] = (figure.Inset{X: (values[0] + 0.5) / width, Y: (values[1] + 0.5) / height, Side: figure.DefaultInsetSide}); len(values) == 3 {
			fig.Insets[i].Side = min(values[2]/width, 1)
		}
	}
	return nil
}

// figureJob is a figure whose flags have been checked.
type figureJob struct {
	figure.Figure
	flags     *figureFlags
	views     *viewFlags
	sources   []evaluation.Source
	isKeyword []bool
}

func (f *figureFlags) newJob(views *viewFlags) (j *figureJob, err error) {
	j = &figureJob{flags: f, views: views}
	if j.Figure, err = f.newFigure(views); err != nil {
		return nil, err
	}
	if j.sources, j.isKeyword, err = f.parseSources(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(j.sources, func(s evaluation.Source) bool { return isMeshPath(s.Path) != j.showsMeshes() }) {
		return nil, errors.New("a figure shows either PLY meshes or depth maps, not both")
	}
	return j, nil
}

func (j *figureJob) showsMeshes() bool { return isMeshPath(j.sources[0].Path) }

func (j *figureJob) needsSolve() bool {
	for i, source := range j.sources {
		if j.isKeyword[i] && source.Path == refinedKeyword {
			return true
		}
	}
	return false
}

// listInputs returns the files and directories that the columns come from.
func (j *figureJob) listInputs() (paths []string) {
	for i, source := range j.sources {
		if !j.isKeyword[i] {
			paths = append(paths, source.Path)
		}
	}
	return paths
}

// loadMeshes fills in the columns and the view from PLY files.
func (j *figureJob) loadMeshes() error {
	if j.views.sensor || j.views.centre != nil || j.views.wireframe || j.views.edges {
		return errors.New("--from-sensor, --centre, --wireframe and --edges do not apply to a PLY mesh")
	}
	j.Columns = nil
	for _, source := range j.sources {
		mesh, err := figure.ReadMesh(source.Path)
		if err != nil {
			return err
		}
		j.Columns = append(j.Columns, figure.Column{Name: source.Name, Mesh: mesh})
	}
	j.View = j.views.applyAppearance(view.Default())
	j.View.Orbit = j.Columns[0].Mesh.Home()
	j.views.applyMotion(&j.View)
	return j.flags.placeFigure(&j.Figure, j.views, image.Pt(4, 3))
}

// withDepthColumns calls use while the figure has the columns of a frame. refined is nil unless needsSolve.
func (j *figureJob) withDepthColumns(ctx context.Context, frameJob *job, refined *sfs.Snapshot, base view.View, use func() error) error {
	frame := frameJob.Frame
	input, err := figure.NewDepthColumn("", frame, frame.Depth, frameJob.Backend)
	if err != nil {
		return err
	}
	defer input.Snapshot.Release()
	j.Columns = nil
	for i, source := range j.sources {
		column := figure.Column{Name: source.Name, Snapshot: refined}
		if !j.isKeyword[i] || source.Path != refinedKeyword {
			depth, err := j.loadDepth(ctx, frameJob, i)
			if err == nil {
				column, err = figure.NewDepthColumn(source.Name, frame, depth, frameJob.Backend)
			}
			if err != nil {
				return err
			}
			defer column.Snapshot.Release()
		}
		j.Columns = append(j.Columns, column)
	}
	base.Mesh = base.Mesh && !base.Orbit.IsZero() // flat, unless a saved state has an orbit
	j.View = j.views.applyAppearance(base)
	if err := cmp.Or(j.views.placeCamera(input.Snapshot, &j.View), j.flags.placeFigure(&j.Figure, j.views, image.Pt(frame.Depth.Width, frame.Depth.Height))); err != nil {
		return err
	}
	return use()
}

func (j *figureJob) loadDepth(ctx context.Context, frameJob *job, index int) (*sfs.Map, error) {
	switch path := j.sources[index].Path; {
	case !j.isKeyword[index]:
		return evaluation.LoadDepth(ctx, path, frameJob.Loaded)
	case path == inputKeyword:
		return frameJob.Frame.Depth, nil
	case frameJob.Frame.Truth == nil:
		return nil, errors.New("--result truth needs a true depth; name one with --truth")
	}
	return frameJob.Frame.Truth, nil
}
