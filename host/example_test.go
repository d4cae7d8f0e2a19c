package host_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func Example() {
	ctx := context.Background()
	type city struct {
		Name string `json:"name"`
	}
	weather := llm.NewTool(llm.ToolSpec{Name: "weather", Risk: sessioncore.RiskLow, ReadOnly: true},
		func(_ context.Context, in city) (string, error) { return "sunny in " + in.Name, nil })
	model := streamtest.New(streamtest.Call("weather", `{"name":"Lisbon"}`), streamtest.Say("Take a hat."))

	h, err := host.Open(ctx, host.Config{Model: model, Tools: []llm.Tool{weather}})
	if err != nil {
		log.Fatal(err)
	}
	s, err := h.NewSession(ctx, host.SessionOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for ev, err := range s.Send(ctx, "What do I need in Lisbon?") {
		switch {
		case err != nil:
			log.Fatal(err)
		case ev.Type == stream.EventToolResult:
			fmt.Println(ev.Result.Name, "says:", ev.Result.Content)
		case ev.Type == stream.EventToken:
			fmt.Print(ev.Text)
		}
	}
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// weather says: sunny in Lisbon
	// Take a hat.
}
