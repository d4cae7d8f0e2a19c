package tasklist_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/tasklist"
)

func Example() {
	ctx := context.Background()
	list := tasklist.New(tasklist.Options{}) // set Store to share it between processes

	build, err := list.Add(ctx, tasklist.Draft{Title: "Build"})
	if err != nil {
		log.Fatal(err)
	}
	ship, err := list.Add(ctx, tasklist.Draft{Title: "Ship", DependsOn: []string{build.ID}})
	if err != nil {
		log.Fatal(err)
	}
	_, err = list.Claim(ctx, ship.ID, "eager")
	fmt.Println("too early:", errors.Is(err, tasklist.ErrNotReady))

	err = list.Work(ctx, "worker", func(_ context.Context, t tasklist.Task) (string, error) {
		fmt.Println(t.Assignee, "does", t.Title)
		return "went well", nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// too early: true
	// worker does Build
	// worker does Ship
}
