package viewport

import (
	"errors"
	"sync"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/ui/model"
)

// renderRequest asks for an image of each pane. A hidden pane has the zero scene.
type renderRequest struct {
	scenes  [model.PaneCount]Scene
	markers [model.PaneCount]markers
}

// renderQueue renders the panes in the background. Unlike a [model.Worker] it takes the next request
// without a round trip to the main goroutine, which would cost the time of one Fyne frame.
type renderQueue struct {
	newest      renderRequest
	outstanding int // requests that are queued, being rendered, or posted back

	mutex       sync.Mutex
	pending     *renderRequest
	pendingRefs model.SnapshotRefs
	running     bool

	rendered  [model.PaneCount]Rendered // owned by the rendering goroutine
	imagePool sync.Pool                 // of images that are no longer displayed
}

func (v *Viewport) submitRender(request renderRequest) {
	q := &v.queue
	if request == q.newest {
		return
	}
	q.newest = request
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.pending == nil {
		q.outstanding++
	}
	q.pendingRefs.Release()
	q.pending, q.pendingRefs = &request, nil
	for _, scene := range request.scenes {
		q.pendingRefs = append(q.pendingRefs, scene.Retain()...)
	}
	if renderer := v.Renderer; !q.running {
		q.running = true
		v.parts.Loop.Go(func() { v.renderPending(renderer) })
	}
}

// takePending removes the pending request. If it returns nil, the rendering goroutine must exit.
func (q *renderQueue) takePending() (*renderRequest, model.SnapshotRefs) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	request, refs := q.pending, q.pendingRefs
	q.pending, q.pendingRefs, q.running = nil, nil, request != nil
	return request, refs
}

func (v *Viewport) renderPending(renderer *render.Renderer) {
	q := &v.queue
	for request, refs := q.takePending(); request != nil; request, refs = q.takePending() {
		var errs [model.PaneCount]error
		for i, scene := range request.scenes {
			if previous := q.rendered[i]; scene != previous.Scene || request.markers[i] != previous.markers {
				q.rendered[i], errs[i] = renderScene(renderer, scene, request.markers[i], previous, &q.imagePool)
			}
		}
		refs.Release()
		rendered := q.rendered
		sharesBuffers, sharingError := renderer.SharingStatus()
		v.parts.Loop.Post(func() { v.presentImages(rendered, sharesBuffers, sharingError, errors.Join(errs[:]...)) })
	}
}

func (v *Viewport) presentImages(rendered [model.PaneCount]Rendered, sharesBuffers bool, sharingError string, err error) {
	v.queue.outstanding--
	panelsAreStale := sharesBuffers != v.SharesBuffers || sharingError != v.SharingError
	v.SharesBuffers, v.SharingError = sharesBuffers, sharingError
	for i, pane := range v.Panes {
		old, current := pane.Rendered, rendered[i]
		if current.Scene == old.Scene && current.markers == old.markers {
			continue
		}
		pane.Rendered = current
		if pane.Refresh(); old.Image != nil && old.Image != current.Image {
			v.queue.imagePool.Put(old.Image)
		}
		panelsAreStale = panelsAreStale || current.Legends[0].Range != old.Legends[0].Range || current.Legends[1].Range != old.Legends[1].Range
	}
	if err != nil {
		v.parts.Solver.ReportError(err)
	} else if panelsAreStale {
		v.parts.Loop.Notify()
	} else if !v.parts.Views.Interacting {
		v.RequestRender() // at full detail, after a coarse image
	}
}
