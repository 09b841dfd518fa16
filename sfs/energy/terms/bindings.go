package terms

import (
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	. "github.com/chiaro/chiaro/sfs/expr"
)

type images = []*compute.DeviceImage

// bindings says where the leaves that a file adds get their values at run time, by the leaves' names.
type bindings struct {
	uniforms map[string]func(energy.Context) float64
	channels map[string]channelSource
}

// channelSource is one channel of a source of images.
type channelSource struct {
	source  string
	channel int
	load    func(energy.Context) (images, error)
}

// leafPrefix keeps the leaves apart from those of the base energy, whose names are Go identifiers.
const leafPrefix = "terms: "

func (e *evaluator) bindUniform(name string, get func(energy.Context) float64) Expr {
	e.uniforms[leafPrefix+name] = get
	return e.graph.Param(leafPrefix + name)
}

func (e *evaluator) bindParameter(p energy.Parameter) Expr {
	return e.bindUniform("parameter "+p.Name, func(c energy.Context) float64 { return c.Values.Get(p) })
}

func (e *evaluator) bindImages(source string, channelCount int, load func(energy.Context) (images, error)) (leaves []Expr) {
	for channel := range channelCount {
		name := fmt.Sprint(leafPrefix, source, " ", channel)
		e.channels[name] = channelSource{source, channel, load}
		leaves = append(leaves, e.graph.Image(name))
	}
	return leaves
}

// declareLeaves declares in a spec the bound leaves that the roots read.
func (b bindings) declareLeaves(spec *KernelSpec, roots []Expr) {
	Walk(roots, nil, func(n Expr) {
		if _, ok := b.channels[n.Name]; ok {
			spec.Input(n.Name)
		} else if b.uniforms[n.Name] != nil {
			spec.Param(n.Name)
		}
	})
}

// resolve appends to inputs and params the values of the spec's remaining leaves. loaded holds the
// images of each source, so that none is computed twice.
func (b bindings) resolve(c energy.Context, spec *KernelSpec, loaded map[string]images, inputs images, params []float64) (images, []float64, error) {
	inputs, params = slices.Clone(inputs), slices.Clone(params)
	for _, leaf := range Flatten(spec.InputFields)[len(inputs):] {
		s := b.channels[leaf.Name]
		if loaded[s.source] == nil {
			var err error
			if loaded[s.source], err = s.load(c); err != nil {
				return nil, nil, err
			}
		}
		inputs = append(inputs, loaded[s.source][s.channel])
	}
	for _, leaf := range Flatten(spec.ParamFields)[len(params):] {
		params = append(params, b.uniforms[leaf.Name](c))
	}
	return inputs, params, nil
}
