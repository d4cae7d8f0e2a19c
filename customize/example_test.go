package customize_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/customize"
)

func Example() {
	ctx := context.Background()
	m := customize.New(customize.Standard(customize.StandardOptions{}), customize.Options{PluginDirs: []string{"testdata/notes"}})
	defer func() { _ = m.Close() }()

	runtime, end, err := m.Begin(ctx, "s1")
	if err != nil {
		panic(err)
	}
	if err := m.Session("s1").Switch(ctx, "plugin:notes", false); err != nil {
		panic(err)
	}
	fmt.Println(runtime.SystemPrompt()) // The running turn keeps the plugin.
	end()

	runtime, end, err = m.Begin(ctx, "s1")
	if err != nil {
		panic(err)
	}
	defer end()
	fmt.Printf("The next turn has %d tools.\n", len(runtime.Tools()))
	// Output:
	// # Skills
	//
	// When a task fits one of these skills, call load_skill with its name and follow what it says.
	//
	// - changelog: Writes release notes.
	// The next turn has 0 tools.
}
