package host_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/planreview"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func TestPlanModeEnteredDuringAReviewStopsTheCall(t *testing.T) {
	var box toolbox
	var s *host.Session
	slow := approval.ReviewerFunc(func(ctx context.Context, _ approval.Prompt) (approval.Verdict, error) {
		return approval.Verdict{Allow: true}, s.SetMode(ctx, approval.ModePlan)
	})
	s = start(t, host.Config{Model: streamtest.New(call("write", "{}"), say("ok")), Tools: box.tools(), Reviewer: slow},
		host.SessionOptions{Posture: approval.PostureAutoReview})
	assert.Contains(t, send(t, s, "go").Results[0].Content, "[Plan Mode]")
	assert.Empty(t, box.runs())
}

func TestAnEmptyModeDoesNotLeavePlanMode(t *testing.T) {
	s := start(t, host.Config{}, host.SessionOptions{Mode: approval.ModePlan})
	require.ErrorIs(t, s.SetMode(t.Context(), ""), sessioncore.ErrInvalid)
	assert.Equal(t, approval.ModePlan, info(t, s).Mode)
}

func TestARemovedSessionLeavesNoSettingToTheNextOfItsName(t *testing.T) {
	old := start(t, host.Config{}, host.SessionOptions{ID: "name"})
	require.NoError(t, old.Host().RemoveSession(t.Context(), "name"))
	require.ErrorIs(t, old.SetPolicy(t.Context(), approval.PolicyAutopilot), sessioncore.ErrNotFound)
	require.ErrorIs(t, old.SetMode(t.Context(), approval.ModePlan), sessioncore.ErrNotFound)

	s, err := old.Host().NewSession(t.Context(), host.SessionOptions{ID: "name"})
	require.NoError(t, err)
	assert.Equal(t, approval.PolicyStrict, info(t, s).Policy)
}

func TestABranchDoesNotEscapeAnApprovedPlan(t *testing.T) {
	var box toolbox
	a, b := call("write", `{"n":"a"}`), call("write", `{"n":"b"}`)
	s := start(t, host.Config{Model: streamtest.New(calls(a, b), say("planned"), b, say("ok")), Tools: box.tools()},
		host.SessionOptions{Mode: approval.ModeOperate, Policy: approval.PolicyAutopilot})
	require.NoError(t, s.SetMode(t.Context(), approval.ModePlan))
	send(t, s, "go")
	approve(t, s, host.PlanApproval{StepIDs: []string{plan(t, s).Steps[0].ID}})

	branch, err := s.Fork(t.Context(), "")
	require.NoError(t, err)
	send(t, branch.Session, "go on")
	assert.Empty(t, box.runs(), "the rejected step")

	_, err = s.Host().Plans().Exit(t.Context(), branch.Session.ID())
	require.NoError(t, err)
	assert.Equal(t, approval.ModeOperate, info(t, branch.Session).Mode, "the mode beneath the plan")
}

func TestARetryDoesNotRunARejectedStep(t *testing.T) {
	var box toolbox
	write := call("write", "{}")
	s := start(t, host.Config{Model: streamtest.New(write, say("planned"), write, say("ok"), write, say("ok")), Tools: box.tools()},
		host.SessionOptions{Mode: approval.ModePlan, Policy: approval.PolicyAutopilot})
	send(t, s, "go")
	_, err := s.RejectPlan(t.Context(), host.PlanRejection{})
	require.NoError(t, err)

	_, turn, err := s.Retry(t.Context(), host.RetryOptions{})
	require.NoError(t, err)
	assert.Contains(t, finish(t, turn).Results[0].Content, "rejected this call")
	assert.Empty(t, box.runs())

	require.NoError(t, s.SetMode(t.Context(), approval.ModeAgent))
	_, turn, err = s.Retry(t.Context(), host.RetryOptions{})
	require.NoError(t, err)
	finish(t, turn)
	assert.Len(t, box.runs(), 1, "the ban was lifted")
}

func TestARequestForChangesIsNotRememberedAsAPreference(t *testing.T) {
	s := start(t, host.Config{Model: streamtest.New(say("ok"))}, host.SessionOptions{Mode: approval.ModePlan})
	finish(t, s.RevisePlan(t.Context(), planreview.ActionRevise, "Shorter."))
	result, err := s.Consolidate(t.Context(), host.ConsolidateOptions{})
	require.NoError(t, err)
	assert.Empty(t, result.Facts)
}

func TestAPathRuleIsRelativeToTheWorkspaceWhereverSkillsAreFound(t *testing.T) {
	p := newProject(t)
	args, err := json.Marshal(map[string]string{"path": filepath.Join(p.cfg.Workspace.Root(), "core", "x"), "content": ""})
	require.NoError(t, err)
	p.cfg.Model = streamtest.New(call("write_file", string(args)), say("ok"))
	p.cfg.Customize.Roots = []string{t.TempDir()}
	p.cfg.Plans.RequirePlanFor = []planmode.Rule{{PathPattern: "core/**"}}
	assert.Contains(t, send(t, start(t, p.cfg, host.SessionOptions{}), "go").Results[0].Content, "/plan")
}

func TestATurnsOwnModelAlsoReviewsAndPlans(t *testing.T) {
	var box toolbox
	hosts := streamtest.New()
	own := streamtest.New(call("write", "{}"), say("no verdict"), say("ok"), say(`{"steps":[{"tool":"write","params":{}}]}`))
	s := start(t, host.Config{Model: hosts, Tools: box.tools()}, host.SessionOptions{Posture: approval.PostureAutoReview}).
		With(host.TurnOptions{Model: own})
	send(t, s, "go")
	_, err := s.GeneratePlan(t.Context(), "a private matter")
	require.NoError(t, err)
	assert.Empty(t, hosts.Requests())
}

func TestTheIndexShowsThatASubagentWaitsForApproval(t *testing.T) {
	var s *host.Session
	var seen ideindex.Status
	s = start(t, host.Config{
		Index: adapters.NewIDEIndex(t.TempDir(), adapters.IDEIndexOptions{}), Tools: new(toolbox).tools(), Delegation: host.DelegationConfig{Tool: true},
		Model: streamtest.New(call("delegate", `{"task":"x"}`), call("write", "{}"), say("child"), say("ok")),
		Confirmer: approval.ConfirmerFunc(func(ctx context.Context, _ approval.Prompt) (bool, error) {
			rows, err := s.Host().ListSessions(ctx, host.Filter{AllSources: true, Search: "Refactor"})
			if len(rows) > 0 {
				seen = rows[0].Status
			}
			return true, err
		}),
	}, host.SessionOptions{Title: "Refactor"})
	send(t, s, "go")
	assert.Equal(t, ideindex.StatusWaitingApproval, seen)
}
