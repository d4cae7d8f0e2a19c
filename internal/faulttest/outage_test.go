//go:build unix

package faulttest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/pgtest"
)

// An outage is a time in which a host's writes fail.
type outage struct {
	begin, end func()
	// cause is what the errors must name. Without one there need be no errors.
	cause error
	// also are the errors that may follow from it.
	also []error
}

// outages gives test several stores in turn.
func outages(t *testing.T, newWorld func(*testing.T) *world, test func(*world, *rand.Rand)) {
	t.Helper()
	r, sum := random(t), tally{}
	for n := range size(1, 10) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			w := newWorld(t)
			test(w, r)
			sum.add(&w.ledger)
		})
	}
	t.Log(sum)
}

// endure puts a host at work through an outage. The same process must then do
// every chore again.
func (w *world) endure(p *process, r *rand.Rand, o outage) {
	w.t.Helper()
	expected := o.also
	if o.cause != nil {
		expected = append(expected, o.cause)
	}
	awaitFacts := func(what string, done func() bool) {
		w.t.Helper()
		await(w.t, what, func() bool {
			w.requireFailuresOnly(0, expected...)
			return done()
		})
	}
	p.must(command{Op: opChurn, Seed: r.Uint64()})
	writes := 5 + r.IntN(40)
	awaitFacts("progress", func() bool { return len(w.since(0, writeKinds...)) >= writes })
	dawdle(r, 15*time.Millisecond)

	o.begin()
	if o.cause != nil {
		awaitFacts("failures that name the cause", func() bool {
			return len(slices.DeleteFunc(w.since(0, kindFailure), func(f fact) bool { return !mentions(errors.New(f.Value), o.cause) })) >= 15
		})
	}
	o.end()

	mark := w.mark()
	awaitFacts("every chore to work again", func() bool {
		for _, k := range []kind{kindPark, kindStep, kindMemory, kindTaskDone, kindPolicy} {
			if w.since(mark, k) == nil {
				return false
			}
		}
		turns := w.since(mark, kindTurn)
		return !slices.ContainsFunc(busySessions, func(id string) bool {
			return !slices.ContainsFunc(turns, func(f fact) bool { return f.Session == id })
		})
	})
	w.bury(p)
	w.requireFailuresOnly(0, expected...)
	w.audit()
}

// A limit on the size of files stops a write halfway, as a full disk does, and
// takes no privilege.
func TestAHostRecoversFromWritesThatStopHalfway(t *testing.T) {
	t.Parallel()
	outages(t, onFiles, func(w *world, r *rand.Rand) {
		p := w.start(endlessLease)
		w.endure(p, r, outage{
			begin: func() { p.must(command{Op: opLimitFiles}) },
			end:   func() { p.must(command{Op: opLiftLimit}) },
			cause: syscall.EFBIG,
		})
	})
}

func TestAHostRecoversFromAReadOnlyHome(t *testing.T) {
	t.Parallel()
	outages(t, onFiles, func(w *world, r *rand.Rand) {
		p := w.start(endlessLease)
		if os.Geteuid() == 0 { // no mode keeps root from writing
			require.NoError(w.t, errors.Join(os.Chmod(filepath.Dir(w.location), 0o711), os.Chown(w.location, nobody, nobody)))
			p.must(command{Op: opGiveUpRoot})
		}
		chmod := func(file, folder fs.FileMode) error {
			return filepath.WalkDir(w.location, func(path string, entry fs.DirEntry, err error) error {
				if err != nil {
					return err
				}
				if entry.IsDir() {
					return os.Chmod(path, folder)
				}
				return os.Chmod(path, file)
			})
		}
		atOnce := func(file, folder fs.FileMode) {
			p.stop()
			require.NoError(w.t, chmod(file, folder))
			p.resume()
		}
		w.t.Cleanup(func() { _ = chmod(0o600, 0o700) }) // so that a failed test's home can be removed
		w.endure(p, r, outage{
			begin: func() { atOnce(0o400, 0o500) },
			end:   func() { atOnce(0o600, 0o700) },
			cause: syscall.EACCES,
		})
	})
}

const ownServerVariable = "FAULTTEST_OWN_SERVER"

// Other tests share the server, so this one runs itself again with its own.
func TestAHostRecoversFromOutagesOfTheDatabase(t *testing.T) {
	t.Parallel()
	if os.Getenv(ownServerVariable) == "" {
		pgtest.URL(t) // skips where there is no PostgreSQL
		cmd := exec.Command("../../scripts/with-postgres", os.Args[0],
			"-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=30m", fmt.Sprint("-long=", *long), fmt.Sprint("-seed=", *seed))
		cmd.Env = append(os.Environ(), ownServerVariable+"=1")
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		require.NoError(t, err)
		return
	}
	// A lease may run out meanwhile, and one that could not be given back must.
	const leaseTTL = time.Second
	lapses := []error{sessioncore.ErrLeaseLost, sessioncore.ErrBusy}

	t.Run("crash", func(t *testing.T) {
		outages(t, onPostgres, func(w *world, r *rand.Rand) {
			w.endure(w.start(leaseTTL), r, outage{
				begin: func() { pgtest.Restart(w.t) },
				end:   func() { w.db = pgtest.Connect(w.t, w.location) },
				also:  lapses,
			})
		})
	})
	t.Run("read-only", func(t *testing.T) {
		outages(t, onPostgres, func(w *world, r *rand.Rand) {
			w.exec(`SET default_transaction_read_only = off`)
			readOnly := func(value string) {
				w.exec(`ALTER SYSTEM SET default_transaction_read_only = ` + value)
				w.exec(`SELECT pg_reload_conf()`)
			}
			w.t.Cleanup(func() { // the test's context has ended by now
				_, _ = w.db.Exec(context.Background(), `ALTER SYSTEM RESET ALL`)
				_, _ = w.db.Exec(context.Background(), `SELECT pg_reload_conf()`)
			})
			w.endure(w.start(leaseTTL), r, outage{
				begin: func() { readOnly("on") },
				end: func() {
					w.requireReadable()
					readOnly("off")
				},
				cause: errors.New("read-only transaction"), also: lapses,
			})
		})
	})
}

// requireReadable checks that a new host can read all of a store that takes no writes.
func (w *world) requireReadable() {
	w.t.Helper()
	a, st, leave := w.join()
	defer leave()
	stored, err := takeInventory(w.t.Context(), a, st)
	require.NoError(w.t, err)
	w.requireNothingLost(stored)
}
