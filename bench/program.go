package main

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

const library = "github.com/sessioncore/sessioncore"

func libraryDir(l *lab) string {
	return output(l.command("go", "list", "-m", "-f", "{{.Dir}}", library))
}

// build compiles a main package of the module in dir, with the default flags.
func build(l *lab, dir, pkg string) string {
	program := filepath.Join(l.tempDir(), "program.exe") // Windows needs the ending
	output(l.command("go", "-C", dir, "build", "-o", program, pkg))
	return program
}

// smallProgram builds one of the programs in testdata, each of which creates a session.
func smallProgram(l *lab, name string) string {
	program := build(l, ".", "./testdata/"+name)
	expect("the program prints a session id", output(l.command(program)) != "", true)
	return program
}

func programSize(name string) side {
	return func(l *lab, _ int) round { return constant(must(os.Stat(smallProgram(l, name))).Size()) }
}

// programModules counts the linked modules beside the library under test.
func programModules(name string) side {
	return func(l *lab, _ int) round {
		modules := must(buildinfo.ReadFile(smallProgram(l, name))).Deps
		others := slices.DeleteFunc(modules, func(m *debug.Module) bool {
			return m.Path == library || m.Path == "google.golang.org/adk/v2"
		})
		expect("libraries under test", len(modules)-len(others), 1)
		return constant(int64(len(others)))
	}
}

func constant(n int64) round { return func() reading { return reading{float64(n), 1} } }
