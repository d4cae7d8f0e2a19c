// The least program that creates a session with ADK.
package main

import (
	"context"
	"fmt"

	"google.golang.org/adk/v2/session"
)

func main() {
	s, err := session.InMemoryService().Create(context.Background(), &session.CreateRequest{AppName: "coder", UserID: "user"})
	if err != nil {
		panic(err)
	}
	fmt.Println(s.Session.ID())
}
