package api_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/api"
	"github.com/sessioncore/sessioncore/workspace"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

const (
	thread    = "/v1/threads/s1"
	writeOne  = `call write_file {"path":"a.txt","content":"one\n"}`
	writeTwo  = `call write_file {"path":"a.txt","content":"two\n"}`
	changeErr = "workspace_changed_since_turn"
)

// edited returns a server whose session s1 has written a file in two turns.
func edited(t *testing.T) (r *rig, file string) {
	ws, err := workspace.Open(t.Context(), t.TempDir(), workspace.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	fileTools, err := tools.New(ws.Root(), tools.Options{})
	require.NoError(t, err)
	r = start(t, host.Config{Workspace: ws, Tools: fileTools, Policy: approval.PolicyAutopilot}, api.Options{})
	r.session(host.SessionOptions{ID: "s1"}, writeOne, writeTwo)
	return r, filepath.Join(ws.Root(), "a.txt")
}

func holds(t *testing.T, file, want string) {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, want, string(data))
}

func (r *rig) thread(reply doc) doc {
	return r.http(200, "GET", "/v1/threads/"+reply.at("thread.id"), "")
}

func TestModeAndPostureChangeApart(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"})
	has(t, r.http(200, "GET", thread, ""), "thread.mode", "agent", "turns.#", "0")
	has(t, r.http(200, "PATCH", thread, `{"mode":" Plan "}`), "mode", "plan", "permission_posture", "ask")
	has(t, r.http(200, "PATCH", thread, `{"permission_posture":"auto-review"}`), "mode", "plan", "permission_posture", "auto_review")
	for _, bad := range []string{``, `{`, `{"mode":"operate","permission_posture":"lax"}`, `{"mode":"fast","permission_posture":"ask"}`} {
		has(t, r.http(400, "PATCH", thread, bad), "error.code", "BAD_REQUEST")
	}
	has(t, r.http(200, "GET", thread, ""), "thread.mode", "plan", "thread.permission_posture", "auto_review")
	has(t, r.http(200, "PATCH", thread, `{"mode":"yolo"}`), "mode", "agent", "permission_posture", "full_access")
}

func TestUndoAndForkLeaveFilesAndTheSource(t *testing.T) {
	t.Parallel()
	r, file := edited(t)
	undone := has(t, r.http(201, "POST", thread+"/undo", ""), "original_user_text", writeTwo, "thread.forked_from", "s1")
	has(t, r.thread(undone), "turns.#", "1")
	has(t, r.thread(r.http(201, "POST", thread+"/undo", `{"depth":1}`)), "turns.#", "0")
	r.http(400, "POST", thread+"/undo", `{"depth":2}`)

	source := has(t, r.http(200, "GET", thread, ""), "turns.#", "2")
	c := r.connect()
	c.await(c.post("sessions.send", s1+`,"text":"hang"`), "token")
	has(t, r.http(409, "POST", thread+"/undo", ""), "error.code", "BUSY")
	fork := has(t, r.http(201, "POST", thread+"/fork-at-turn", `{"turn_id":"`+source.at("turns.0.id")+`"}`), "original_user_text", writeTwo)
	has(t, r.thread(fork), "turns.#", "1", "turns.0.user_text", writeOne)
	r.http(409, "POST", thread+"/fork-at-turn", `{"turn_id":"`+r.http(200, "GET", thread, "").at("turns.2.id")+`"}`)
	r.http(404, "POST", thread+"/fork-at-turn", `{"turn_id":"none"}`)
	r.http(400, "POST", thread+"/fork-at-turn", "")
	has(t, r.http(409, "POST", "/v1/threads/"+fork.at("thread.id")+"/patch-undo", ""), "error.code", "turn_running")
	holds(t, file, "two\n")
}

func TestPatchUndo(t *testing.T) {
	t.Parallel()
	r, file := edited(t)
	has(t, r.http(200, "POST", thread+"/patch-undo", `{"dry_run":true}`), "thread", "<nil>", "patch_result.paths.0", "a.txt")
	r.http(400, "POST", thread+"/patch-undo", `{"dryRun":true}`)
	holds(t, file, "two\n")

	require.NoError(t, os.WriteFile(file, []byte("mine\n"), 0o600))
	has(t, r.http(409, "POST", thread+"/patch-undo", ""), "error.code", changeErr, "error.paths.0", "a.txt")
	holds(t, file, "mine\n")
	require.NoError(t, os.WriteFile(file, []byte("two\n"), 0o600))

	reply := has(t, r.http(201, "POST", thread+"/patch-undo", ""), "patch_result.files_restored", "true", "patch_result.snapshot_label", "pre_restore")
	holds(t, file, "one\n")
	has(t, r.thread(reply), "turns.#", "1")
	r.http(200, "POST", "/v1/snapshots/"+reply.at("patch_result.snapshot_id")+"/restore", "")
	holds(t, file, "two\n")
}

