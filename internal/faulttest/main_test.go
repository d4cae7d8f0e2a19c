//go:build unix

package faulttest_test

import (
	"cmp"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	long = flag.Bool("long", false, "run the long form, which takes minutes")
	seed = flag.Uint64("seed", 0, "the seed of all random choices; 0 draws one")
)

// patience bounds every wait. Only a test that fails waits that long.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if location := os.Getenv(storeVariable); location != "" {
		if err := serve(location); err != nil {
			log.Fatal(err)
		}
		return
	}
	flag.Parse()
	*seed = cmp.Or(*seed, rand.Uint64())
	m.Run()
}

// size picks a number for the short or the long form.
func size(inShort, inLong int) int {
	if *long {
		return inLong
	}
	return inShort
}

func random(t *testing.T) *rand.Rand {
	t.Helper()
	t.Logf("-seed %d", *seed)
	return rand.New(rand.NewPCG(*seed, 0))
}

// dawdle sleeps for a random time below limit.
func dawdle(r *rand.Rand, limit time.Duration) {
	time.Sleep(time.Duration(r.Int64N(int64(limit))))
}

// await polls on the test's goroutine, so that done may fail the test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	giveUp := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		require.True(t, time.Now().Before(giveUp), "waited in vain for %s", what)
		time.Sleep(pause)
	}
}

// mentions is errors.Is for an error that came from another process as text.
func mentions(err error, causes ...error) bool {
	for _, cause := range causes {
		if err != nil && strings.Contains(err.Error(), cause.Error()) {
			return true
		}
	}
	return false
}
