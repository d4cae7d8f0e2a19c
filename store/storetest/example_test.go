package storetest_test

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/store/storetest"
)

// Every handle of one Opener sees the same data. A test hands Run a function
// that returns a fresh Opener.
func ExampleOpener() {
	memory := store.NewMemory()
	var open storetest.Opener = func() (store.Store, error) { return memory, nil }

	ctx := context.Background()
	writer, _ := open()
	reader, _ := open()
	if _, err := writer.Write(ctx, "notes", store.Write{ID: "a", Value: []byte(`"shared"`)}); err != nil {
		panic(err)
	}
	record, err := reader.Get(ctx, "notes", "a")
	fmt.Println(string(record.Value), err)
	// Output: "shared" <nil>
}
