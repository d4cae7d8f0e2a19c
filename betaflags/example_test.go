package betaflags_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sessioncore/sessioncore/betaflags"
)

func Example() {
	const idlePark = "idle-park-2026-05-01"
	ctx := context.Background()
	flags := betaflags.New(betaflags.Options{})
	fmt.Println(flags.Require(ctx, idlePark))

	if err := flags.Enable(ctx, idlePark); err != nil {
		log.Fatal(err)
	}
	fmt.Println(flags.Require(ctx, idlePark))
	// Output:
	// beta flag idle-park-2026-05-01: denied: the feature is not enabled
	// <nil>
}
