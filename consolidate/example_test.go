package consolidate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/consolidate"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/transcript"
)

func Example() {
	ctx := context.Background()
	transcripts := transcript.New(transcript.Options{})
	if _, err := transcripts.Append(ctx, "demo", transcript.UserMessage("", "I prefer small commits.")); err != nil {
		log.Fatal(err)
	}

	c := consolidate.New(consolidate.Options{Memory: memstore.New(memstore.Options{})})
	for range 2 {
		result, err := c.FromTranscript(ctx, transcripts, consolidate.Request{SessionID: "demo", AgentID: "coder"})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("found %q, wrote %d\n", result.Facts[0].Content, len(result.Written))
	}
	// Output:
	// found "I prefer small commits.", wrote 1
	// found "I prefer small commits.", wrote 0
}
