// Package host runs durable agent sessions. One call opens everything:
//
//	h, err := host.Open(ctx, host.Config{Store: files, Model: model, Tools: tools, Confirmer: ask})
//	defer h.Close()
//	s, err := h.NewSession(ctx, host.SessionOptions{Agent: coder})
//	for ev, err := range s.Send(ctx, "Move the store to SQLite") { ... }
//
// # Turns
//
// [Session.Send] runs a turn: it calls the model, runs the tools that the model
// asks for, and repeats until the model answers without a call. Each step is
// stored before it is announced, so a session whose process was killed goes on
// in any other that opens the same store. A call that was running then is
// answered as "interrupted, outcome unknown", and is never run again.
//
// Every tool call, a subagent's and a plan's too, takes one path: the hooks
// before it, the plan gate, the approval gate, a snapshot, the tool, the hooks
// after it. The gates see the arguments as the hooks left them. A refusal is a
// result for the model, not an error.
//
// # Sessions
//
// A [Session] value is only a name. A session has an owner only during a turn;
// in between, any host may take its next turn, park it or end it. Its first turn
// recalls memories, and [Session.End] consolidates new ones.
//
// The host only puts the concept packages in order. Their rules are their own,
// and accessors such as [Host.Memory] and [Host.Plans] hand them out.
package host
