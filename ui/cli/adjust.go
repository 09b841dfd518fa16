package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/bundle/graphfile"
	"github.com/chiaro/chiaro/sfs/export"
)

// adjustSettings are the flags of chiaro adjust that decide its result.
type adjustSettings struct {
	Iterations int      `json:"iterations"`
	StopAtChi2 float64  `json:"stop_at_chi2"`
	Tolerance  float64  `json:"tolerance"`
	Fix        []string `json:"fix,omitempty"`
	Edges      string   `json:"edges"`
	Intrinsics []string `json:"intrinsics,omitempty"`
	Loss       string   `json:"loss"`
	LossScale  float64  `json:"loss_scale"`
}

// adjustRecord is the content of adjust.json.
type adjustRecord struct {
	Version          int                `json:"version"`
	Problem          string             `json:"problem"`
	Backend          string             `json:"backend"`
	Settings         adjustSettings     `json:"settings"`
	PoseCount        int                `json:"poses"`
	LandmarkCount    int                `json:"landmarks"`
	ObservationCount int                `json:"edges"`
	Stop             bundle.StopReason  `json:"stop"`
	SolveSeconds     float64            `json:"solve_seconds"`
	Iterations       []bundle.Iteration `json:"iterations"`
}

// adjustment is what the settings select.
type adjustment struct {
	options                bundle.Options
	kinds                  []bundle.Kind
	fixPoses, fixLandmarks bool
	setsIntrinsics         bool
	intrinsics             int32
}

func newAdjustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adjust PROBLEM --out DIR",
		Short: "Run bundle adjustment on a BAL file or a JSON graph",
		Long: "Adjust the poses and landmarks of a BAL file or a JSON graph by Levenberg-Marquardt.\n" +
			"Writes the adjusted problem in the input's format, and chi2 by iteration in adjust.json.",
		Example: "  chiaro adjust problem-49-7776-pre.txt.bz2 --out adjusted\n" +
			"  chiaro adjust graph.json --loss huber --fix landmarks --out adjusted",
		Args: cobra.ExactArgs(1),
	}
	var settings adjustSettings
	defaults, flags := bundle.DefaultOptions(), cmd.Flags()
	outputDirectory := flags.StringP("out", "o", "", "the `DIR` for adjusted.txt or adjusted.json, and adjust.json")
	flags.IntVar(&settings.Iterations, "iterations", defaults.MaxIterations, "take at most `N` steps")
	flags.Float64Var(&settings.StopAtChi2, "stop-at-chi2", 0, "stop when chi2 is at most `X`")
	flags.Float64Var(&settings.Tolerance, "tolerance", defaults.Tolerance, "stop when a step lowers chi2 by less than this `FRACTION`")
	flags.StringSliceVar(&settings.Fix, "fix", nil, "hold all `landmarks|poses` constant")
	flags.StringVar(&settings.Edges, "edges", "all", "use only these edges: `mono|stereo|depth|all`")
	flags.StringSliceVar(&settings.Intrinsics, "intrinsics", nil,
		"the intrinsics to adjust: `none|focal,aspect,principal-point,distortion` (default: focal,distortion for BAL; none for a graph)")
	flags.StringVar(&settings.Loss, "loss", "squared", "the loss: `squared|huber|tukey`")
	flags.Float64Var(&settings.LossScale, "loss-scale", defaults.LossScale, "the residual, in `SIGMAS`, from which huber and tukey discount an edge")
	backendName := flags.String("backend", gpu.Auto, "where to solve: `auto|cuda|cpu`")
	overwrite := addOverwriteFlag(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *outputDirectory == "" {
			return fmt.Errorf("--out must name the directory for the result (see %s --help)", cmd.CommandPath())
		}
		selected, err := settings.parse()
		if err != nil {
			return err
		}
		choose := startAdjustBackend(cmd.Context(), *backendName)
		file, err := graphfile.Read(args[0])
		if err != nil {
			return err
		}
		if selected.intrinsics&^file.SupportedIntrinsics() != 0 {
			return fmt.Errorf("--intrinsics %s: a BAL file stores only focal and distortion", strings.Join(settings.Intrinsics, ","))
		}
		record := &adjustRecord{Version: 1, Problem: filepath.Base(args[0]), Settings: settings}
		files := []export.File{
			{Path: filepath.Join(*outputDirectory, "adjusted"+file.Extension()), Write: file.Encode},
			export.JSONFile(filepath.Join(*outputDirectory, "adjust.json"), record),
		}
		writer := export.Writer{Inputs: args, Overwrite: *overwrite}
		if err := writer.Check(files...); err != nil {
			return err
		}
		solver, err := newSolverConfig(cmd, choose, sfs.Options{})
		if err != nil {
			return err
		}
		selected.apply(&file.Problem)
		if err := solver.runWithFallback(func() error { return record.solve(cmd, &file.Problem, selected.options, solver.Backend) }); err != nil {
			return err
		}
		writer.RunID = export.ComputeDigest(record)
		if err := writer.Write(cmd.Context(), files...); err != nil {
			return err
		}
		steps := len(record.Iterations) - 1
		cmd.Printf("Wrote %s: chi2 went from %.1f to %.1f in %d steps (%s), in %.3f s on %s.\n",
			*outputDirectory, record.Iterations[0].Chi2, record.Iterations[steps].Chi2, steps, record.Stop, record.SolveSeconds, record.Backend)
		return nil
	}
	return cmd
}

