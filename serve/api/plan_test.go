package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/host"
)

func TestAPlanIsWrittenChangedAndExecuted(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"})
	c := r.connect()
	c.ok("plan.isActive", s1, "active", "false")
	c.ok("plan.enter", s1+`,"task":"ship","reason":"risky"`, "plan.state", "analyzing", "plan.reason", "risky")
	c.ok("plan.isActive", s1, "active", "true")
	c.ok("plan.generate", s1, "plan.state", "plan_ready", "plan.steps.#", "2")
	c.ok("plan.modify", s1+`,"action":"add","afterStepId":"a","step":{"id":"c","tool":"deploy","params":{"to":"c"}}`, "plan.steps.1.id", "c")
	c.ok("plan.modify", s1+`,"action":"add","step":{"id":"d","tool":"deploy"}`, "plan.steps.#", "4")
	c.ok("plan.modify", s1+`,"action":"change","stepId":"b","step":{"params":{"to":"B"}}`, "plan.steps.2.params.to", "B")
	c.ok("plan.modify", s1+`,"action":"remove","stepId":"d"`, "plan.steps.#", "3")
	c.fails("BAD_REQUEST", "plan.modify", s1+`,"action":"swap"`)
	c.fails("NOT_ACTIVE", "plan.execute", s1)

	c.fails("BAD_REQUEST", "plan.approvePartial", s1)
	c.ok("plan.approvePartial", s1+`,"stepIds":["a","b"]`, "plan.status", "partial", "plan.steps.1.status", "rejected")
	c.streams("plan.executeStep", s1+`,"stepId":"b"`, "plan.steps.2.result", "deployed to B", "plan.steps.0.status", "approved")
	c.ok("plan.pause", s1, "plan.paused", "true")
	c.ok("plan.resume", s1, "plan.paused", "")
	require.Contains(t, c.streams("plan.execute", s1, "plan.state", "completed", "plan.steps.0.result", "deployed to a"), "tool_result")

	c.ok("plan.generate", s1+`,"task":"again"`)
	c.ok("plan.reject", s1+`,"reason":"no","feedback":"smaller"`, "plan.state", "rejected", "plan.feedback", "smaller")
	c.ok("plan.history", s1, "plans.#", "2")
	c.ok("plan.history", s1+`,"limit":1`, "plans.#", "1", "plans.0.task", "again")
	c.ok("plan.history", s1+`,"status":"partial"`, "plans.#", "1", "plans.0.task", "ship")
	c.ok("plan.enter", s1)
	c.ok("plan.exit", s1)
	c.ok("plan.get", s1, "plan.state", "inactive")
}

func TestAnApprovalWithoutARevisionMeansWhatThisSocketWasShown(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"})
	reviewer, editor, stranger := r.connect(), r.connect(), r.connect()
	old := reviewer.ok("plan.generate", s1+`,"task":"ship"`).at("plan.revision")
	current := editor.ok("plan.modify", s1+`,"action":"remove","stepId":"b"`).at("plan.revision")
	reviewer.fails("CONFLICT", "plan.approve", s1)
	stranger.fails("CONFLICT", "plan.approve", s1)
	editor.fails("CONFLICT", "plan.approve", s1+`,"revision":`+old)
	editor.fails("CONFLICT", "plan.approve", s1+`,"review":{"revision":`+old+`}`)
	reviewer.ok("plan.get", s1, "plan.revision", current)
	reviewer.ok("plan.approve", s1+`,"comment":"fine"`, "plan.state", "approved", "plan.comment", "fine")
}

func TestAPlanFromARefusedCallIsRevisedApprovedAndRun(t *testing.T) {
	r := plain(t)
	c := r.connect()
	c.ok("sessions.create", s1+`,"mode":"plan"`, "thread.mode", "plan")
	c.streams("sessions.send", s1+`,"text":"call deploy {\"to\":\"moon\"}"`)
	c.streams("plan.revise", s1+`,"feedback":"not the moon"`, "plan.version", "2", "plan.steps.#", "0")
	require.Contains(t, c.streams("sessions.send", deployProd), "plan.updated")
	c.ok("plan.approve", s1, "plan.steps.0.params.to", "prod")
	require.NotContains(t, c.streams("plan.run", s1, "plan.state", "completed"), "approval.requested")
}
