package export

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// Result is a snapshot to be exported, with the input that it came from.
type Result struct {
	Snapshot *sfs.Snapshot
	Input    *input.Loaded
	Options  Options
	// Overwrite permits replacing files that Chiaro did not write.
	Overwrite bool
}

func (r Result) newWriter() Writer {
	return Writer{Inputs: slices.Concat(r.Input.Spec.Files(), r.Input.Dependencies), Overwrite: r.Overwrite}
}

// WriteDirectory writes the selected outputs into a directory, all or none, with the result's camera
// if that differs from the input's. It removes the files of the result that it supersedes.
func (r Result) WriteDirectory(ctx context.Context, directory string) error {
	if err := r.Options.Validate(); err != nil {
		return err
	}
	writer, e := r.newWriter(), newExporter(r)
	var prefetch sync.WaitGroup
	defer prefetch.Wait()
	prefetch.Go(func() { _, _ = e.readLayer(sfs.DepthLayer) }) // nearly every output reads it, and gets its error then
	writer.RunID = r.ComputeRunID()
	return writer.Write(ctx, append(e.listImpliedCamera(directory, r.Options.listOutputs(), writer), e.listFiles(directory)...)...)
}

// WriteOutput writes one output to path.
func (r Result) WriteOutput(ctx context.Context, o Output, path string) error {
	if err := r.Options.Validate(); err != nil {
		return err
	}
	return r.newWriter().Write(ctx, o.listFiles(newExporter(r), path)...)
}

// CheckDirectory returns the error with which [Result.WriteDirectory] would refuse to write. It does
// not use the snapshot, so call it before solving.
func (r Result) CheckDirectory(directory string) error {
	if err := r.Options.Validate(); err != nil {
		return err
	}
	for _, layer := range r.Options.listLayers() {
		if layer.NeedsTruth && r.Input.Frame.Truth == nil {
			return fmt.Errorf("the layer %s needs a true depth; name one with --truth", layer.Name)
		}
	}
	return r.newWriter().Check(r.Options.ListFiles(directory)...)
}

// ListFiles returns the files that the options select in a directory, for [Writer.Check].
func (o Options) ListFiles(directory string) []File {
	return newExporter(Result{Options: o}).listFiles(directory)
}

// Mesh returns the surface as it would be written.
func (r Result) Mesh() (*Mesh, error) {
	if err := r.Options.Validate(); err != nil {
		return nil, err
	}
	return newExporter(r).buildMesh(false)
}

// exporter is one export. Its files are written concurrently and share the layers that they read.
type exporter struct {
	Result
	mutex  sync.Mutex
	layers map[string]func() (*sfs.Map, error)
}

func newExporter(r Result) *exporter {
	return &exporter{Result: r, layers: map[string]func() (*sfs.Map, error){}}
}

func (e *exporter) readLayer(layer *sfs.Layer) (*sfs.Map, error) {
	e.mutex.Lock()
	read := e.layers[layer.Name]
	if read == nil {
		read = sync.OnceValues(func() (*sfs.Map, error) { return e.Snapshot.Read(layer) })
		e.layers[layer.Name] = read
	}
	e.mutex.Unlock()
	return read()
}

func (e *exporter) listFiles(directory string) (files []File) {
	for _, o := range e.Options.listOutputs() {
		files = append(files, o.listFiles(e, filepath.Join(directory, o.Name))...)
	}
	return files
}
