package ollama_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/sessioncore/sessioncore/adapters/ollama"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

func Example() {
	// This server stands in for the provider.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"message":{"content":"Hello!"},"done":false}
{"done":true,"done_reason":"stop","prompt_eval_count":12,"eval_count":3}
`)
	}))

	model := ollama.New(ollama.Options{BaseURL: server.URL, Model: "qwen3:4b", ContextSize: 32768})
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
