package panel

import (
	"fmt"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Reference lists how the current run differs from the pinned run that "before" shows.
type Reference struct {
	*fyne.Container
	results *model.Results
	solver  *model.Solver

	// differences is cached for comparedJobs, since comparing masks is slow.
	comparedJobs [2]session.Job
	differences  []session.Difference
}

// NewReference returns the panel, which is hidden unless the reference is a pinned run.
func NewReference(context Context, results *model.Results, solver *model.Solver) *Reference {
	p := &Reference{results: results, solver: solver}
	list := widget.NewList(p.listItems)
	list.MutedLabels = true
	buttons := widget.Row(4,
		widget.Stretch(context.Actions.NewButton(action.RestoreReference, "Go back to it", "").WithVariant(widget.Solid)),
		widget.Stretch(context.Actions.NewButton(action.RemoveReference, "Unpin", "").WithVariant(widget.Solid)))
	p.Container = widget.VisibleWhen(p.isVisible, widget.Section("Pinned run", p.summary, context.Notify, widget.Column(4, list, buttons)))
	return p
}

func (p *Reference) isVisible() bool {
	reference := p.results.Reference()
	return reference != nil && reference.IsRun() && p.solver.HasSnapshot()
}

func (p *Reference) summary() string {
	if !p.isVisible() {
		return ""
	}
	reference := p.results.Reference()
	return fmt.Sprintf("%s · iteration %d", reference.Name, reference.Run.Snapshot.Iteration)
}

func (p *Reference) listItems() []widget.ListItem {
	if !p.isVisible() {
		return nil
	}
	pinned, current := p.results.Reference().Run.Snapshot, p.solver.Snapshot()
	if jobs := [2]session.Job{session.JobOf(pinned), p.solver.ShownJob()}; jobs != p.comparedJobs {
		p.comparedJobs, p.differences = jobs, session.ListDifferences(jobs[0], jobs[1])
	}
	var items []widget.ListItem
	addItem := func(label, from, to string) {
		items = append(items, widget.ListItem{Label: label, Value: from + "  ›  " + to, Tooltip: "The pinned run's value, then this one's."})
	}
	for _, difference := range p.differences {
		addItem(difference.Label, difference.From, difference.To)
	}
	if items == nil {
		items = append(items, widget.ListItem{Label: "Same settings"})
	}
	if from, to := pinned.Accuracy(), current.Accuracy(); from != nil && to != nil && !p.solver.State.Preview {
		addItem("Normal error", fmt.Sprintf("%.2f°", from.Normal), fmt.Sprintf("%.2f°", to.Normal))
	}
	return items
}
