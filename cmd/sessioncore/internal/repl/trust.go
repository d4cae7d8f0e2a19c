package repl

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
	"github.com/sessioncore/sessioncore/customize"
)

// ReviewTrust shows the person what each folder would run, and trusts those that
// get a yes. The first no ends it with ErrDenied.
func ReviewTrust(ctx context.Context, c *console.Console, m *customize.Manager[*customize.StandardRuntime], requests []customize.TrustRequest) error {
	if len(requests) == 0 {
		c.Notef("Nothing waits for trust.")
	}
	for _, req := range requests {
		c.Review(console.Trust(req))
		if yes, err := c.Ask(ctx, "Let these run, as you, until their configuration changes?"); err != nil {
			return err
		} else if !yes {
			return fmt.Errorf("%s: %w: it stays untrusted", req.Dir, sessioncore.ErrDenied)
		}
		if err := m.Trust(ctx, req.Dir, req.Hash); err != nil {
			return err
		}
		c.Notef("Trusted %s.", req.Dir)
	}
	return nil
}
