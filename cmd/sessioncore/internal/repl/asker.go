package repl

import (
	"context"
	"sync"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
	"github.com/sessioncore/sessioncore/host"
)

// An asker puts approvals to the person, one at a time.
type asker struct {
	console *console.Console
	asking  sync.Mutex
	// answered holds the ids of the prompts that the person has just answered.
	answered sync.Map
}

// Confirm implements [approval.Confirmer].
func (a *asker) Confirm(ctx context.Context, p approval.Prompt) (bool, error) {
	a.asking.Lock()
	defer a.asking.Unlock()
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	a.console.Review(console.Call(p))
	yes, err := a.console.Ask(ctx, "Allow "+p.Tool+"?")
	if err == nil {
		a.answered.Store(p.ID, true)
	}
	return yes, err
}

// observe explains a question that went away without the person's answer.
func (a *asker) observe(e host.Event) {
	if e.Type != host.EventApproval || e.Approval.Type != approval.EventDecided {
		return
	}
	via := e.Approval.Result.Via
	if _, here := a.answered.LoadAndDelete(e.Approval.Prompt.ID); !here && (via == approval.ViaUserConfirm || via == approval.ViaUserDeny) {
		a.console.Notef("Answered from another process.")
	}
}
