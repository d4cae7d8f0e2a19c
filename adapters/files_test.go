package adapters_test

import (
	"testing"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/store/storetest"
)

func TestFilesKeepTheContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		home := t.TempDir() + "/home"
		return func() (store.Store, error) { return adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{}) }
	})
}
