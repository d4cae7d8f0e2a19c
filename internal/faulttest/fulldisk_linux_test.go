package faulttest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const diskSize = 32 << 20

func onSmallDisk(t *testing.T) *world {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", diskSize)); err != nil {
		t.Skipf("needs the right to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return &world{t: t, location: filepath.Join(dir, "home")}
}

func TestAHostRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	outages(t, onSmallDisk, func(w *world, r *rand.Rand) {
		ballast := filepath.Join(filepath.Dir(w.location), "ballast")
		w.endure(w.start(endlessLease), r, outage{
			begin: func() { require.ErrorIs(w.t, os.WriteFile(ballast, make([]byte, diskSize), 0o600), syscall.ENOSPC) },
			end:   func() { require.NoError(w.t, os.Remove(ballast)) },
			cause: syscall.ENOSPC,
		})
	})
}
