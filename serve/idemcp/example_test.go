package idemcp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sessioncore/sessioncore/serve/idemcp"
)

func Example() {
	ctx := context.Background()
	ide := editor{tabs: []idemcp.Tab{{File: "/src/store.go", Active: true, LanguageID: "go"}}}
	srv, err := idemcp.Open(ctx, ide, idemcp.Options{IDE: "my-ide"})
	if err != nil {
		log.Fatal(err)
	}

	// The agent's side: any MCP client that sends the token.
	client, err := dial(ctx, srv.URL(), srv.Token())
	if err != nil {
		log.Fatal(err)
	}
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "getOpenEditors"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	fmt.Println(client.Close(), srv.Close())
	// Output:
	// {"editors":[{"file":"/src/store.go","active":true,"languageId":"go","isDirty":false}]}
	// <nil> <nil>
}
