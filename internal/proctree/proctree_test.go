//go:build unix

package proctree_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/proctree"
)

// The pipe reaches its end only when every process that inherited it is gone.
func TestTheWholeTreeEnds(t *testing.T) {
	for name, interrupt := range map[string]bool{"with the context": true, "with the command": false} {
		t.Run(name, func(t *testing.T) {
			r, w, err := os.Pipe()
			require.NoError(t, err)
			defer func() { assert.NoError(t, r.Close()) }()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			line := "(sleep 60; echo survived) & echo started"
			if interrupt {
				line += "; wait"
			}
			cmd := proctree.Shell(ctx, line)
			cmd.Stdout = w
			done := make(chan error)
			go func() { done <- proctree.Run(cmd) }()

			out := bufio.NewReader(r)
			_, err = out.ReadString('\n')
			require.NoError(t, err)
			if interrupt {
				cancel()
			}
			assert.Equal(t, interrupt, <-done != nil)
			require.NoError(t, w.Close())
			rest, err := io.ReadAll(out)
			require.NoError(t, err)
			assert.Empty(t, string(rest))
		})
	}
}
