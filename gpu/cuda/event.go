//go:build cuda

package cuda

import "gorgonia.org/cu"

// Event marks a point in a stream's work.
type Event struct {
	context *Context
	event   cu.Event
}

// Create initialises the zero Event.
func (e *Event) Create(c *Context) error {
	return c.withContext("creating an event", func() error {
		event, err := cu.MakeEvent(cu.DisableTiming)
		if err == nil {
			*e = Event{c, event}
		}
		return err
	})
}

// Destroy frees the event, if it was created. It can only fail after the GPU has, which every other call reports.
func (e *Event) Destroy() {
	if e.context != nil {
		_ = e.context.withContext("destroying an event", func() error { return cu.DestroyEvent(&e.event) })
		*e = Event{}
	}
}

// Record moves the event to the end of the stream's queued work.
func (e *Event) Record(s *Stream) error {
	return e.context.withContext("recording an event", func() error { return e.event.Record(s.stream) })
}

// Wait waits for the work before the event, and returns at once if it was never recorded.
func (e *Event) Wait() error { return e.context.withContext("computing", e.event.Synchronize) }
