// The least program that creates a session with sessioncore.
package main

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/session"
)

func main() {
	s, err := session.New(session.Options{}).Create(context.Background(), session.CreateOptions{AgentID: "coder"})
	if err != nil {
		panic(err)
	}
	fmt.Println(s.ID)
}
