//go:build cuda

package gpu

// #include "bundle.h"
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

const (
	warpsPerBlock = C.BundleThreads / C.BundleWarp
	// dataflowBlocks is the number of thread blocks per multiprocessor that take the factorisation's tasks.
	dataflowBlocks = 4
	// updatesPerLaunch bounds a launch of the factorisation, for display watchdogs: each multiprocessor
	// gets about so many updates of a chunk by a column, which take about a microsecond each.
	updatesPerLaunch = 1 << 17
)

// bundleArguments is the parameter of every kernel in bundle.cu.
type bundleArguments struct {
	// system has the bytes of a kernel.System whose slices point to device memory.
	system  [unsafe.Sizeof(kernel.System{}) / 8]uint64
	control C.BundleControl
}

// bundleStepper is the GPU's [bundle.Stepper]. After a call to the driver has failed, it makes no more.
type bundleStepper struct {
	backend     *backend
	module      *cuda.Module
	stream      *cuda.Stream
	host        kernel.System // its fields name those of arguments.system, and give the sizes
	arguments   bundleArguments
	allocations []cuda.Pointer
	launchEnds  []int // the ends of the task ranges of the factorisation's launches
	err         error
}

var _ bundle.Accelerator = (*backend)(nil)

// NewBundleStepper makes the back end a [bundle.Accelerator].
func (b *backend) NewBundleStepper(system *kernel.System) (bundle.Stepper, error) {
	module, err := loadBundleModule()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", sfs.ErrBackend, err)
	}
	return b.newBundleStepper(system, module, updatesPerLaunch*b.multiprocessors)
}

// loadBundleModule is called on first use, since most runs adjust nothing.
var loadBundleModule = sync.OnceValues(func() (*cuda.Module, error) {
	context, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	return context.Load(loadEmbeddedCode("bundle")), nil
})

func (b *backend) newBundleStepper(system *kernel.System, module *cuda.Module, launchUpdateLimit int) (bundle.Stepper, error) {
	s := &bundleStepper{backend: b, module: module, host: *system}
	if s.stream, s.err = b.context.NewStream(); s.err != nil {
		return nil, s.getError()
	}
	s.allocateWorkspace()
	s.uploadProblem()
	s.planFactorization(launchUpdateLimit)
	if s.err != nil {
		s.Close()
		return nil, s.getError()
	}
	return s, nil
}

func (s *bundleStepper) getError() error {
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("%w: bundle adjustment: %w", sfs.ErrBackend, s.err)
}

// getDeviceField returns the bytes of arguments.system that correspond to a field of s.host.
func (s *bundleStepper) getDeviceField[T any](field *T) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(&s.arguments.system), uintptr(unsafe.Pointer(field))-uintptr(unsafe.Pointer(&s.host)))
}

// deviceSlice is the header of a slice in device memory.
type deviceSlice struct {
	address          cuda.Pointer
	length, capacity int
}

func (s *bundleStepper) allocate(byteCount int) (address cuda.Pointer) {
	if s.err == nil {
		address, s.err = s.stream.Alloc(byteCount)
		s.allocations = append(s.allocations, address)
	}
	return address
}

func (s *bundleStepper) allocateField[T any](field *[]T, count int) cuda.Pointer {
	address := s.allocate(count * int(unsafe.Sizeof((*field)[0])))
	*(*deviceSlice)(s.getDeviceField(field)) = deviceSlice{address, count, count}
	return address
}

func (s *bundleStepper) uploadFields[T comparable](fields ...*[]T) {
	for _, field := range fields {
		if address := s.allocateField(field, len(*field)); s.err == nil {
			s.err = s.stream.Upload(address, *field)
		}
	}
}

func (s *bundleStepper) downloadField[T comparable](field *[]T) []T {
	values := make([]T, len(*field))
	if s.err == nil {
		s.err = s.stream.Download(values, (*deviceSlice)(s.getDeviceField(field)).address)
	}
	return values
}

