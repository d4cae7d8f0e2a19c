package approval_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
)

func TestEverySpellingOfAMode(t *testing.T) {
	for _, c := range []struct {
		spellings string
		mode      approval.Mode
		label     string
		implied   approval.Posture
	}{
		{"agent act work auto normal 1", approval.ModeAgent, "Act", ""},
		{"plan 2", approval.ModePlan, "Plan", ""},
		{"operate operation ops 3", approval.ModeOperate, "Operate", ""},
		{"yolo 4 bypass bypass-permissions bypassPermissions", approval.ModeAgent, "Act", approval.PostureFullAccess},
	} {
		for s := range strings.FieldsSeq(c.spellings) {
			s = " " + strings.ToUpper(s) + "\r\n"
			mode, err := approval.ParseMode(s)
			require.NoError(t, err)
			assert.Equal(t, c.mode, mode, s)
			assert.Equal(t, c.label, mode.Label())
			assert.Equal(t, c.implied, approval.ImpliedPosture(s), s)
		}
	}
}

func TestEverySpellingOfAPosture(t *testing.T) {
	for want, names := range map[approval.Posture][3]string{
		approval.PostureAsk:        {"ask", "ask", "Ask"},
		approval.PostureAutoReview: {"auto_review", "auto-review", "Auto-Review"},
		approval.PostureFullAccess: {"full_access", "full-access", "Full Access"},
	} {
		assert.Equal(t, names, [3]string{string(want), want.ConfigName(), want.Label()})
		for _, name := range names {
			got, err := approval.ParsePosture(" " + name)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestUnknownNamesAreRefused(t *testing.T) {
	for _, s := range []string{"", "5", "full", "auto pilot"} {
		_, policyErr := approval.ParsePolicy(s)
		_, modeErr := approval.ParseMode(s)
		_, postureErr := approval.ParsePosture(s)
		for _, err := range []error{policyErr, modeErr, postureErr} {
			assert.ErrorIs(t, err, sessioncore.ErrInvalid, s)
		}
	}
}

func TestChangingThePostureCarriesThePolicyAlong(t *testing.T) {
	assert.Equal(t, trusted, trusted.WithPosture(approval.PostureAsk))
	assert.Equal(t, strict, autopilot.WithPosture(approval.PostureAsk))
	assert.Equal(t, autoReview, trusted.WithPosture(approval.PostureAutoReview))
	assert.Equal(t, autopilot, autoReview.WithPosture(approval.PostureFullAccess))
}

func TestOldRecordsImport(t *testing.T) {
	for record, want := range map[string]approval.Setting{
		`{}`:                              strict,
		`{"trust_mode":true}`:             strict,
		`{"mode":"YOLO"}`:                 autopilot,
		`{"auto_approve":true}`:           autopilot,
		`{"mode":"yolo","posture":"ask"}`: strict,
		`{"mode":"yolo","posture":"auto-review"}`:          autoReview,
		`{"mode":"yolo","posture":"unheard of"}`:           strict,
		`{"mode":"yolo","policy":"trusted"}`:               trusted,
		`{"policy":"strict","posture":"full_access"}`:      strict,
		`{"policy":"autopilot","posture":"ask"}`:           autopilot,
		`{"auto_approve":true,"permission_posture":"ask"}`: strict,
	} {
		var r approval.LegacyRecord
		require.NoError(t, json.Unmarshal([]byte(record), &r))
		mode, got := r.Import()
		assert.Equal(t, want, got, record)
		assert.Equal(t, approval.ModeAgent, mode, record)
	}
	mode, got := approval.LegacyRecord{Mode: "2", AutoApprove: true}.Import()
	assert.Equal(t, approval.ModePlan, mode)
	assert.Equal(t, autopilot, got)
}

func FuzzImportGivesKnownValues(f *testing.F) {
	f.Add("yolo", "", "")
	f.Add(" Ops", "TRUSTED", "Full Access")
	f.Fuzz(func(t *testing.T, mode, policy, posture string) {
		m, s := approval.LegacyRecord{Mode: mode, Policy: policy, Posture: posture}.Import()
		assert.Contains(t, []approval.Mode{approval.ModeAgent, approval.ModePlan, approval.ModeOperate}, m)
		assert.Contains(t, []approval.Setting{strict, trusted, autoReview, autopilot}, s)
	})
}
