package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// preamble defines Go's arrays, which are values, and slices, with Go's layout.
const preamble = `// Code generated from sfs/bundle/kernel by sfs/bundle/kernel/gen. DO NOT EDIT.
#pragma once
#define INLINE __device__ __forceinline__

template <class T, int N>
struct Array {
  T items[N];
  INLINE T& operator[](int i) { return items[i]; }
};

template <class T>
struct Slice {
  T* items;
  long long length, capacity;
  INLINE T& operator[](int i) { return items[i]; }
};

`

// translator turns Go into C++, in which pointers are references and constants are literals.
type translator struct {
	fileSet      *token.FileSet
	source       *types.Package
	info         *types.Info
	definedTypes map[string]bool
	definitions  strings.Builder // of types, each after those that it uses
	errs         []error
}

func (t *translator) reportUnsupported(node ast.Node) string {
	t.errs = append(t.errs, fmt.Errorf("%s: this %T is outside the subset of Go that is translated", t.fileSet.Position(node.Pos()), node))
	return ""
}

func (t *translator) translateFiles(files []*ast.File) (string, error) {
	var prototypes, bodies strings.Builder
	for _, file := range files {
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				signature := t.translateSignature(function)
				fmt.Fprintf(&prototypes, "%s;\n", signature)
				fmt.Fprintf(&bodies, "\n%s %s\n", signature, t.translateBlock(function.Body))
			}
		}
	}
	return preamble + t.definitions.String() + prototypes.String() + bodies.String(), errors.Join(t.errs...)
}

func (t *translator) translateSignature(function *ast.FuncDecl) string {
	signature, result := t.info.Defs[function.Name].Type().(*types.Signature), "void"
	if signature.Recv() != nil || signature.Results().Len() > 1 {
		return t.reportUnsupported(function)
	}
	if signature.Results().Len() == 1 {
		result = t.translateType(signature.Results().At(0).Type())
	}
	var parameters []string
	for parameter := range signature.Params().Variables() {
		parameters = append(parameters, t.translateType(parameter.Type())+" "+parameter.Name())
	}
	return fmt.Sprintf("INLINE %s %s(%s)", result, function.Name.Name, strings.Join(parameters, ", "))
}

func (t *translator) translateType(goType types.Type) string {
	switch goType := goType.(type) {
	case *types.Basic:
		// A Go int counts the rows of a block or is a length, so 32 bits hold it.
		if name, ok := map[types.BasicKind]string{types.Bool: "bool", types.Int: "int", types.Int32: "int", types.Float64: "double"}[goType.Kind()]; ok {
			return name
		}
	case *types.Pointer:
		return t.translateType(goType.Elem()) + "&"
	case *types.Array:
		return fmt.Sprintf("Array<%s, %d>", t.translateType(goType.Elem()), goType.Len())
	case *types.Slice:
		return fmt.Sprintf("Slice<%s>", t.translateType(goType.Elem()))
	case *types.Named:
		return t.defineType(goType)
	}
	t.errs = append(t.errs, fmt.Errorf("type %s is not translated", goType))
	return ""
}

// defineType emits the definition of a type on its first use, with a check that Go's size is the same.
func (t *translator) defineType(named *types.Named) string {
	name := named.Obj().Name()
	if owner := named.Obj().Pkg(); owner != t.source {
		name = owner.Name() + "_" + name
	}
	if t.definedTypes[name] {
		return name
	}
	t.definedTypes[name] = true
	var definition string
	if structure, ok := named.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			definition += fmt.Sprintf("  %s %s;\n", t.translateType(field.Type()), field.Name())
		}
		definition = fmt.Sprintf("struct %s {\n%s};", name, definition)
	} else {
		definition = fmt.Sprintf("typedef %s %s;", t.translateType(named.Underlying()), name)
	}
	fmt.Fprintf(&t.definitions, "%s\nstatic_assert(sizeof(%s) == %d);\n\n", definition, name, types.SizesFor("gc", "amd64").Sizeof(named))
	return name
}

func (t *translator) translateBlock(block *ast.BlockStmt) string {
	text := "{"
	for _, statement := range block.List {
		line := t.translateStatement(statement)
		if !strings.HasSuffix(line, "\n}") {
			line += ";"
		}
		text += strings.ReplaceAll("\n"+line, "\n", "\n  ")
	}
	return text + "\n}"
}

