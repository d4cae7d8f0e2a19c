package group_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/group"
)

func Example() {
	ctx := context.Background()
	team, err := group.Create(ctx, group.Options{Parent: "lead"})
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range []group.Member{
		{AgentID: "security"},
		{AgentID: "speed"},
		{AgentID: "scout", Relationship: group.RelationshipChild},
	} {
		if err := team.Add(ctx, m); err != nil {
			log.Fatal(err)
		}
	}

	if _, err := team.Broadcast(ctx, "security", "The token is logged."); err != nil {
		log.Fatal(err)
	}
	unread, err := team.Receive(ctx, "speed")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(unread[0].From, unread[0].To, unread[0].Text)

	_, err = team.Send(ctx, "scout", "speed", "Hello?")
	fmt.Println("a child reaches only its parent:", errors.Is(err, group.ErrNotVisible))
	// Output:
	// security [speed] The token is logged.
	// a child reaches only its parent: true
}
