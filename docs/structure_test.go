package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"testing"
)

func TestNoTypeHasOver60Methods(t *testing.T) {
	methods := map[string]map[string]bool{} // a method may be declared once for each build tag
	for directory, files := range parsePackages(t, token.NewFileSet(), 0) {
		for _, file := range files {
			for _, declaration := range file.Decls {
				if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil {
					name := directory + "." + findRoot(f.Recv.List[0].Type).Name
					if methods[name] == nil {
						methods[name] = map[string]bool{}
					}
					methods[name][f.Name.Name] = true
				}
			}
		}
	}
	for name, set := range methods {
		if len(set) > 60 {
			t.Errorf("%s has %d methods", name, len(set))
		}
	}
	if len(methods["sfs.Solver"]) == 0 {
		t.Error("the methods of sfs.Solver were not found")
	}
}

// findRoot returns the identifier from which an expression selects, indexes or dereferences, or nil.
func findRoot(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return findRoot(e.X)
	case *ast.IndexExpr:
		return findRoot(e.X)
	case *ast.IndexListExpr:
		return findRoot(e.X)
	case *ast.SliceExpr:
		return findRoot(e.X)
	case *ast.StarExpr:
		return findRoot(e.X)
	case *ast.ParenExpr:
		return findRoot(e.X)
	}
	return nil
}

// findMutableGlobals names the package-level variables that a package assigns to or modifies with a
// built-in function after initialisation, or declares with a type that exists to be mutated. A
// sync.Pool only recycles memory, and does not count.
func findMutableGlobals(fileSet *token.FileSet, files []*ast.File) []string {
	// Resolving identifiers needs no imports, so type errors are ignored.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	checked, _ := (&types.Config{Error: func(error) {}, FakeImportC: true}).Check("", fileSet, files, info)
	found := map[string]bool{}
	markWritten := func(targets ...ast.Expr) {
		for _, target := range targets {
			switch object := info.Uses[findRoot(target)].(type) {
			case *types.PkgName:
				found[types.ExprString(target)] = true
			case *types.Var:
				if object.Parent() == checked.Scope() {
					found[object.Name()] = true
				}
			}
		}
	}
	isMutableType := regexp.MustCompile(`^(&|\*|new\(|make\()?(sync\.(Map|Mutex|RWMutex|Once\b)|atomic\.|chan )`).MatchString
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return node.Name.Name != "init" || node.Recv != nil
			case *ast.AssignStmt:
				markWritten(node.Lhs...)
			case *ast.IncDecStmt:
				markWritten(node.X)
			case *ast.CallExpr:
				if slices.Contains([]string{"clear", "copy", "delete"}, types.ExprString(node.Fun)) && len(node.Args) > 0 {
					markWritten(node.Args[0])
				}
			}
			return true
		})
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.VAR {
				for _, spec := range group.Specs {
					value := spec.(*ast.ValueSpec)
					if slices.ContainsFunc(append(slices.Clip(value.Values), value.Type), func(e ast.Expr) bool { return isMutableType(types.ExprString(e)) }) {
						found[value.Names[0].Name] = true
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestNoPackageHasMutableGlobalState(t *testing.T) {
	// No behaviour depends on these.
	exceptions := []string{
		"sfs/compute.openWorkspaces", // a count from which tests detect leaks
	}
	fileSet := token.NewFileSet()
	for directory, files := range parsePackages(t, fileSet, 0) {
		for _, name := range findMutableGlobals(fileSet, files) {
			if !slices.Contains(exceptions, directory+"."+name) {
				t.Errorf("%s.%s is mutable global state", directory, name)
			}
		}
	}
}

func TestMutableGlobalsAreDetected(t *testing.T) {
	const source = `package p
import ("os"; "sync/atomic")
var counter atomic.Int32
var table, assigned, shadowed, constant = map[int]int{}, [2]struct{ x int }{}, 1, 2
func f() { assigned[0].x++; delete(table, constant); shadowed := 1; shadowed = 2; os.Args = nil }`
	fileSet := token.NewFileSet()
	file, err := parser.ParseFile(fileSet, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	if actual, expected := findMutableGlobals(fileSet, []*ast.File{file}), []string{"assigned", "counter", "os.Args", "table"}; !slices.Equal(actual, expected) {
		t.Errorf("found %v, expected %v", actual, expected)
	}
}
