package sfs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// loadTruthCases loads one group of the cases that have a true depth.
func loadTruthCases(t testing.TB, set, group string) map[string]*sfs.Frame {
	data := os.Getenv("CHIARO_DATA")
	if data == "" {
		t.Skip("CHIARO_DATA is not set")
	}
	directories, err := filepath.Glob(filepath.Join(data, set, group+"-*"))
	if err != nil || len(directories) == 0 {
		t.Fatalf("there are no cases in %s: %v", data, err)
	}
	cases := map[string]*sfs.Frame{}
	for _, directory := range directories {
		loaded, err := input.Load(t.Context(), input.Spec{Folder: directory, Truth: filepath.Join(directory, "truth.npy")})
		if err != nil {
			t.Fatal(err)
		}
		cases[filepath.Base(directory)] = loaded.Frame
	}
	return cases
}

// BenchmarkParts reports each group's normal error with one part of the robust energy switched off.
func BenchmarkParts(b *testing.B) {
	groups := map[string]map[string]*sfs.Frame{}
	for _, group := range []string{"plain", "painted", "room"} {
		groups[group] = loadTruthCases(b, "truth", group)
	}
	for _, assignments := range []string{
		"shading-weight=1", "prior-weight=0", "shading-weight=0", "prior-shading-strength=0", "fit-weight=0", "smooth-weight=0", "sharpen=0",
		"crease-anisotropy=0", "edge-anisotropy=0", "albedo-trust-power=0,albedo-cut-power=0", "wide-weight=0", "shading-loss-scale=100", "denoise-weight=0",
		"chroma-sigma=100", "trust-attenuation=0", "explained-power=0,half-trust-correlation=0",
	} {
		b.Run(assignments, func(b *testing.B) {
			o := sfs.DefaultOptions()
			for assignment := range strings.SplitSeq(assignments, ",") {
				name, value, _ := strings.Cut(assignment, "=")
				if err := o.Set(name, value); err != nil {
					b.Fatal(err)
				}
			}
			for group, cases := range groups {
				var sum float64
				for _, f := range cases {
					s, err := sfs.Refine(b.Context(), f, o, sfs.CPU())
					if err != nil {
						b.Fatal(err)
					}
					sum += getFinalError(s).Normal
					s.Release()
				}
				b.ReportMetric(sum/float64(len(cases)), group+"-degrees")
			}
		})
	}
}

func TestAccuracyOnSimulatedSensor(t *testing.T) {
	for group, limit := range map[string]struct {
		sfs.Accuracy
		// The most normal error on depth alone, and the most of that which shading may leave.
		alone, share float64
	}{
		"plain":   {sfs.Accuracy{Normal: 3.3, Depth: 0.37}, 1.04 * 6.31, 0.8},
		"painted": {sfs.Accuracy{Normal: 4.4, Depth: 0.46}, 1.04 * 6.90, 1},
		"room":    {sfs.Accuracy{Normal: 7.2, Depth: 0.85}, 1.04 * 9.31, 1},
	} {
		t.Run(group, func(t *testing.T) {
			cases := loadTruthCases(t, "truth", group)
			var normal, depth, alone float64
			for name, f := range cases {
				with, without := getFinalError(refineFrame(t, f)), getFinalError(refineFrame(t, f, withoutShading))
				expectAtMost(t, name, with.Normal, 1.02*without.Normal)
				n := float64(len(cases))
				normal, depth, alone = normal+with.Normal/n, depth+with.Depth/n, alone+without.Normal/n
			}
			expectAtMost(t, "normal error", normal, min(limit.Normal, limit.share*alone))
			expectAtMost(t, "depth error", depth, limit.Depth)
			expectAtMost(t, "normal error on depth alone", alone, limit.alone)
		})
	}
}

func TestAccuracyOnRealSensors(t *testing.T) {
	for group, limit := range map[string]float64{"ycb": 5.55, "tofmark": 17.2} {
		cases, mean := loadTruthCases(t, "real", group), 0.0
		for name, f := range cases {
			result := refineFrame(t, f)
			expectAtMost(t, name+" depth error", getFinalError(result).Depth, result.Records[0].Error.Depth)
			mean += getFinalError(result).Normal / float64(len(cases))
		}
		expectAtMost(t, group, mean, limit)
	}
}

func TestExactScansAreKept(t *testing.T) {
	for name, f := range loadTruthCases(t, "truth", "room") {
		f.Depth = f.Truth
		expectAtMost(t, name, getFinalError(refineFrame(t, f)).Normal, 0.2)
		expectAtMost(t, name+" without the prior", getFinalError(refineFrame(t, f, withoutPrior)).Normal, 0.2)
	}
}