// startAdjustBackend is [gpu.Start], and also loads the solver's kernels.
func startAdjustBackend(ctx context.Context, name string) func() (gpu.Choice, error) {
	wait := sync.OnceValues(func() (gpu.Choice, error) {
		choice, err := gpu.Choose(name)
		if err == nil {
			_ = bundle.Preload(ctx, choice.Backend) // the solve meets the same error, and reports it or falls back
		}
		return choice, err
	})
	go func() { _, _ = wait() }() // the caller gets the same result
	return wait
}

// lookUpChoice returns the value that a flag's text names.
func lookUpChoice[T any](flag, text string, choices map[string]T) (T, error) {
	value, exists := choices[text]
	if !exists {
		return value, fmt.Errorf("--%s must be one of %s, not %q", flag, strings.Join(slices.Sorted(maps.Keys(choices)), ", "), text)
	}
	return value, nil
}

func (s *adjustSettings) parse() (a adjustment, err error) {
	a.options = bundle.Options{MaxIterations: s.Iterations, TargetChi2: s.StopAtChi2, Tolerance: s.Tolerance, LossScale: s.LossScale}
	if a.options.Loss, err = lookUpChoice("loss", s.Loss, map[string]bundle.Loss{"squared": bundle.Squared, "huber": bundle.Huber, "tukey": bundle.Tukey}); err != nil {
		return a, err
	}
	if a.kinds, err = lookUpChoice("edges", s.Edges, map[string][]bundle.Kind{
		"mono": {bundle.Monocular}, "stereo": {bundle.Stereo}, "depth": {bundle.Depth}, "all": {bundle.Monocular, bundle.Stereo, bundle.Depth},
	}); err != nil {
		return a, err
	}
	for _, name := range s.Fix {
		fixed, err := lookUpChoice("fix", name, map[string]*bool{"poses": &a.fixPoses, "landmarks": &a.fixLandmarks})
		if err != nil {
			return a, err
		}
		*fixed = true
	}
	for _, name := range s.Intrinsics {
		bit, err := lookUpChoice("intrinsics", name, map[string]int32{
			"none": 0, "focal": bundle.FreeFocal, "aspect": bundle.FreeAspect, "principal-point": bundle.FreePrincipalPoint, "distortion": bundle.FreeDistortion,
		})
		if err != nil {
			return a, err
		}
		a.intrinsics, a.setsIntrinsics = a.intrinsics|bit, true
	}
	return a, a.options.Validate()
}

// apply fixes vertices and drops edges. The file that is written keeps its own flags and all its edges.
func (a *adjustment) apply(p *bundle.Problem) {
	for i := range p.Poses {
		p.Poses[i].Fixed = p.Poses[i].Fixed || a.fixPoses
	}
	for i := range p.Landmarks {
		p.Landmarks[i].Fixed = p.Landmarks[i].Fixed || a.fixLandmarks
	}
	for i := range p.Cameras {
		if a.setsIntrinsics {
			p.Cameras[i].Free = a.intrinsics
		}
	}
	p.Observations = slices.DeleteFunc(p.Observations, func(o bundle.Observation) bool { return !slices.Contains(a.kinds, o.Kind) })
}

// solve adjusts the problem, prints each iteration, and fills the record.
func (r *adjustRecord) solve(cmd *cobra.Command, p *bundle.Problem, options bundle.Options, backend sfs.Backend) error {
	r.Backend, r.PoseCount, r.LandmarkCount, r.ObservationCount = backend.Name(), len(p.Poses), len(p.Landmarks), len(p.Observations)
	cmd.Printf("%d poses, %d landmarks, %d edges\n", r.PoseCount, r.LandmarkCount, r.ObservationCount)
	step := 0
	options.Backend, options.Progress = backend, func(iteration bundle.Iteration) {
		cmd.Printf("%4d  chi2 %.1f\n", step, iteration.Chi2)
		step++
	}
	start := time.Now()
	result, err := bundle.Solve(cmd.Context(), p, options)
	r.SolveSeconds, r.Iterations, r.Stop = time.Since(start).Seconds(), result.Iterations, result.Stop
	return err
}