// translateStatement leaves out the final semicolon.
func (t *translator) translateStatement(statement ast.Stmt) string {
	switch s := statement.(type) {
	case *ast.BlockStmt:
		return t.translateBlock(s)
	case *ast.ExprStmt:
		return t.translateExpression(s.X)
	case *ast.IncDecStmt:
		return t.translateExpression(s.X) + s.Tok.String()
	case *ast.ReturnStmt:
		return strings.TrimSpace("return " + t.translateList(s.Results))
	case *ast.AssignStmt:
		return t.translateAssignment(s)
	case *ast.DeclStmt:
		if spec, ok := s.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec); ok && spec.Values == nil && len(s.Decl.(*ast.GenDecl).Specs) == 1 {
			var names []string
			for _, name := range spec.Names {
				names = append(names, name.Name+"{}")
			}
			return t.translateType(t.info.TypeOf(spec.Type)) + " " + strings.Join(names, ", ")
		}
	case *ast.IfStmt:
		if text := fmt.Sprintf("if (%s) %s", t.translateExpression(s.Cond), t.translateBlock(s.Body)); s.Init == nil && s.Else == nil {
			return text
		} else if s.Init == nil {
			return text + " else " + t.translateStatement(s.Else)
		}
	case *ast.ForStmt:
		init, post := "", ""
		if s.Init != nil && s.Post != nil {
			init, post = t.translateStatement(s.Init), t.translateStatement(s.Post)
		}
		if s.Cond != nil && (s.Init == nil) == (s.Post == nil) {
			return fmt.Sprintf("for (%s; %s; %s) %s", init, t.translateExpression(s.Cond), post, t.translateBlock(s.Body))
		}
	case *ast.RangeStmt:
		if s.Tok == token.DEFINE && t.info.Types[s.X].Value != nil {
			return fmt.Sprintf("#pragma unroll\nfor (int %[1]s = 0; %[1]s < %[2]s; %[1]s++) %[3]s", t.translateExpression(s.Key), t.translateExpression(s.X), t.translateBlock(s.Body))
		}
	}
	return t.reportUnsupported(statement)
}

// translateAssignment takes one plain assignment, or definitions of new variables. It refuses what would
// mean something else in C++: assigning to a pointer, and a definition that shadows another variable.
func (t *translator) translateAssignment(s *ast.AssignStmt) string {
	if s.Tok != token.DEFINE {
		if _, isPointer := t.info.TypeOf(s.Lhs[0]).(*types.Pointer); isPointer || len(s.Lhs) > 1 {
			return t.reportUnsupported(s)
		}
		return fmt.Sprintf("%s %s %s", t.translateExpression(s.Lhs[0]), s.Tok, t.translateExpression(s.Rhs[0]))
	}
	var definitions []string
	for i, name := range s.Lhs {
		variable := t.info.Defs[name.(*ast.Ident)]
		if variable == nil {
			return t.reportUnsupported(s)
		}
		if _, shadowed := variable.Parent().Parent().LookupParent(variable.Name(), s.Pos()); shadowed != nil {
			return t.reportUnsupported(s)
		}
		definitions = append(definitions, fmt.Sprintf("%s %s = %s", t.translateType(variable.Type()), variable.Name(), t.translateExpression(s.Rhs[i])))
	}
	return strings.Join(definitions, "; ")
}

func (t *translator) translateList(expressions []ast.Expr) string {
	var texts []string
	for _, expression := range expressions {
		texts = append(texts, t.translateExpression(expression))
	}
	return strings.Join(texts, ", ")
}

// translateOperand adds parentheses, since the two languages rank their operators differently.
func (t *translator) translateOperand(expression ast.Expr) string {
	text := t.translateExpression(expression)
	if _, isBinary := ast.Unparen(expression).(*ast.BinaryExpr); isBinary || strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

func (t *translator) translateExpression(expression ast.Expr) string {
	if typed := t.info.Types[expression]; typed.Value != nil {
		if typed.Type.Underlying().(*types.Basic).Info()&types.IsFloat == 0 {
			return typed.Value.String()
		}
		value, _ := constant.Float64Val(typed.Value)
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	switch e := expression.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.ParenExpr:
		return t.translateExpression(e.X)
	case *ast.StarExpr:
		return t.translateExpression(e.X)
	case *ast.SelectorExpr:
		return t.translateExpression(e.X) + "." + e.Sel.Name
	case *ast.IndexExpr:
		return t.translateExpression(e.X) + "[" + t.translateExpression(e.Index) + "]"
	case *ast.BinaryExpr:
		return fmt.Sprintf("%s %s %s", t.translateOperand(e.X), e.Op, t.translateOperand(e.Y))
	case *ast.UnaryExpr:
		return strings.TrimPrefix(e.Op.String(), "&") + t.translateOperand(e.X)
	case *ast.CompositeLit:
		return t.translateType(t.info.TypeOf(e)) + "{" + t.translateList(e.Elts) + "}"
	case *ast.CallExpr:
		return t.translateCall(e)
	}
	return t.reportUnsupported(expression)
}

func (t *translator) translateCall(call *ast.CallExpr) string {
	name, arguments := t.translateExpression(call.Fun), t.translateList(call.Args)
	switch {
	case t.info.Types[call.Fun].IsType():
		name = t.translateType(t.info.TypeOf(call))
	case name == "len":
		return arguments + ".length"
	case name == "math.Sqrt":
		name = "sqrt"
	case name == "math.Abs":
		name = "fabs"
	}
	return name + "(" + arguments + ")"
}
