// Ownloop is an agent loop that does without package host. It takes ownership
// from session, a crash-proof history from transcript, a gate from approval, and
// memory from memstore and consolidate. The model is scripted.
//
//	go run ./examples/ownloop
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/consolidate"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	st := store.NewMemory() // or adapters.OpenFiles, or postgres.Open
	a := agent{
		sessions:    session.New(session.Options{Store: st}),
		transcripts: transcript.New(transcript.Options{Store: st}),
		gate:        approval.New(approval.Options{Store: st}),
		model: streamtest.New(
			streamtest.Call("deploy", `{"target":"staging"}`),
			streamtest.Call("deploy", `{"target":"production"}`),
			streamtest.Say("Staging is live. Production needs your approval."),
		),
		tool: deployTool(),
	}
	s, err := a.sessions.Create(ctx, session.CreateOptions{AgentID: "ops", Idle: true})
	if err != nil {
		return err
	}
	if _, err := a.transcripts.Create(ctx, s.ID, transcript.Start(transcript.Header{Title: "Release"})); err != nil {
		return err
	}
	if err := a.turn(ctx, s.ID, "turn_1", "Release it. Always deploy to staging first."); err != nil {
		return err
	}

	memory := memstore.New(memstore.Options{Store: st})
	learner := consolidate.New(consolidate.Options{Memory: memory})
	if _, err := learner.FromTranscript(ctx, a.transcripts, consolidate.Request{SessionID: s.ID, AgentID: s.AgentID}); err != nil {
		return err
	}
	matches, err := memory.Recall(ctx, memstore.Query{Text: "releasing"})
	for _, m := range matches {
		fmt.Println("remembered:", m.Content)
	}
	return errors.Join(err, a.sessions.Close())
}

type agent struct {
	sessions    *session.Manager
	transcripts *transcript.Store
	gate        *approval.Gate
	model       stream.Model
	tool        llm.Tool
}

func (a agent) turn(ctx context.Context, sessionID, turnID, text string) (err error) {
	work, err := a.sessions.Begin(ctx, sessionID) // one owner among all processes
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.End()) }()
	ctx = work.Context()

	history, err := a.transcripts.History(ctx, sessionID)
	if err != nil {
		return err
	}
	if _, err := history.Repair(ctx); err != nil { // answers the calls that a crash left open
		return err
	}
	if err := history.Append(ctx, transcript.TurnStart(turnID), transcript.UserMessage(turnID, text)); err != nil {
		return err
	}
	for {
		response, err := stream.Collect(a.model.Stream(ctx, llm.Request{Messages: history.Messages(), Tools: []llm.ToolSpec{a.tool.ToolSpec}}))
		if err != nil {
			return err
		}
		// Store the calls before running them: then none can run twice.
		if err := history.Append(ctx, transcript.Message(turnID, response.Message)...); err != nil {
			return err
		}
		if len(response.Message.Calls()) == 0 {
			fmt.Println("answer:", response.Text)
			return history.Append(ctx, transcript.TurnEnd(turnID, transcript.TurnCompleted, ""))
		}
		for _, call := range response.Message.Calls() {
			result := a.call(ctx, sessionID, call)
			fmt.Printf("%s %s: failed=%t\n", call.Name, call.Args, result.IsError)
			if err := history.Append(ctx, transcript.ToolResult(turnID, result)); err != nil {
				return err
			}
		}
	}
}

// call puts a call to the gate, which has nobody to ask and so allows only low
// risks.
func (a agent) call(ctx context.Context, sessionID string, call llm.ToolCall) llm.ToolResult {
	decision, err := a.gate.Decide(ctx, approval.Request{SessionID: sessionID, Tool: call.Name, Args: call.Args, Rating: a.tool.Rate(call.Args)})
	if err != nil || !decision.Allowed() {
		return call.Fail(decision.Denial.Text())
	}
	return a.tool.Run(ctx, call)
}

func deployTool() llm.Tool {
	type input struct {
		Target string `json:"target"`
	}
	tool := llm.NewTool(llm.ToolSpec{Name: "deploy"}, func(_ context.Context, in input) (string, error) {
		return "deployed to " + in.Target, nil
	})
	tool.Rater = func(args json.RawMessage) sessioncore.Rating {
		var in input
		if json.Unmarshal(args, &in) == nil && in.Target == "staging" {
			return sessioncore.Rating{Risk: sessioncore.RiskLow}
		}
		return sessioncore.Rating{Risk: sessioncore.RiskHigh, Reason: "it reaches customers"}
	}
	return tool
}
