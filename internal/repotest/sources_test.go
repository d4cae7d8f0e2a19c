package repotest_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

// sources parses the module's non-test files, for every system, by folder.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	return parseFiles(t, func(name string) bool { return !strings.HasSuffix(name, "_test.go") })
}

func parseFiles(t *testing.T, want func(name string) bool) map[string][]*ast.File {
	t.Helper()
	found := map[string][]*ast.File{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && (name == "bench" || name == ".git" || d.Name() == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || !want(name) {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		found[path.Dir(name)] = append(found[path.Dir(name)], file)
		return err
	}))
	return found
}

func isInternal(dir string) bool { return slices.Contains(strings.Split(dir, "/"), "internal") }

// isPublic reports whether other modules can import the package in dir.
func isPublic(dir string) bool {
	return !isInternal(dir) && !strings.HasPrefix(dir, "cmd/") && !strings.HasPrefix(dir, "examples/")
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
