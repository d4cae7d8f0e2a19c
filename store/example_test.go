package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

func Example() {
	ctx := context.Background()
	s := store.NewMemory()

	// A write names the version that it expects; by default, that there is none.
	versions, _ := s.Write(ctx, "notes", store.Write{ID: "a", Value: []byte(`"draft"`)})
	_, err := s.Write(ctx, "notes", store.Write{ID: "a", Value: []byte(`"rival"`)})
	fmt.Println(errors.Is(err, sessioncore.ErrConflict))
	_, err = s.Write(ctx, "notes", store.Write{ID: "a", Value: []byte(`"final"`), If: versions[0]})
	fmt.Println(err)

	_, _ = s.Append(ctx, "events", "a", store.AtEnd, []byte(`{"n":1}`), []byte(`{"n":2}`))
	for entry, err := range s.Read(ctx, "events", "a", 0) {
		fmt.Println(entry.Start, string(entry.Data), err)
	}
	// Output:
	// true
	// <nil>
	// 0 {"n":1} <nil>
	// 8 {"n":2} <nil>
}

func ExampleWithLease() {
	ctx := context.Background()
	s := store.NewMemory()
	lease, _ := s.Acquire(ctx, "report")
	owner := store.WithLease(ctx, lease)

	_, err := s.Append(owner, "events", "report", store.AtEnd, []byte(`{}`))
	fmt.Println(err)
	_ = lease.Release(ctx)
	_, err = s.Append(owner, "events", "report", store.AtEnd, []byte(`{}`))
	fmt.Println(err)
	// Output:
	// <nil>
	// write as the owner of report: lease lost
}

func ExampleCopy() {
	ctx := context.Background()
	src, dst := store.NewMemory(), store.NewMemory()
	_, _ = src.Write(ctx, "notes", store.Write{ID: "a", Value: []byte(`"draft"`)})

	for range 2 {
		report, err := store.Copy(ctx, dst, src, store.CopyOptions{})
		fmt.Println("copied", report.Records, "present", report.Present, err)
	}
	// Output:
	// copied 1 present 0 <nil>
	// copied 0 present 1 <nil>
}
