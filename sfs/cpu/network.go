package cpu

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/prior/network"
)

func (d *device) Infer(n *network.Network, inputs, outputs []compute.Buffer) error {
	return n.Infer(d.viewImages(inputs), d.viewImages(outputs))
}

func (d *device) viewImages(buffers []compute.Buffer) network.Images {
	images := network.Images{Width: d.Width, Height: d.Height, Pitch: d.Pitch()}
	for _, b := range buffers {
		images.Channels = append(images.Channels, d.buffers.Get(b).values[d.Origin():])
	}
	return images
}
