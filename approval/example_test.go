package approval_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
)

func Example() {
	ctx := context.Background()
	gate := approval.New(approval.Options{
		Confirmer: approval.ConfirmerFunc(func(_ context.Context, p approval.Prompt) (bool, error) {
			fmt.Printf("Run %s (%s risk)? no\n", p.Tool, p.Risk)
			return false, nil
		}),
	})
	call := approval.Request{SessionID: "demo", Tool: "write_file", Rating: sessioncore.Rating{Risk: sessioncore.RiskMedium}}

	result, _ := gate.Decide(ctx, call)
	fmt.Println(result.Decision, result.Via)

	_ = gate.Set(ctx, "demo", approval.Setting{Policy: approval.PolicyTrusted})
	result, _ = gate.Decide(ctx, call)
	fmt.Println(result.Decision, result.Via)
	// Output:
	// Run write_file (medium risk)? no
	// deny user-deny
	// allow policy
}
