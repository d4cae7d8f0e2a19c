package openai_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/sessioncore/sessioncore/adapters/openai"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

func Example() {
	// This server stands in for the provider.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hello!"},"finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":12,"completion_tokens":3}}

data: [DONE]

`)
	}))

	model := openai.New(openai.Options{BaseURL: server.URL, Model: "gpt-5.4-mini", APIKey: "your key"})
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
