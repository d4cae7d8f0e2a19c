package api_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/api"
	"github.com/sessioncore/sessioncore/store"
)

const s1 = `"sessionId":"s1"`

func TestASessionsLifeCycle(t *testing.T) {
	c := plain(t).connect()
	c.ok("sessions.list", "", "sessions.#", "0")
	c.ok("sessions.create", s1+`,"title":"第一","agentId":"coder","policy":"Trusted","metadata":{"k":"v"}`,
		"sessionId", "s1", "thread.title", "第一", "thread.policy", "trusted")
	c.fails("EXISTS", "sessions.create", s1)
	c.fails("INVALID_POLICY", "sessions.create", `"policy":"lax"`)
	c.ok("sessions.create", `"mode":"yolo","title":null`, "thread.mode", "agent", "thread.permission_posture", "full_access")
	c.ok("sessions.list", `"agentId":"coder"`, "sessions.#", "1", "sessions.0.sessionId", "s1")
	c.ok("sessions.show", s1, "source", "live", "session.status", "idle", "session.metadata.k", "v")

	c.ok("sessions.park", s1, "sessionId", "s1", "parked", "true")
	c.ok("sessions.show", s1, "source", "parked")
	c.ok("sessions.list", `"status":"parked"`, "sessions.#", "1")
	c.fails("BAD_REQUEST", "sessions.list", `"status":"asleep"`)
	c.ok("sessions.unpark", s1, "resumed", "true")
	c.ok("sessions.show", s1, "source", "live")

	c.fails("BAD_REQUEST", "sessions.end", s1+`,"consolidate":true,"scope":"galaxy"`)
	c.ok("sessions.end", s1, "closed", "true", "consolidated", "<nil>")
	c.fails("NOT_ACTIVE", "sessions.park", s1)
	c.fails("NOT_ACTIVE", "sessions.send", s1+`,"text":"hello"`)
}

func TestRoutesRefuseAMissingUnknownOrEscapingSession(t *testing.T) {
	c := plain(t).connect()
	for _, kind := range []string{
		"sessions.show", "sessions.park", "sessions.unpark", "sessions.end", "sessions.interrupt", "sessions.send",
		"memory.consolidate", "usage.session", "plan.get", "plan.enter", "plan.approve", "plan.execute",
	} {
		c.fails("BAD_REQUEST", kind, "")
		c.fails("BAD_REQUEST", kind, `"sessionId":"../x"`)
		require.Contains(t, c.fails("BAD_REQUEST", kind, `"sessionId":7`).at("error.message"), "sessionId cannot be a JSON number")
		c.fails("NOT_FOUND", kind, `"sessionId":"nobody"`)
	}
	for _, kind := range []string{"sessions.create", "sessions.policy.get", "sessions.policy.set", "stream.run"} {
		c.fails("BAD_REQUEST", kind, `"sessionId":"../x","policy":"strict","prompt":"hi"`)
	}
	c.ok("sessions.list", "", "sessions.#", "0")
}

func TestPolicies(t *testing.T) {
	r := plain(t)
	c := r.connect()
	c.ok("sessions.policy.get", s1, "policy", "strict")
	s := r.session(host.SessionOptions{ID: "s1"})
	c.ok("sessions.policy.set", s1+`,"policy":"autopilot"`, "sessionId", "s1", "policy", "autopilot")
	c.fails("INVALID_POLICY", "sessions.policy.set", s1+`,"policy":"lax"`)
	c.fails("BAD_REQUEST", "sessions.policy.set", s1)
	c.ok("sessions.policy.get", s1, "policy", "autopilot")
	info, err := s.Info(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, "autopilot", info.Policy)
}

