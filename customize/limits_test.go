package customize_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/customize"
)

func TestAHooksTimeoutIsCapped(t *testing.T) {
	const most = customize.MaxHookTimeout
	for asked, want := range map[time.Duration]time.Duration{most - time.Second: most - time.Second, most + time.Second: most} {
		config := fmt.Sprintf(`{"hooks":{"SessionEnd":[{"hooks":[{"command":"a","timeout":%v}]}]}}`, asked.Seconds())
		items := discover(t, customize.Options{Home: files{".claude/settings.json": config}.dir(t)}).Items
		require.Len(t, items, 1)
		assert.Equal(t, want, items[0].Hook.Timeout)
	}
}
