package batch

import (
	"bytes"
	"context"
	"encoding/csv"
	"math"
	"path/filepath"
	"strconv"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/metrics"
)

// TableFile is the name of the CSV file that has a row for each frame.
const TableFile = "batch.csv"

const refinedName = "refined"

func (j Job) tablePath() string { return filepath.Join(j.OutputDirectory, TableFile) }

func newHeader(terms []sfs.Term) []string {
	header := []string{"frame", "status", "backend", "stop_reason", "iterations", "first_energy", "energy"}
	for _, term := range terms {
		header = append(header, term.Name)
	}
	return append(header, "first_normal_degrees", "first_depth_footprints", "normal_degrees", "depth_footprints",
		"read_seconds", "refine_seconds", "solve_seconds", "write_seconds", "error")
}

func (r record) formatRow(frameName string, terms []sfs.Term) []string {
	if r.Error != "" {
		row := make([]string, len(newHeader(terms)))
		row[0], row[1], row[len(row)-1] = metrics.EscapeCSVText(frameName), "failed", metrics.EscapeCSVText(r.Error)
		return row
	}
	values := []float64{r.First.Energy, r.Last.Energy}
	for _, term := range terms {
		values = append(values, r.Last.Term(term.Name))
	}
	before, after := r.InputScores.decode(), r.RefinedScores.decode()
	if r.Version == 1 && r.Last.Error != nil { // its first error is not the input's, and stays empty
		after.NormalMean, after.RMSEFootprints = r.Last.Error.Normal, r.Last.Error.Depth
	}
	row := []string{metrics.EscapeCSVText(frameName), "ok", r.Backend, string(r.Stop), strconv.Itoa(r.Iterations)}
	for _, value := range append(values, before.NormalMean, before.RMSEFootprints, after.NormalMean, after.RMSEFootprints,
		r.ReadSeconds, r.RefineSeconds, r.SolveSeconds, r.WriteSeconds) {
		if math.IsNaN(value) {
			row = append(row, "")
		} else {
			row = append(row, strconv.FormatFloat(value, 'g', 7, 64))
		}
	}
	return append(row, "")
}

// visitRecords calls visit for each frame that any shard of this batch has recorded.
func (j Job) visitRecords(visit func(frameName string, r record)) {
	digest := export.ComputeDigest(j.Options)
	for _, entry := range j.Sequence.Entries {
		if r, found := j.readRecord(entry.Name); found && (r.SettingsDigest == digest || r.Version == 1) {
			visit(entry.Name, r)
		}
	}
}

// writeTable writes a row for each recorded frame. Shards that end together may replace each other's
// tables, so each one repeats until it finds no record that its own table lacks.
func (j Job) writeTable(ctx context.Context) error {
	if err := j.checkClaim(); err != nil {
		return err
	}
	var written []byte
	for terms := j.Options.Terms(); ; {
		var text bytes.Buffer
		table := csv.NewWriter(&text)
		_ = table.Write(newHeader(terms)) // writing to a buffer cannot fail
		j.visitRecords(func(frameName string, r record) { _ = table.Write(r.formatRow(frameName, terms)) })
		if table.Flush(); bytes.Equal(text.Bytes(), written) {
			return nil
		}
		written = text.Bytes()
		// Run has checked whose the table is, and another shard may be replacing it at this moment.
		if err := (export.Writer{Overwrite: true}).Write(ctx, export.BytesFile(j.tablePath(), written)); err != nil {
			return err
		}
	}
}

// ComputeMeans returns the mean scores of the input and of the refined depth over the frames that all
// shards have scored so far, and the number of those frames.
func (j Job) ComputeMeans() (table metrics.Table, frameCount int) {
	var before, after []metrics.Scores
	j.visitRecords(func(_ string, r record) {
		if r.RefinedScores != nil {
			before, after = append(before, r.InputScores.decode()), append(after, r.RefinedScores.decode())
		}
	})
	table.Rows = []metrics.Row{{Name: evaluation.InputName, Scores: metrics.ComputeMean(before)}, {Name: refinedName, Scores: metrics.ComputeMean(after)}}
	return table, len(after)
}
