package docs

import (
	"go/parser"
	"go/token"
	"regexp"
	"strings"
	"testing"
)

// importGraph lists what each package imports. The module's own packages go by their directories.
type importGraph map[string][]string

func newImportGraph(t *testing.T) importGraph {
	graph := importGraph{}
	for directory, files := range parsePackages(t, token.NewFileSet(), parser.ImportsOnly) {
		graph[directory] = nil
		for _, file := range files {
			for _, spec := range file.Imports {
				graph[directory] = append(graph[directory], strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module))
			}
		}
	}
	return graph
}

// findChain returns a chain of imports from a package to one that matches, or nil.
func (g importGraph) findChain(from string, matches func(string) bool, visited map[string]bool) []string {
	for _, next := range g[from] {
		if matches(next) {
			return []string{from, next}
		}
		if !visited[next] {
			visited[next] = true
			if rest := g.findChain(next, matches, visited); rest != nil {
				return append([]string{from}, rest...)
			}
		}
	}
	return nil
}

func matchWhole(pattern string) func(string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString
}

func TestPackagesFollowTheImportRules(t *testing.T) {
	const gl, fyne, cuda = `github\.com/go-gl/.*`, `fyne\.io/.*`, `gorgonia\.org/.*`
	const own = `(assets|docs|gpu|render|sfs|ui)(/.*)?`
	graph := newImportGraph(t)
	for _, rule := range []struct{ reason, from, forbidden, except string }{
		{"the library is pure Go", `sfs(/.*)?|assets|render/(chart|figure|view)`, `C|gpu(/.*)?|render|ui(/.*)?|` + gl + "|" + fyne + "|" + cuda, ""},
		{"value types depend on nothing of ours", `sfs/(camera|raster|pose)`, own, `sfs/internal/(hugepage|parallel)`},
		{"the compiler knows no energy and no back end", `sfs/(expr|compiler(/.*)?)`, `sfs|sfs/(energy(/.*)?|cpu|internal/kernel)`, ""},
		{"the device interface knows no energy and no back end", `sfs/compute`, `sfs|sfs/(energy(/.*)?|cpu|optimize|internal/kernel)`, ""},
		{"the generator must build while generated code is stale", `sfs/internal/gen|sfs/energy/(pixel|.*/spec)`, `sfs/internal/(kernel|isa/builtin)`, ""},
		{"an energy knows neither the solver loop nor a file format", `sfs/energy(/.*)?`, `sfs|sfs/(format|input|export)`, ""},
		{"the contract knows no energy", `sfs/energy|sfs/energy/pixel`, `sfs/energy/(robust|wu|terms)(/.*)?`, ""},
		{"energies are independent", `sfs/energy/robust(/.*)?`, `sfs/energy/wu(/.*)?`, ""},
		{"energies are independent", `sfs/energy/wu(/.*)?`, `sfs/energy/robust(/.*)?`, ""},
		{"the solver knows no files and no pictures", `sfs`, `sfs/(format|input|export|session|tune)|render/.*|assets`, ""},
		{"data flows from files to exports", `sfs/(format|input)`, `sfs/(export|session)|render/.*`, ""},
		{"the GPU back end does not draw", `gpu(/.*)?`, `render(/.*)?|ui(/.*)?|` + gl + "|" + fyne, ""},
		{"drawing knows no back end and no window", `render(/.*)?`, `gpu(/.*)?|ui(/.*)?|` + cuda + "|" + fyne, ""},
		{"the model knows no panel and no command line", `ui/model`, `ui(/.*)?`, ""},
		{"widgets know no solver and no model", `ui/widget`, `ui(/.*)?|sfs/(session|input|export)|render`, ""},
		{"panels neither render nor open dialogs", `ui/panel`, `ui|ui/(viewport|dialog|cli)|render|` + gl, ""},
		{"the command line and the window's model need no display", `ui/(cli|model|python)`, `ui|ui/widget|render|` + gl + "|" + fyne, ""},
	} {
		isSubject, isForbidden, isException, subjectCount := matchWhole(rule.from), matchWhole(rule.forbidden), matchWhole(rule.except), 0
		for name := range graph {
			if !isSubject(name) {
				continue
			}
			subjectCount++
			if chain := graph.findChain(name, func(s string) bool { return isForbidden(s) && !isException(s) }, map[string]bool{}); chain != nil {
				t.Errorf("%s, but %s", rule.reason, strings.Join(chain, " imports "))
			}
		}
		if subjectCount == 0 {
			t.Errorf("no package matches the rule that %s", rule.reason)
		}
	}
	if graph.findChain(".", matchWhole(fyne), map[string]bool{}) == nil {
		t.Error("the search does not find the chain from main to Fyne")
	}
	for name := range graph {
		if !matchWhole(`\.|` + own)(name) {
			t.Errorf("%s is outside the top-level directories", name)
		}
	}
}
