// This file is in the package itself, so that the folder names no module.

package ideindex

import (
	"fmt"
	"time"
)

func Example() {
	now := time.Date(2026, 7, 10, 2, 0, 0, 0, time.UTC)
	var index Index
	index.Upsert(Record{ID: "s1", Title: "Fix the parser", IDE: "vscode", Status: StatusRunning}, now)
	index.Rename("s2", "Parse dates", now.Add(time.Minute))

	stored := []Entry{{ID: "s1"}, {ID: "s2", Title: "Untitled"}, {ID: "s3", Title: "Write docs"}}
	for _, e := range Search(Merge(stored, index.Sessions), "pars") {
		fmt.Printf("%s: %s (%s)\n", e.ID, e.Title, e.Store)
	}
	// Output:
	// s2: Parse dates (agent+ide:unknown)
	// s1: Fix the parser (agent+ide:vscode)
}
