package stream_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/stream"
)

func ExampleRouter() {
	events := stream.Normalize(context.Background(), []string{"Hello, ", "world"})
	router := stream.Router{OnToken: func(text string) { fmt.Printf("%q\n", text) }}
	response, err := router.Route(events)
	fmt.Println(response.Text, err)
	// Output:
	// "Hello, "
	// "world"
	// Hello, world <nil>
}
