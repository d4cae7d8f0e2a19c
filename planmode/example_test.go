package planmode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
)

func Example() {
	ctx := context.Background()
	plans := planmode.New(planmode.Options{})
	must := func(p planmode.Plan, err error) planmode.Plan {
		if err != nil {
			log.Fatal(err)
		}
		return p
	}
	must(plans.Enter(ctx, "s1", planmode.Goal{Task: "Start a changelog"}))

	// The model tries to write. The gate refuses, and notes a step.
	d, err := plans.Check(ctx, planmode.Call{
		SessionID: "s1",
		ToolCall:  llm.ToolCall{ID: "c1", Name: "write_file", Args: json.RawMessage(`{"path":"CHANGELOG.md"}`)},
		Spec:      &llm.ToolSpec{Name: "write_file"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Verdict, d.StepID)

	shown := must(plans.Get(ctx, "s1"))
	must(plans.Approve(ctx, "s1", planmode.Approval{Revision: shown.Revision}))
	done := must(plans.Execute(ctx, "s1", func(_ context.Context, call llm.ToolCall) llm.ToolResult {
		fmt.Println("running", call.Name, string(call.Args))
		return llm.ToolResult{Content: "written"}
	}))
	fmt.Println(done.State)
	// Output:
	// refuse step-1
	// running write_file {"path":"CHANGELOG.md"}
	// completed
}
