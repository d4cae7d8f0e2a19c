package adapters_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/store"
)

func ExampleOpenFiles() {
	ctx := context.Background()
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(home) }()

	files, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = files.Close() }()
	if _, err := files.Write(ctx, store.Policies, store.Write{ID: "sess_1", Value: []byte(`"trusted"`)}); err != nil {
		panic(err)
	}

	// This is the file that the JavaScript implementation reads.
	content, err := os.ReadFile(filepath.Join(home, "approval-policies.json"))
	fmt.Println(string(content), err)
	// Output:
	// {
	//   "policies": {
	//     "sess_1": "trusted"
	//   }
	// } <nil>
}
