package workspace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sessioncore/sessioncore/workspace"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	ctx := context.Background()
	tmp := must(os.MkdirTemp("", "example"))
	defer func() { check(os.RemoveAll(tmp)) }()
	notes := filepath.Join(tmp, "project", "notes.txt")
	check(os.Mkdir(filepath.Dir(notes), 0o755))
	check(os.WriteFile(notes, []byte("tea\n"), 0o644))

	w := must(workspace.Open(ctx, filepath.Dir(notes), workspace.Options{Dir: filepath.Join(tmp, "snapshots")}))

	end := must(w.BeginTurn(ctx))
	must(w.Snapshot(ctx, workspace.Point{Label: workspace.LabelTool, TurnID: "t1", CallID: "c1"}))
	check(os.WriteFile(notes, []byte("coffee\n"), 0o644)) // the tool call
	must(w.Snapshot(ctx, workspace.Point{Label: workspace.LabelPostTool, TurnID: "t1", CallID: "c1"}))
	end()

	fmt.Print(must(w.CallChanges(ctx, "t1", "c1")).Files[0].Diff)
	fmt.Println(must(w.Undo(ctx, workspace.UndoRequest{TurnIDs: []string{"t1"}})).Summary)
	fmt.Print(string(must(os.ReadFile(notes))))
	// Output:
	// --- a/notes.txt
	// +++ b/notes.txt
	// @@ -1 +1 @@
	// -tea
	// +coffee
	// Restored 1 file
	// tea
}
