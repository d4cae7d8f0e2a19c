package autoreview_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/approval/autoreview"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func Example() {
	model := streamtest.New(streamtest.Say(`{"decision":"deny","reason":"It deletes the sources."}`))
	gate := approval.New(approval.Options{Reviewer: autoreview.New(autoreview.Options{Model: model})})

	result, _ := gate.Decide(context.Background(), approval.Request{
		Tool: "shell", Command: "rm -r src", Posture: approval.PostureAutoReview,
	})
	fmt.Println(result.Denial.Reason)
	// Output: the reviewer refused it: It deletes the sources.
}