func (s *bundleStepper) getColumnCount() int { return len(s.host.Structure.Pattern.Columns.Starts) - 1 }

func (s *bundleStepper) allocateWorkspace() {
	h, work, columnCount := &s.host, &s.host.Work, s.getColumnCount()
	cameraCount, poseCount, landmarkCount := len(h.Current.Cameras), len(h.Current.Poses), len(h.Current.Landmarks)
	s.allocateField(&work.Factor, len(h.Structure.Pattern.Columns.Items))
	s.allocateField(&work.Links, len(h.Structure.LinkBlocks))
	s.allocateField(&work.Landmarks, landmarkCount)
	s.allocateField(&work.Poses, poseCount)
	s.allocateField(&work.Cameras, poseCount)
	s.allocateField(&work.Diagonals, columnCount)
	s.allocateField(&work.Damped, columnCount)
	s.allocateField(&work.Solution, columnCount)
	s.allocateField(&work.Scores, landmarkCount+poseCount+cameraCount)
	s.allocateField(&h.Candidate.Cameras, cameraCount)
	s.allocateField(&h.Candidate.Poses, poseCount)
	s.allocateField(&h.Candidate.Landmarks, landmarkCount)
	control := &s.arguments.control
	control.ticket, control.finished = C.ulonglong(s.allocate(C.sizeof_int)), C.ulonglong(s.allocate(columnCount*C.sizeof_int))
	control.sums = C.ulonglong(s.allocate(int(unsafe.Sizeof(partialScores{}))))
}

func (s *bundleStepper) uploadProblem() {
	h, index := &s.host, &s.host.Structure
	s.uploadFields(&h.Observations)
	s.uploadFields(&h.Current.Cameras)
	s.uploadFields(&h.Current.Poses)
	s.uploadFields(&h.Current.Landmarks)
	s.uploadFields(&index.PoseBlocks, &index.CameraBlocks, &index.ObservationLinks, &index.LinkEnds, &index.LinkBlocks, &index.LinkLandmarks, &index.Pattern.PositionColumns)
	for _, lists := range []*kernel.Lists{&index.LandmarkObservations, &index.PoseObservations, &index.CameraPoses, &index.BlockLinks, &index.Pattern.Columns, &index.Pattern.Rows} {
		s.uploadFields(&lists.Starts, &lists.Items)
	}
	*(*int32)(s.getDeviceField(&index.LinkStride)) = index.LinkStride
	*(*kernel.Parameters)(s.getDeviceField(&h.Parameters)) = h.Parameters
}

// planFactorization uploads the tasks, and splits them into launches of about launchUpdateLimit updates.
func (s *bundleStepper) planFactorization(launchUpdateLimit int) {
	pattern := &s.host.Structure.Pattern
	var tasks []C.BundleTask
	updateCount := 0
	for column := range s.getColumnCount() {
		blockCount := int(pattern.Columns.Starts[column+1]-pattern.Columns.Starts[column]) - 1
		for chunk := 0; chunk == 0 || chunk*C.BundleChunkBlocks < blockCount; chunk++ {
			if updateCount >= launchUpdateLimit {
				s.launchEnds, updateCount = append(s.launchEnds, len(tasks)), 0
			}
			tasks = append(tasks, C.BundleTask{column: C.int(column), chunk: C.int(chunk)})
			updateCount += int(pattern.Rows.Starts[column+1] - pattern.Rows.Starts[column])
		}
	}
	s.launchEnds = append(s.launchEnds, len(tasks))
	if address := s.allocate(len(tasks) * C.sizeof_BundleTask); s.err == nil {
		s.arguments.control.tasks, s.err = C.ulonglong(address), s.stream.Upload(address, tasks)
	}
}

