package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/ui/model"
)

// renderCommand holds the flags of chiaro render, and the state that its files are written from.
type renderCommand struct {
	frontend    Frontend
	outputPaths []string
	overwrite   *bool
	views       *viewFlags
	figures     *figureFlags
	jobFlags    jobFlags

	renderer Renderer
	job      *job
	saved    *model.SavedPane // nil unless a state is drawn
	request  RenderRequest
	figure   *figureJob // nil unless a figure is requested
}

func newRenderCommand(frontend Frontend) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [DIRECTORY | FILE... | STATE.chiaro | MESH.ply] --out FILE",
		Short: "Save an image, a figure, an animation or the curves of one frame, or an image of a mesh",
		Long: "Render refines one frame and saves what the window would show. On Linux it needs no display.\n" +
			"Without --layer it draws the untextured refined mesh. With --result or --layers it draws a labelled grid.",
		Example: "  chiaro render --wipe input --out sample.png\n" +
			"  chiaro render frame/ --layer shading-residual --out residual.png --out curves.svg\n" +
			"  chiaro render frame/ --orbit 30,10 --lamp grazing --size 640x480 --out steps.gif\n" +
			"  chiaro render frame/ --result input --result Theirs=theirs.npy --result chiaro --layers shape,normals --inset 320,240 --out figure.png\n" +
			"  chiaro render model/mesh.ply --layers shape,image --out model.png",
	}
	c := &renderCommand{frontend: frontend}
	cmd.Flags().StringArrayVarP(&c.outputPaths, "out", "o", nil, "a `FILE` to write, as often as needed: .png, .gif (the iterations), .svg or .csv (the curves)")
	c.overwrite, c.views, c.figures, c.jobFlags = addOverwriteFlag(cmd.Flags()), addViewFlags(cmd), addFigureFlags(cmd.Flags()), addJobFlags(cmd)
	cmd.RunE = c.run
	return cmd
}

func (c *renderCommand) run(cmd *cobra.Command, args []string) (err error) {
	isMesh := len(args) == 1 && isMeshPath(args[0]) && c.figures.results == nil
	if isMesh {
		c.figures.results, args = args, nil
	}
	if isMesh || c.figures.isRequested() {
		if c.figure, err = c.figures.newJob(c.views); err != nil {
			return err
		}
		if isMesh {
			c.figure.sources[0].Name = ""
		}
	}
	files, needsGL, err := c.listFiles(cmd.Context())
	if err != nil {
		return err
	}
	if needsGL {
		if c.frontend.OpenRenderer == nil {
			return errNoScreen
		}
		if c.renderer, err = c.frontend.OpenRenderer(); err != nil {
			return err
		}
		defer c.renderer.Close()
	}
	if c.figure != nil && c.figure.showsMeshes() {
		err = c.renderMeshes(cmd, args, files)
	} else {
		err = c.renderFrame(cmd, args, files)
	}
	if err == nil {
		cmd.Println("Wrote", strings.Join(c.outputPaths, ", "))
	}
	return err
}

// isOutputFlag reports whether a flag concerns only what is drawn and where it goes.
func (c *renderCommand) isOutputFlag(name string) bool {
	return name == "out" || name == "overwrite" || c.views.set.Lookup(name) != nil || c.figures.set.Lookup(name) != nil
}

func (c *renderCommand) renderMeshes(cmd *cobra.Command, args []string, files []export.File) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !c.isOutputFlag(flag.Name) {
			args = append(args, "--"+flag.Name)
		}
	})
	if len(args) > 0 {
		return fmt.Errorf("%s does not apply to a PLY mesh", args[0])
	}
	if err := c.figure.loadMeshes(); err != nil {
		return err
	}
	return export.Writer{Inputs: c.figure.listInputs(), Overwrite: *c.overwrite}.Write(cmd.Context(), files...)
}

