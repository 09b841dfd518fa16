package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
	"github.com/chiaro/chiaro/sfs/tune"
)

// sweepCommand holds the flags of chiaro sweep, and the frames once they are opened.
type sweepCommand struct {
	jobFlags
	axes                     []string
	measure, outputDirectory string
	search, saveResults      bool
	overwrite                *bool
	exportOptions            *export.Options

	dataset *sequence.Sequence // nil for a single frame
	loaded  *input.Loaded      // the frame that is being solved
}

func newSweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [DIRECTORY | FILE...] --vary NAME[=VALUES] [--vary NAME[=VALUES]]",
		Short: "Solve a frame or a data set for a range of one or two settings",
		Long: "Solve a frame or a data set for each value of a numeric setting or parameter, or for a grid of two.\n" +
			"Where there is a true depth, it reports the mean errors and the best values.",
		Example: "  chiaro sweep frame/ --truth truth.npy --vary shading-weight=0.1:10:7\n" +
			"  chiaro sweep dataset/ --vary shading-weight --vary smooth-weight --search --out tuned\n" +
			"  chiaro sweep frame/ --vary sensor-blur=0,1,2 --save-results --only depth.npy --out blurs",
	}
	c, flags := new(sweepCommand), cmd.Flags()
	flags.StringArrayVar(&c.axes, "vary", nil, "the setting to vary: `NAME`, NAME=FIRST:LAST, NAME=FIRST:LAST:COUNT or NAME=A,B,...")
	flags.BoolVar(&c.search, "search", false, "after the grid, search around its best point for a lower error")
	flags.StringVar(&c.measure, "measure", string(tune.NormalError), "the error that ranks the points: `normal|depth`")
	flags.StringVarP(&c.outputDirectory, "out", "o", "", "the `DIR` for sweep.csv and sweep.svg")
	flags.BoolVar(&c.saveResults, "save-results", false, "also write each point's results, to DIR/NAME=VALUE")
	c.overwrite, c.jobFlags, c.exportOptions = addOverwriteFlag(flags), addJobFlags(cmd), addExportFlags(flags)
	cmd.RunE = c.run
	return cmd
}

func (c *sweepCommand) run(cmd *cobra.Command, args []string) error {
	study, err := c.newStudy()
	if err != nil {
		return err
	}
	var points []tune.Point
	files, writer := c.listFiles(&study, &points), export.Writer{Overwrite: *c.overwrite}
	if err := writer.Check(files...); err != nil {
		return err
	}
	choose := gpu.Start(c.backend)
	if study.Frames, err = c.openFrames(cmd, args); err != nil {
		return err
	}
	solver, err := newSolverConfig(cmd, choose, study.Options)
	if err != nil {
		return err
	}
	if c.saveResults {
		study.OnResult = func(p tune.Point, frameIndex int, s *sfs.Snapshot) error {
			directory := filepath.Join(c.outputDirectory, strings.Join(study.FormatAssignments(p), ","))
			if c.dataset != nil {
				directory = filepath.Join(directory, c.dataset.Entries[frameIndex].Name)
			}
			return export.Result{Snapshot: s, Input: c.loaded, Options: *c.exportOptions, Overwrite: *c.overwrite}.WriteDirectory(cmd.Context(), directory)
		}
	}
	err = solver.runWithFallback(func() (err error) {
		if study.Backend = solver.Backend; c.search {
			points, err = study.Search(cmd.Context())
		} else {
			points, err = study.Sweep(cmd.Context())
		}
		return err
	})
	if errors.Is(err, tune.ErrNoTruth) {
		return fmt.Errorf("%w, but %s has none; see --truth", err, c.loaded.Spec.Depth)
	} else if err != nil {
		return err
	}
	if err := printSweep(cmd, study, points); err != nil {
		return err
	}
	if err := writer.Write(cmd.Context(), files...); err != nil || files == nil {
		return err
	}
	cmd.Println("Wrote", c.outputDirectory)
	return nil
}

