// This file is in the package itself, so that the folder names no module.

package planreview

import (
	"fmt"
	"strings"
)

func Example() {
	plan := Update{Active: true, State: "plan_ready", PlanID: "plan-1", Revision: 2, Items: []Item{
		{ID: "step-1", Tool: "edit_file", Title: "store.go", Impact: "medium"},
	}}
	doc := Render(plan, Meta{SessionID: "s1"})

	// The person writes under the item, and approves.
	doc = strings.Replace(doc, "- comment:", "- comment: keep the check at store.go:42", 1)
	review := NewReview(ActionApprove, plan, doc, Meta{SessionID: "s1"})

	for _, c := range review.Comments {
		fmt.Println(c.ItemID, c.File, c.Line)
	}
	fmt.Println(review.Revision, review.Lock.AllowedTools)
	// Output:
	// step-1 store.go 42
	// 2 [edit_file list_dir list_skills read_file search_files]
}
