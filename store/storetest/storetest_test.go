package storetest_test

import (
	"testing"

	"github.com/sessioncore/sessioncore/adapters"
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

// hooked cannot be compared with ==.
type hooked struct {
	store.Store
	_ func()
}

func TestAWrapperMayBeAStructValue(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		home := t.TempDir()
		return func() (store.Store, error) {
			files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
			return hooked{Store: files}, err
		}
	})
}