// newStudy checks the flags, and returns a study that still lacks its frames and back end.
func (c *sweepCommand) newStudy() (study tune.Study, err error) {
	switch study.Measure = tune.Measure(c.measure); {
	case len(c.axes) < 1 || len(c.axes) > 2:
		return study, errors.New("sweep needs --vary once or twice, such as --vary shading-weight=0.1:10")
	case study.Measure != tune.NormalError && study.Measure != tune.DepthError:
		return study, fmt.Errorf("--measure must be %s or %s, not %q", tune.NormalError, tune.DepthError, c.measure)
	case c.saveResults && c.outputDirectory == "":
		return study, errors.New("--save-results needs --out DIR")
	}
	if study.Options, _, err = c.options(); err != nil {
		return study, err
	}
	for _, text := range c.axes {
		name, values, hasValues := strings.Cut(text, "=")
		var axis tune.Axis
		setting, err := findSetting(study.Options, strings.TrimSpace(name))
		if err == nil && hasValues {
			axis, err = tune.ParseAxis(setting, values)
		} else if err == nil {
			axis, err = tune.NewDefaultAxis(setting, study.Options)
		}
		if err != nil {
			return study, fmt.Errorf("--vary %s: %w", text, err)
		}
		study.Axes = append(study.Axes, axis)
	}
	return study, nil
}

// openFrames takes a directory of several frames as a data set, and any other input as one frame.
func (c *sweepCommand) openFrames(cmd *cobra.Command, args []string) (tune.Frames, error) {
	if len(args) == 1 && isDirectory(args[0]) && c.given.Depth == "" {
		// The loader of single frames reports what is wrong with any other directory.
		if dataset, err := sequence.Open(input.Spec{Folder: args[0]}.WithDefaults(c.given)); err == nil && dataset.Len() > 1 {
			cmd.Printf("%s has %s.\n", args[0], dataset)
			c.dataset = dataset
			return tune.Frames{Count: dataset.Len(), Load: c.loadFrame}, nil
		}
	}
	spec, _, err := c.resolve(args)
	if err == nil {
		c.loaded, err = input.Load(cmd.Context(), spec)
	}
	if err != nil {
		return tune.Frames{}, err
	}
	cmd.Println(strings.TrimRight(c.loaded.Report.String(), "\n"))
	return tune.SingleFrame(c.loaded.Frame), nil
}

func (c *sweepCommand) loadFrame(ctx context.Context, index int) (*sfs.Frame, error) {
	frame, err := c.dataset.Load(ctx, index)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.dataset.Entries[index].Name, err)
	}
	c.loaded = frame.Loaded
	return frame.Frame, nil
}

// listFiles returns the files of --out, which read the study and its points when they are written.
func (c *sweepCommand) listFiles(study *tune.Study, points *[]tune.Point) []export.File {
	if c.outputDirectory == "" {
		return nil
	}
	return []export.File{
		{Path: filepath.Join(c.outputDirectory, "sweep.csv"), Write: func(w io.Writer) error { return study.WriteCSV(w, *points) }},
		{Path: filepath.Join(c.outputDirectory, "sweep.svg"), Write: func(w io.Writer) error { return chart.WriteSVG(w, chart.NewSweepPlots(*study, *points)) }},
	}
}

func printSweep(cmd *cobra.Command, study tune.Study, points []tune.Point) error {
	if err := study.WriteText(cmd.OutOrStdout(), points); err != nil {
		return err
	}
	best := study.FindBest(points)
	if best < 0 {
		cmd.Println("Not every frame has a true depth, so the points are not ranked.")
		return nil
	}
	cmd.Printf("The lowest %s error is at --parameter %s\n", study.Measure, strings.Join(study.FormatAssignments(points[best]), " --parameter "))
	for i, axis := range study.Axes {
		v := points[best].Values[i]
		if len(axis.Values) > 1 && (v == axis.Values[0] && v > axis.Setting.Min || v == axis.Values[len(axis.Values)-1] && v < axis.Setting.Max) {
			cmd.Printf("That is at the end of the range of %s, so a wider range may have a lower one.\n", axis.Setting.Name)
		}
	}
	return nil
}
