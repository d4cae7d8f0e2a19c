package session_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/session"
)

func TestMoves(t *testing.T) {
	legal := []string{"running idle", "running closed", "idle running", "idle parked", "idle closed", "parked running", "parked closed"}
	all := []session.Status{"running", "idle", "parked", "closed"}
	for _, from := range all {
		parsed, err := session.ParseStatus(" " + strings.ToUpper(string(from)))
		require.NoError(t, err)
		assert.Equal(t, from, parsed)
		for _, to := range all {
			before := session.Handle{Status: from, StatusEnteredAt: epoch}
			h := before
			err := h.Move(to, epoch.Add(time.Second))
			if slices.Contains(legal, string(from+" "+to)) {
				require.NoError(t, err)
				assert.Equal(t, to, h.Status)
				continue
			}
			assert.Equal(t, from != to, errors.Is(err, sessioncore.ErrState), "%s to %s", from, to)
			assert.Equal(t, before, h)
		}
	}
	assert.ErrorIs(t, errOf(session.ParseStatus("asleep")), sessioncore.ErrInvalid)
}

func TestTheMeterSkipsParkedTimeAndClockSteps(t *testing.T) {
	at := func(minutes int) time.Time { return epoch.Add(time.Duration(minutes) * time.Minute) }
	h, err := session.NewHandle("coder", at(0))
	require.NoError(t, err)
	assert.Regexp(t, `^sess_[0-9a-f]{16}$`, h.ID)
	require.NoError(t, errors.Join(
		h.Move(session.StatusIdle, at(20)), h.Move(session.StatusParked, at(25)), h.Touch(at(100)),
		h.Move(session.StatusIdle, at(50)), h.Touch(at(60)),
	))
	data, err := json.Marshal(h.Usage(at(110)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"sessionCount":1,"activeCount":1,"runtimeMs":1800000,"idleMs":300000,"sessionHours":0.5}`, string(data))
}

const sharedEntry = `{"sessionId":"js","agentId":"coder","status":"parked","createdAt":1783650000000,"lastActiveAt":1783650099000,` +
	`"runtimeMs":90000,"idleMs":9000,"approvalPolicy":"trusted","metadata":{"n":9007199254740993,"title":"你好"},` +
	`"_statusEnteredAt":1783650099000,"future":[9007199254740993]}`

func TestAHandleKeepsItsJSON(t *testing.T) {
	var h session.Handle
	require.NoError(t, json.Unmarshal([]byte(sharedEntry), &h))
	assert.Equal(t, 90*time.Second, h.Runtime)
	data, err := json.Marshal(h)
	require.NoError(t, err)
	assert.Equal(t, sharedEntry, string(data))

	require.NoError(t, json.Unmarshal([]byte(`{"createdAt":5,"runtimeMs":1.5,"idleMs":null,"metadata":null}`), &h))
	created := time.UnixMilli(5)
	assert.Equal(t, session.Handle{
		Policy: approval.PolicyStrict, Runtime: time.Millisecond, CreatedAt: created, LastActiveAt: created, StatusEnteredAt: created,
	}, h)
}

func FuzzHandleJSON(f *testing.F) {
	f.Add(sharedEntry)
	f.Add(`{"createdAt":1e300,"runtimeMs":-1,"idleMs":1e30}`)
	f.Fuzz(func(t *testing.T, text string) {
		var h, again session.Handle
		if json.Unmarshal([]byte(text), &h) != nil {
			return
		}
		assert.GreaterOrEqual(t, min(h.Runtime, h.Idle), time.Duration(0))
		data, err := json.Marshal(h)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &again))
		assert.Equal(t, []any{h.ID, h.Runtime, h.CreatedAt}, []any{again.ID, again.Runtime, again.CreatedAt})
	})
}