// launch queues a kernel over the elements or tasks in [begin, end).
func (s *bundleStepper) launch(name string, blockCount, begin, end int) {
	var function cuda.Kernel
	if s.err == nil {
		function, s.err = s.module.Kernel(name)
	}
	if s.err == nil {
		arguments := s.arguments // a copy, since cgo refuses a pointer into a struct that holds Go pointers
		arguments.control.begin, arguments.control.end = C.int(begin), C.int(end)
		s.err = s.stream.Launch(function, blockCount, function.MaxThreads, &arguments)
	}
}

func (s *bundleStepper) launchElements(name string, count, elementsPerBlock int) {
	s.launch(name, (count+elementsPerBlock-1)/elementsPerBlock, 0, count)
}

func (s *bundleStepper) launchDataflow(name string, begin, end int) {
	s.clearCounters(s.arguments.control.ticket, 1)
	s.launch(name, min(end-begin, dataflowBlocks*s.backend.multiprocessors), begin, end)
}

func (s *bundleStepper) clearCounters(address C.ulonglong, count int) {
	if s.err == nil {
		s.err = s.stream.Fill(cuda.Pointer(address), 0, count*C.sizeof_int)
	}
}

// partialScores has one sum for each warp of sumScores.
type partialScores [C.BundleSumBlocks * warpsPerBlock]kernel.Score

func (s *bundleStepper) sumScores() (kernel.Score, error) {
	partials := new(partialScores)
	if s.launch("sumScores", C.BundleSumBlocks, 0, 0); s.err == nil {
		s.err = s.stream.Download(partials[:], cuda.Pointer(s.arguments.control.sums))
	}
	return kernel.SumScores(&kernel.System{Work: kernel.Workspace{Scores: partials[:]}}, 0, 1), s.getError()
}

func (s *bundleStepper) ComputeChi2() (float64, error) {
	s.launchElements("scoreLandmarks", len(s.host.Current.Landmarks), C.BundleThreads)
	score, err := s.sumScores()
	return score.Chi2, err
}

func (s *bundleStepper) TryStep(damping float64) (kernel.Score, error) {
	*(*float64)(s.getDeviceField(&s.host.Parameters.Damping)) = damping
	e, columnCount := &s.host.Current, s.getColumnCount()
	s.launchElements("eliminateLandmarks", len(e.Landmarks), C.BundleThreads)
	s.launchElements("sumPoses", len(e.Poses), warpsPerBlock)
	s.launchElements("assembleBlocks", len(s.host.Structure.Pattern.Columns.Items), warpsPerBlock)
	s.launchElements("addVertexSystems", len(e.Poses)+len(e.Cameras), C.BundleThreads)
	s.clearCounters(s.arguments.control.finished, columnCount)
	begin := 0
	for _, end := range s.launchEnds {
		s.launchDataflow("factorColumns", begin, end)
		begin = end
	}
	s.clearCounters(s.arguments.control.finished, columnCount)
	s.launchDataflow("substituteBackward", 0, columnCount)
	s.launchElements("updateVertices", len(e.Poses)+len(e.Cameras), C.BundleThreads)
	s.launchElements("updateLandmarks", len(e.Landmarks), C.BundleThreads)
	return s.sumScores()
}

func (s *bundleStepper) AcceptStep() {
	current, candidate := (*[3]deviceSlice)(s.getDeviceField(&s.host.Current)), (*[3]deviceSlice)(s.getDeviceField(&s.host.Candidate))
	*current, *candidate = *candidate, *current
}

func (s *bundleStepper) ReadEstimate() (kernel.Estimate, error) {
	e := &s.host.Current
	estimate := kernel.Estimate{Cameras: s.downloadField(&e.Cameras), Poses: s.downloadField(&e.Poses), Landmarks: s.downloadField(&e.Landmarks)}
	return estimate, s.getError()
}

func (s *bundleStepper) Close() {
	for _, address := range s.allocations {
		s.stream.Free(address)
	}
	// These fail only after the GPU has, which the other methods report.
	_ = s.stream.Finish()
	_ = s.stream.Close()
}
