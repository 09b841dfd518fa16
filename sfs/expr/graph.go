package expr

// Graph deduplicates the nodes of one compilation: within it, equal expressions are the same pointer.
// It is not safe for concurrent use.
//
// A node belongs to the graph of its operands. Constants, the predeclared leaves, and expressions of
// those alone belong to no graph, and may be shared; a graph copies them when it first meets them.
type Graph struct {
	nodes  map[key]Expr
	copies map[Expr]Expr // of nodes from outside
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{nodes: map[key]Expr{}, copies: map[Expr]Expr{}} }

// NodeCount returns the number of distinct nodes.
func (g *Graph) NodeCount() int { return len(g.nodes) }

// Param returns the uniform input of that name.
func (g *Graph) Param(name string) Expr { return g.insert(key{Op: ParamOp, Name: name}, nil) }

// Image returns the per-pixel input of that name.
func (g *Graph) Image(name string) Expr { return g.insert(key{Op: ImageOp, Name: name}, nil) }

// Intern returns the graph's node that equals e.
func (g *Graph) Intern(e Expr) Expr {
	if e == nil || e.graph == g {
		return e
	}
	if e.args[0] == nil {
		return g.insert(e.key, nil)
	}
	if g.copies[e] == nil {
		g.copies[e] = g.insert(e.key, e.operator)
	}
	return g.copies[e]
}

// InternAll applies Intern to a list.
func (g *Graph) InternAll(list []Expr) []Expr {
	interned := make([]Expr, len(list))
	for i, e := range list {
		interned[i] = g.Intern(e)
	}
	return interned
}

func (g *Graph) insert(k key, operator func(Expr) Expr) Expr {
	for i, a := range k.args {
		k.args[i] = g.Intern(a)
	}
	n := g.nodes[k] // never found for the constant NaN
	if n == nil {
		n = newNode(k, operator, g)
		g.nodes[k] = n
	}
	return n
}

// makeNode returns the node for k in the graph of its operands, if they have one.
func makeNode(k key, operator func(Expr) Expr) Expr {
	for _, a := range k.args {
		if a != nil && a.graph != nil {
			return a.graph.insert(k, operator)
		}
	}
	return newNode(k, operator, nil)
}

func newNode(k key, operator func(Expr) Expr, g *Graph) Expr {
	n := &Node{key: k, Uniform: k.Op != ImageOp && k.Op != XOp && k.Op != YOp, operator: operator, graph: g}
	for _, a := range n.Args() {
		n.Uniform = n.Uniform && a.Uniform
	}
	return n
}

// Equal reports whether two expressions have the same structure, whichever graphs they belong to.
func Equal(a, b Expr) bool {
	if a == b || a == nil || b == nil || a.graph != nil && a.graph == b.graph {
		return a == b
	}
	if a.Op != b.Op || a.Value != b.Value || a.Name != b.Name || a.Offset != b.Offset {
		return false
	}
	for i := range a.args {
		if !Equal(a.args[i], b.args[i]) {
			return false
		}
	}
	return true
}
