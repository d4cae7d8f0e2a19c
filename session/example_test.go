package session_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/session"
)

func Example() {
	ctx := context.Background()
	m := session.New(session.Options{})
	s, _ := m.Create(ctx, session.CreateOptions{ID: "demo", AgentID: "coder", Budget: session.Budget{Tokens: 1000}})

	work, _ := m.Begin(ctx, s.ID)
	_, err := m.Begin(ctx, s.ID)
	fmt.Println(err)

	_ = m.Spend(work.Context(), s.ID, "my-model", session.Tokens{Input: 900, Output: 200})
	_, err = m.CheckBudget(work.Context(), s.ID)
	fmt.Println(err)
	_ = work.End()

	s, _ = m.Park(ctx, s.ID)
	fmt.Println(s.Status)
	// Output:
	// session demo: busy: it is being worked on
	// session demo: budget exhausted: it has used 1100 of 1000 tokens
	// parked
}
