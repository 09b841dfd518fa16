//go:build cuda

package gpu

// #include "abi.h"
import "C"

import (
	"unsafe"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compiler/ptx"
	"github.com/chiaro/chiaro/sfs/compute"
)

type (
	address      = C.Address
	kernelArgs   = C.Args
	kernelJob    = C.Job
	kernelReport = C.Report
)

const (
	passThreads      = C.PassThreads
	maxRecords       = C.MaxRecords
	maxMinimiserSums = C.MaxMinimiserSums
	pixelsPerThread  = C.PixelsPerThread
	patchPitch       = C.PatchPitch
	sumWordCount     = C.SumWordCount
	mailboxCount     = C.MailboxCount
)

// The build fails here if abi.h disagrees with package compute or ptx.
var _ = [...]struct{}{
	[1]struct{}{}[C.sizeof_State-unsafe.Sizeof(compute.State{})],
	[1]struct{}{}[C.sizeof_Record-unsafe.Sizeof(compute.Record{})],
	[1]struct{}{}[C.sizeof_Args-ptx.ArgsSize],
	[1]struct{}{}[C.PassThreads-ptx.BlockThreads],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.params)-ptx.ParamsOffset],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.coefficients)-ptx.CoefficientsOffset],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.tiles)-ptx.TilesOffset],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.partials)-ptx.PartialsOffset],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.tile_count)-ptx.TileCountOffset],
	[1]struct{}{}[unsafe.Offsetof(kernelArgs{}.pitch)-ptx.PitchOffset],
}

// bindArgs returns the arguments of a kernel that runs on the device's active tiles.
func (d *device) bindArgs(args *compute.Args) (k kernelArgs) {
	for i, b := range args.Buffers {
		k.buffers[i] = C.Address(d.getOrigin(b))
	}
	for i, v := range args.Params {
		k.params[i] = C.float(v)
	}
	for i, v := range args.Coefficients {
		k.coefficients[i] = C.float(v)
	}
	k.tiles, k.tile_count = C.Address(d.tiles), C.int(d.tileCount)
	k.width, k.height, k.pitch, k.stride = C.int(d.Width), C.int(d.Height), C.int(d.Pitch()), C.int(args.Stride)
	return k
}

// bindPass returns the arguments of a program's passes, and the number of its tiles.
func (d *device) bindPass(p *compute.Program, args *compute.Args) (kernelArgs, int) {
	k := d.bindArgs(args)
	if p.Dense {
		k.tiles, k.tile_count = 0, C.int(d.Height*(d.Pitch()/compute.TileWidth-1))
	}
	return k, int(k.tile_count)
}

// bindJob returns the arguments of a fused minimiser that takes some of a job's steps.
func (d *device) bindJob(j *compute.Job, start bool, steps int, l minimiserLaunch) kernelJob {
	k := kernelJob{
		args: d.bindArgs(&j.Args), state: *(*C.State)(unsafe.Pointer(&j.State)), report: C.Address(d.report.Address),
		first_step: C.double(j.FirstStep), target: C.double(j.Target),
		linear_iterations: C.int(j.LinearIterations), steps: C.int(steps), resident_floats: C.int(l.residentFloatCount),
		max_evaluations: C.int(max(d.backend.maxLaunchTiles/max(d.tileCount, 1), 1)),
	}
	k.barrier, k.args.partials = C.Address(d.partials), C.Address(d.partials+barrierBytes)
	for i := len(j.Records); i < len(j.IterateBuffers); i++ {
		k.iterates[i-len(j.Records)] = address(d.getOrigin(j.IterateBuffers[i]))
	}
	if l.hasPatches {
		k.patches = d.bindPatches(l.kernel.Shared)
	}
	if start {
		k.start = 1
	}
	if j.SingleLinearIteration {
		k.single_linear_iteration = 1
	}
	return k
}

func (d *device) bindPatches(sharedBytes int) C.Patches {
	s := &d.patches
	k := C.Patches{
		mailboxes: C.Address(s.mailboxes), mailbox_length: C.int(d.getMailboxLength()),
		round: C.unsigned(s.round), row_count: C.int(s.RowCount), shared_floats: C.int(sharedBytes / 4),
	}
	for i, origin := range s.Origins {
		k.origins[i] = C.unsigned(origin.Y)<<16 | C.unsigned(origin.X)
	}
	return k
}

// bindClear returns the arguments of the kernel Clear.
func bindClear(buffers []cuda.Pointer, bytes int) (k kernelArgs) {
	for i, p := range buffers {
		k.buffers[i] = C.Address(p)
	}
	k.tile_count, k.width = C.int(len(buffers)), C.int(bytes/16)
	return k
}

// bindPack returns the arguments of the kernel Pack.
func (d *device) bindPack(to cuda.Pointer, from compute.Buffer) kernelArgs {
	k := d.bindArgs(&compute.Args{Buffers: []compute.Buffer{from}})
	k.buffers[1] = C.Address(to)
	return k
}

// applyReport updates a job from the report of one launch.
func (d *device) applyReport(j *compute.Job, l minimiserLaunch) {
	r := &d.report.Values[0]
	if l.hasPatches {
		d.patches.round = uint32(r.round)
	}
	j.State = *(*compute.State)(unsafe.Pointer(&r.state))
	for _, record := range unsafe.Slice((*compute.Record)(unsafe.Pointer(&r.records)), r.record_count) {
		clear(record.Terms[len(j.Energy.Terms):])
		j.Records = append(j.Records, record)
	}
	previous := [compute.WorkBufferCount]compute.Buffer(j.Args.Buffers)
	for slot, from := range r.order {
		j.Args.Buffers[slot] = previous[from]
	}
}
