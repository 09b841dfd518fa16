package expr

import "slices"

// FindDependents marks the nodes under the roots that depend on the leaf.
func FindDependents(roots []Expr, leaf Expr) map[Expr]bool {
	found := map[Expr]bool{}
	Walk(roots, nil, func(n Expr) {
		found[n] = Equal(n, leaf) || slices.ContainsFunc(n.Args(), func(a Expr) bool { return found[a] })
	})
	return found
}

// Replace returns the roots with each key of substitutes replaced by its value. The keys must be nodes
// of the graph.
func (g *Graph) Replace(roots []Expr, substitutes map[Expr]Expr) []Expr {
	roots = g.InternAll(roots)
	results := map[Expr]Expr{}
	lookUp := func(from []Expr) (to []Expr) {
		for _, n := range from {
			to = append(to, results[n])
		}
		return to
	}
	Walk(roots, func(n Expr) bool { return substitutes[n] != nil }, func(n Expr) {
		result := substitutes[n]
		if result == nil {
			result = n
			if args := lookUp(n.Args()); !slices.Equal(args, n.Args()) {
				result = n.With(args)
			}
		}
		results[n] = g.Intern(result)
	})
	return lookUp(roots)
}
