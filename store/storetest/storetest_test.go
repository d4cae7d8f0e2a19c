package storetest_test

import (
	"testing"

	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/store/storetest"
)

func TestMemoryKeepsTheContract(t *testing.T) {
	storetest.Run(t, newMemory)
}

func newMemory(*testing.T) storetest.Opener {
	memory := store.NewMemory()
	return func() (store.Store, error) { return memory, nil }
}