func TestADryRunIsNeverCarriedOut(t *testing.T) {
	t.Parallel()
	r, file := edited(t)
	first := r.http(200, "GET", "/v1/snapshots", "").at("7.id")
	turn := r.http(200, "GET", thread, "").at("turns.0.id")
	for path, members := range map[string]string{
		thread + "/retry":                     ``,
		thread + "/fork-at-turn":              `,"turn_id":"` + turn + `"`,
		thread + "/file-revert":               `,"path":"a.txt","snapshot_id":"` + first + `","expected_hash":"absent"`,
		"/v1/snapshots/" + first + "/restore": ``,
	} {
		require.Contains(t, r.http(400, "POST", path, `{"dry_run":true`+members+`}`).at("error.message"), "no dry run")
	}
	r.http(400, "PATCH", thread, `{"dry_run":true,"mode":"plan"}`)
	r.http(400, "POST", thread+"/patch-undo?dry_run=true", "")
	r.connect().fails("BAD_REQUEST", "sessions.end", s1+`,"consolidate":true,"dryRun":true`)
	holds(t, file, "two\n")
	has(t, r.http(200, "GET", thread, ""), "thread.mode", "agent", "thread.status", "idle")
}

func TestRetryRunsInANewThread(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"}, "first", "second")
	for body, text := range map[string]string{"": "second", `{"prompt":"better"}`: "better"} {
		reply := has(t, r.http(201, "POST", thread+"/retry", body), "turn.user_text", text, "thread.forked_from", "s1")
		eventually(t, func() bool { return r.thread(reply).at("turns.1.status") == "completed" })
		has(t, r.thread(reply), "turns.#", "2", "turns.1.id", reply.at("turn.id"))
	}
	r.http(400, "POST", thread+"/retry", `{"depth":5}`)
	has(t, r.http(200, "GET", thread, ""), "turns.#", "2", "turns.1.user_text", "second")
}

func TestChangesSnapshotsAndFileRevert(t *testing.T) {
	t.Parallel()
	r, file := edited(t)
	turns := r.http(200, "GET", thread, "")
	calls := thread + "/turns/" + turns.at("turns.1.id") + "/calls/"
	changes := has(t, r.http(200, "GET", calls+turns.at("turns.1.call_ids.0")+"/changes", ""),
		"state", "captured", "tool_name", "write_file", "files.0.path", "a.txt", "files.0.change", "updated")
	require.Contains(t, changes.at("files.0.diff"), "-one\n+two\n")
	r.http(404, "GET", calls+"none/changes", "")

	has(t, r.http(200, "GET", "/v1/snapshots", ""), "#", "8", "0.label", "post_turn", "7.label", "pre_turn")
	has(t, r.http(200, "GET", "/v1/snapshots?thread_id=s2", ""), "#", "0")
	r.http(400, "GET", "/v1/snapshots?limit=many", "")
	before := has(t, r.http(200, "GET", "/v1/snapshots?limit=4", ""), "#", "4", "3.label", "pre_turn").at("3.id")
	revert := func(path, hash string) string {
		return `{"path":"` + path + `","snapshot_id":"` + before + `","expected_hash":"` + hash + `"}`
	}
	has(t, r.http(409, "POST", thread+"/file-revert", revert("a.txt", "absent")), "error.code", changeErr)
	r.http(400, "POST", thread+"/file-revert", revert("../a.txt", "absent"))
	r.http(400, "POST", thread+"/file-revert", revert("a.txt", ""))
	holds(t, file, "two\n")
	has(t, r.http(200, "POST", thread+"/file-revert", revert("a.txt", "sha256:"+changes.at("files.0.revision"))), "files_restored", "true")
	holds(t, file, "one\n")
	r.http(404, "POST", "/v1/snapshots/none/restore", "")
}

func TestFileRoutesWithoutAWorkspace(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"}, "hello")
	has(t, r.http(409, "GET", "/v1/snapshots", ""), "error.code", "workspace_unavailable")
	for _, path := range []string{thread + "/patch-undo", thread + "/file-revert", "/v1/snapshots/any/restore"} {
		has(t, r.http(409, "POST", path, ""), "error.code", "workspace_unavailable")
	}
}