func (c *renderCommand) renderFrame(cmd *cobra.Command, args []string, files []export.File) (err error) {
	base := view.Default()
	if isState(args) {
		base, err = c.openState(cmd, args[0])
	} else {
		c.job, err = c.jobFlags.open(cmd, args)
	}
	if err != nil {
		return err
	}
	writer := export.Writer{Inputs: c.job.Dependencies, Overwrite: *c.overwrite}
	if c.figure != nil {
		writer.Inputs = slices.Concat(writer.Inputs, c.figure.listInputs())
	}
	if err := writer.Check(files...); err != nil {
		return err
	}
	write := func(refined *sfs.Snapshot) (err error) {
		if c.request.Snapshot = refined; c.figure != nil {
			return c.figure.withDepthColumns(cmd.Context(), c.job, refined, base, func() error { return writer.Write(cmd.Context(), files...) })
		}
		if c.request, err = c.views.newRequest(refined, base); err != nil {
			return err
		}
		return writer.Write(cmd.Context(), files...)
	}
	if c.figure != nil && !c.figure.needsSolve() {
		return c.job.runWithFallback(func() error { return write(nil) })
	}
	if c.saved == nil {
		return c.job.refine(cmd, write)
	}
	return c.job.runWithFallback(func() error {
		snapshot, err := c.saved.ComputeSnapshot(cmd.Context(), c.job.Backend)
		if err != nil {
			return err
		}
		defer snapshot.Release()
		if c.saved.IsRun() {
			cmd.Print(formatSummary(snapshot))
		}
		return write(snapshot)
	})
}

// listFiles returns the files of --out, and whether any of them needs OpenGL.
func (c *renderCommand) listFiles(ctx context.Context) (files []export.File, needsGL bool, err error) {
	if len(c.outputPaths) == 0 {
		return nil, false, errors.New("render needs --out FILE, such as --out picture.png")
	}
	for _, path := range c.outputPaths {
		file := export.File{Path: path}
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case c.figure != nil && extension == ".png":
			needsGL, file.Write = true, func(w io.Writer) error { return c.renderer.WriteGrid(w, c.figure.Figure) }
		case c.figure != nil && (extension == ".gif" || !c.figure.needsSolve()):
			return nil, false, fmt.Errorf("--out %s must end in .png for a figure", path)
		case extension == ".png":
			needsGL, file.Write = true, func(w io.Writer) error { return c.renderer.WritePNG(w, c.request) }
		case extension == ".gif":
			needsGL, file.Write = true, func(w io.Writer) error { return c.renderer.WriteGIF(ctx, w, c.request, c.job.Backend) }
		case extension == ".svg":
			file.Write = func(w io.Writer) error { return chart.WriteSVG(w, chart.Curves(c.request.Snapshot.Records)) }
		case extension == ".csv":
			file.Write = func(w io.Writer) error { return chart.WriteCSV(w, c.request.Snapshot.Records) }
		default:
			return nil, false, fmt.Errorf("--out %s must end in .png, .gif, .svg or .csv", path)
		}
		files = append(files, file)
	}
	return files, needsGL, nil
}

// openState sets the job from a saved state, and returns the view of its main pane.
func (c *renderCommand) openState(cmd *cobra.Command, path string) (view.View, error) {
	if err := checkStateFlags(cmd, path, c.isOutputFlag); err != nil {
		return view.View{}, err
	}
	choose := gpu.Start(c.jobFlags.backend)
	saved, err := model.LoadMainPane(cmd.Context(), path)
	if err != nil {
		return view.View{}, err
	}
	for _, outputPath := range c.outputPaths {
		if !saved.IsRun() && !strings.EqualFold(filepath.Ext(outputPath), ".png") {
			return view.View{}, fmt.Errorf("--out %s must end in .png: the main pane of %s shows a depth file or a difference, which has no iterations", outputPath, path)
		}
	}
	config, err := newSolverConfig(cmd, choose, saved.Options)
	c.job, c.saved = &job{saved.Input, config}, &saved
	return saved.View, err
}
