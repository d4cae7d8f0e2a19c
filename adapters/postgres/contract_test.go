package postgres_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/adapters/postgres"
	"github.com/sessioncore/sessioncore/internal/pgtest"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/store/storetest"
)

func TestPostgresKeepsTheContract(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		url := pgtest.URL(t)
		return func() (store.Store, error) { return postgres.Open(t.Context(), url, postgres.Options{}) }
	})
}
