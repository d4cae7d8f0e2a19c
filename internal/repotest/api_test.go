package repotest_test

import (
	"flag"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add the new exported API to api.txt")

const apiFile = root + "/api.txt"

// api.txt has a line for each thing that a program can depend on. An interface
// is one line, because a new method breaks those who implement it.
func TestThePromisedAPIIsStillThere(t *testing.T) {
	var current []string
	for dir, files := range sources(t) {
		if isPublic(dir) {
			for _, line := range features(files) {
				current = append(current, strings.Replace(dir, ".", "sessioncore", 1)+": "+line)
			}
		}
	}
	listing, err := os.ReadFile(apiFile)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(listing), func(r rune) bool { return r == '\n' || r == '\r' })
	assert.Empty(t, without(promised, current), "these are promised for good, and are gone or changed")

	added := without(current, promised)
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, added...))))
		require.NoError(t, os.WriteFile(apiFile, []byte(strings.Join(all, "\n")+"\n"), 0o600))
		return
	}
	assert.Empty(t, added, "to promise these, run: go test ./internal/repotest -update")
}

func without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}

func features(files []*ast.File) (lines []string) {
	for _, file := range files {
		for _, decl := range file.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				lines = append(lines, funcFeature(d)...)
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					lines = append(lines, specFeatures(d.Tok, spec)...)
				}
			}
		}
	}
	return lines
}

func funcFeature(d *ast.FuncDecl) []string {
	name := d.Name.Name
	if d.Recv != nil {
		receiver := typeString(d.Recv.List[0].Type)
		if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return nil
		}
		name = "(" + receiver + ") " + name
	}
	if !d.Name.IsExported() {
		return nil
	}
	return []string{"func " + name + typeParams(d.Type.TypeParams) + strings.TrimPrefix(typeString(d.Type), "func")}
}

func specFeatures(kind token.Token, spec ast.Spec) (lines []string) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		for i, name := range s.Names {
			line := kind.String() + " " + name.Name
			if s.Type != nil {
				line += " " + typeString(s.Type)
			}
			// A string constant is a wire or file spelling. A limit may rise.
			if i < len(s.Values) {
				if literal, ok := s.Values[i].(*ast.BasicLit); ok && literal.Kind == token.STRING {
					line += " = " + literal.Value
				}
			}
			if name.IsExported() {
				lines = append(lines, line)
			}
		}
	case *ast.TypeSpec:
		if s.Name.IsExported() {
			lines = typeFeatures("type "+s.Name.Name+typeParams(s.TypeParams), s.Type)
		}
	}
	return lines
}

func typeFeatures(head string, expr ast.Expr) []string {
	structure, ok := expr.(*ast.StructType)
	if !ok {
		return []string{head + " " + typeString(expr)}
	}
	lines := []string{head + " struct"}
	for _, field := range structure.Fields.List {
		kind := typeString(field.Type)
		if field.Tag != nil {
			kind += " " + field.Tag.Value
		}
		if field.Names == nil {
			lines = append(lines, head+" struct, embedded "+kind)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, head+" struct, "+name.Name+" "+kind)
			}
		}
	}
	return lines
}

func typeParams(params *ast.FieldList) string {
	if params == nil {
		return ""
	}
	var each []string
	for _, field := range params.List {
		for _, name := range field.Names {
			each = append(each, name.Name+" "+typeString(field.Type))
		}
	}
	return "[" + strings.Join(each, ", ") + "]"
}

// typeString drops the names of parameters, which are no part of the promise.
func typeString(expr ast.Expr) string {
	unname := func(list *ast.FieldList) {
		if list == nil {
			return
		}
		var plain []*ast.Field
		for _, field := range list.List {
			plain = append(plain, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
		}
		list.List = plain
	}
	ast.Inspect(expr, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			unname(f.Params)
			unname(f.Results)
		}
		return true
	})
	return types.ExprString(expr)
}
