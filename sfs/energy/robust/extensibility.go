package robust

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/robust/spec"
)

var extensibility = energy.Extensibility{
	Kernel: spec.EnergyKernel(), BuildLogDepth: spec.BuildLogDepth,
	GetPairTrust: func(p energy.Pipeline) [2]*compute.DeviceImage { return p.(pipeline).trust },
}
