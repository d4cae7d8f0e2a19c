package postgres_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters/postgres"
	"github.com/sessioncore/sessioncore/store"
)

// This example needs a database, so tests only compile it.
func ExampleOpen() {
	ctx := context.Background()
	db, err := postgres.Open(ctx, "postgres://app@localhost/app?schema=agents", postgres.Options{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = db.Close() }()

	// Of all the hosts on this schema, one gets the lease.
	lease, err := db.Acquire(ctx, "nightly-report")
	if err != nil {
		panic(err)
	}
	fmt.Println(db.Append(store.WithLease(ctx, lease), "reports", "today", store.AtEnd, []byte(`{"done":true}`)))
}

// Settings are checked before anything connects.
func ExampleOpen_settings() {
	_, err := postgres.Open(context.Background(), "postgres://app@localhost/app?lease_ttl=1ms", postgres.Options{})
	fmt.Println(sessioncore.Code(err))
	fmt.Println(err)
	// Output:
	// BAD_REQUEST
	// postgres: lease TTL 1ms: invalid: at least 10ms
}
