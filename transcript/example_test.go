package transcript_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/transcript"
)

func Example() {
	ctx := context.Background()
	transcripts := transcript.New(transcript.Options{})

	// The model calls a tool, and the process dies before there is a result.
	call := llm.ToolCall{ID: "c1", Name: "deploy", Args: []byte(`{}`)}
	answer := llm.Message{Role: llm.RoleAssistant, Parts: []llm.Part{{Type: llm.PartToolCall, Call: &call}}}
	events := []transcript.Event{transcript.TurnStart("t1"), transcript.UserMessage("t1", "Ship it")}
	if _, err := transcripts.Append(ctx, "demo", append(events, transcript.Message("t1", answer)...)...); err != nil {
		log.Fatal(err)
	}

	history, err := transcripts.History(ctx, "demo")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := history.Repair(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println("turn:", history.Turns()[0].Status)
	fmt.Println("deploy:", history.Messages()[2].Results()[0].Content)
	// Output:
	// turn: interrupted
	// deploy: interrupted, outcome unknown
}
