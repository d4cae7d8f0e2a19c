package tools_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

func Example() {
	list, err := tools.New(".", tools.Options{Deny: []string{"git push"}})
	if err != nil {
		log.Fatal(err)
	}
	byName := map[string]llm.Tool{}
	for _, tool := range list {
		byName[tool.Name] = tool
	}

	search := llm.ToolCall{Name: "search_files", Args: []byte(`{"pattern":"^package","path":"tools.go"}`)}
	fmt.Print(byName[search.Name].Run(context.Background(), search).Content)
	fmt.Println(byName["run_shell"].Rate([]byte(`{"command":"make && git push"}`)).Reason)
	// Output:
	// tools.go:1:package tools
	// the deny rule "git push" matches
}
