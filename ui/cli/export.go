package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/simplify"
)

// addOverwriteFlag declares --overwrite, which every command that writes results takes.
func addOverwriteFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("overwrite", false, "replace files that Chiaro did not write")
}

// addSimplifyFlag declares --simplify.
func addSimplifyFlag(flags *pflag.FlagSet, target *simplify.Target) {
	flags.Var(target, "simplify", "simplify meshes to a `TARGET`: a face count (100000), a percentage of the faces (5%) or a tolerance (0.5mm)")
}

// addExportFlags declares the flags that select the contents of an output directory.
func addExportFlags(flags *pflag.FlagSet) *export.Options {
	options := export.DefaultOptions()
	var optional []string
	for _, output := range export.Outputs {
		if !output.Default {
			optional = append(optional, output.Name)
		}
	}
	flags.StringSliceVar(&options.Also, "also", nil, "additional `FILES` to write: "+strings.Join(optional, ", ")+", or any layer as LAYER.npy or LAYER.exr")
	flags.StringSliceVar(&options.Only, "only", nil, "`FILES` to write in place of the default ones")
	addSimplifyFlag(flags, &options.Simplify)
	flags.BoolVar(&options.Points, "points", false, "write meshes as points, without faces")
	flags.Float64Var(&options.Voxel, "thin", 0, "write points, one for each voxel of this many `METRES`")
	flags.BoolVar(&options.ASCII, "ascii", false, "write PLY as text")
	flags.StringVar(&options.Colour, "colour", options.Colour, "the `LAYER` that colours the vertices: image, albedo, any other, or none")
	flags.StringSliceVar(&options.Scalars, "scalars", nil, "`LAYERS` that a PLY holds as vertex properties")
	flags.StringVar((*string)(&options.Axes), "axes", string(options.Axes), "the mesh's `AXES`: opengl (y up) or camera (y down, z forward)")
	flags.IntVar(&options.NormalBits, "normal-bits", options.NormalBits, "`BITS` of normals.png: 8 or 16")
	return &options
}
