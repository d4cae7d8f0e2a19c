package anthropic_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/sessioncore/sessioncore/adapters/anthropic"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

func Example() {
	// This server stands in for the provider.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `event: content_block_start
data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hello!"}}

event: message_delta
data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":12,"output_tokens":3}}

event: message_stop
data: {"type":"message_stop"}

`)
	}))

	model := anthropic.New(anthropic.Options{BaseURL: server.URL, Model: "claude-sonnet-5-5", APIKey: "your key"})
	answer, err := stream.Collect(model.Stream(context.Background(), llm.Request{
		Messages: []llm.Message{llm.TextMessage(llm.RoleUser, "Say hello.")},
	}))
	server.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Text, answer.Usage.InputTokens, answer.Usage.OutputTokens)
	// Output: Hello! 12 3
}