func TestMemories(t *testing.T) {
	c := plain(t).connect()
	first := c.ok("memory.store", `"content":"我喜欢用Go写后端","tags":["lang"],"metadata":{"n":1}`, "entry.scope", "global", "entry.metadata.n", "1")
	second := c.ok("memory.store", `"content":"the backend deploys on Fridays","scope":"agent","scopeId":"coder","category":"ops"`, "entry.scopeId", "coder")
	c.fails("BAD_REQUEST", "memory.store", "")
	c.fails("BAD_REQUEST", "memory.store", `"content":"x","scope":"agent"`)
	c.ok("memory.recall", `"query":"后端"`, "results.#", "1", "results.0.id", first.at("entry.id"))
	c.ok("memory.recall", `"scope":"agent","scopeId":"coder","category":"ops"`, "results.#", "1", "results.0.id", second.at("entry.id"))
	c.ok("memory.recall", `"tags":["lang"]`, "results.#", "1")
	c.ok("memory.recall", `"limit":1`, "results.#", "1")

	c.ok("memory.delete", `"memoryId":"`+first.at("entry.id")+`"`, "deleted", "true")
	c.fails("NOT_FOUND", "memory.delete", `"memoryId":"`+first.at("entry.id")+`"`)
	c.write(`{"type":"memory.delete","id":"` + second.at("entry.id") + `"}`)
	has(t, c.read(), "id", second.at("entry.id"), "deleted", "true")
	c.ok("memory.recall", "", "results.#", "0")
}

func TestConsolidating(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1", AgentID: "coder"}, "I prefer tabs over spaces")
	c := r.connect()
	c.ok("memory.consolidate", s1+`,"dryRun":true`, "result.scope", "agent", "result.scopeId", "coder")
	c.ok("memory.recall", "", "results.#", "0")
	c.ok("memory.consolidate", s1)
	c.ok("memory.recall", `"query":"tabs"`, "results.0.scopeId", "coder")
	c.ok("sessions.end", s1+`,"consolidate":true`, "closed", "true", "consolidated.scope", "session")
	c.ok("memory.recall", `"query":"tabs","scope":"session"`, "results.0.scopeId", "s1")
}

// A fullDisk fails to write records once it is full.
type fullDisk struct {
	store.Store
	full atomic.Bool
}

func (d *fullDisk) Write(ctx context.Context, collection string, writes ...store.Write) ([]store.Version, error) {
	if d.full.Load() {
		return nil, errors.New("no space left")
	}
	return d.Store.Write(ctx, collection, writes...)
}

func TestAFailingStoreGivesTheRoutesOwnCode(t *testing.T) {
	disk := &fullDisk{Store: store.NewMemory()}
	r := start(t, host.Config{Store: disk}, api.Options{})
	r.session(host.SessionOptions{ID: "s1"}, "I prefer tabs over spaces")
	c := r.connect()
	disk.full.Store(true)
	defer disk.full.Store(false)
	require.Contains(t, c.fails("PARK_FAILED", "sessions.park", s1).at("error.message"), "no space left")
	c.fails("CONSOLIDATE_FAILED", "memory.consolidate", s1)
}

func TestBetaFlags(t *testing.T) {
	const flag = `"flag":"idle-park-2026-05-01"`
	c := plain(t).connect()
	c.ok("beta.enable", flag, "flag", "idle-park-2026-05-01", "enabled", "true")
	c.ok("beta.list", "", "flags.enabled.0", "idle-park-2026-05-01", "flags.known.#", "1")
	c.ok("beta.disable", flag, "enabled", "false")
	c.ok("beta.list", "", "flags.enabled.#", "0")
	c.fails("INVALID_FLAG", "beta.enable", `"flag":"undated"`)
	c.fails("BAD_REQUEST", "beta.disable", "")
}

func TestUsage(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"}, "one")
	r.session(host.SessionOptions{ID: "s2"}, "two")
	c := r.connect()
	c.ok("usage.session", s1, "usage.total.totalTokens", "5")
	c.ok("usage.global", "", "usage.total.totalTokens", "10")
	c.ok("usage.global", `"limit":1`, "usage.total.totalTokens", "5")
}

func TestASubscriptionSeesWhatTheNextMessageCauses(t *testing.T) {
	c := plain(t).connect()
	all, some := c.post("sessions.subscribe", ""), c.post("sessions.subscribe", `"events":["parked","session.closed"]`)
	c.ok("sessions.create", s1)
	c.ok("sessions.park", s1)
	c.ok("sessions.end", s1)
	has(t, c.next(all), "event.type", "session.created", "event.session.sessionId", "s1")
	has(t, c.next(some), "event.type", "session.parked")
	has(t, c.next(some), "event.type", "session.closed")
	c.cancel(some)
	has(t, c.next(some), "type", "sessions.subscribe.end", "ok", "true")
}
