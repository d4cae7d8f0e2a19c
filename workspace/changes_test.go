package workspace_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/workspace"
)

func TestChangesOfACallOnTheWire(t *testing.T) {
	p := newProject(t, workspace.Options{}, "printf 'a\nb\n' >edited; printf bye >gone; touch same")
	p.call("t", "c", `printf 'a\nc\nd\n' >edited; rm gone; mkdir d; printf '\0' >d/binary`)
	assert.JSONEq(t, fmt.Sprintf(`{"turn_id":"t","tool_call_id":"c","tool_name":"run_shell","state":"captured","reason":null,"truncated":false,"files":[
{"path":"d/binary","change":"created","added":null,"removed":null,"size":1,"revision":"%x","diff":"","diff_truncated":false},
{"path":"edited","change":"updated","added":2,"removed":1,"size":6,"revision":"%x","diff":"--- a/edited\n+++ b/edited\n@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n","diff_truncated":false},
{"path":"gone","change":"deleted","added":0,"removed":1,"size":0,"revision":"","diff":"--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-bye\n\\ No newline at end of file\n","diff_truncated":false}]}`,
		sha256.Sum256([]byte{0}), sha256.Sum256([]byte("a\nc\nd\n"))), string(must(json.Marshal(p.changes("t", "c")))))
}

func TestUnknownChangesAreNeverNoChanges(t *testing.T) {
	p := newProject(t, workspace.Options{}, "")
	is := func(call string, state workspace.State, reason workspace.Reason) {
		t.Helper()
		c := p.changes("t", call)
		assert.Equal(t, []any{state, reason, []workspace.FileChange{}}, []any{c.State, c.Reason, c.Files})
	}
	is("never", workspace.StateUnavailable, workspace.ReasonCallNotBounded)
	p.call("t", "idle", "true")
	is("idle", workspace.StateCaptured, "")
	p.snap(workspace.LabelPostTool, "t", "late")
	is("late", workspace.StateUnavailable, workspace.ReasonPreSnapshotMissing)

	end := must(p.BeginTurn(t.Context()))
	p.snap(workspace.LabelTool, "t", "open")
	is("open", workspace.StatePending, "")
	assert.Equal(t, workspace.StatePending, must(p.TurnChanges(t.Context(), "t")).State)
	end()
	is("open", workspace.StateUnavailable, workspace.ReasonPostSnapshotMissing)
	defer must(p.BeginTurn(t.Context()))()
	p.snap(workspace.LabelPreTurn, "next", "")
	is("open", workspace.StateUnavailable, workspace.ReasonPostSnapshotMissing)
}

func TestChangesOfATurnAreTheSumOfItsCalls(t *testing.T) {
	p := newProject(t, workspace.Options{}, "")
	p.call("t", "1", "echo 1 >a; touch scratch")
	p.sh("touch users")
	p.call("t", "2", "echo 2 >>a; rm scratch")
	c := must(p.TurnChanges(t.Context(), "t"))
	require.Equal(t, []string{"a"}, pathsOf(c))
	assert.Equal(t, []any{workspace.ChangeCreated, 2}, []any{c.Files[0].Change, *c.Files[0].Added})
}

func TestLongChangesAreCut(t *testing.T) {
	p := newProject(t, workspace.Options{}, "")
	p.call("t", "fits", fmt.Sprintf("touch $(seq %d)", workspace.MaxChangedFiles))
	p.call("t", "over", "rm *; yes 猫猫猫猫 | head -n 9000 >0")
	assert.False(t, p.changes("t", "fits").Truncated)

	c := p.changes("t", "over")
	assert.True(t, c.Truncated)
	require.Len(t, c.Files, workspace.MaxChangedFiles)
	long := c.Files[0]
	assert.True(t, long.DiffTruncated && utf8.ValidString(long.Diff))
	assert.InDelta(t, workspace.MaxDiffSize-2, len(long.Diff), 2)
	assert.Equal(t, 9000, *long.Added)
}

func TestManyScatteredEditsAreCountedExactly(t *testing.T) {
	p := newProject(t, workspace.Options{}, "seq 5000 >a")
	p.call("t", "c", "seq 5000 | sed 's/0$/x/' >a")
	f := p.changes("t", "c").Files[0]
	assert.Equal(t, []int{500, 500}, []int{*f.Added, *f.Removed})
	assert.Equal(t, 500, strings.Count(f.Diff, "x\n"))
}

func TestGitCanApplyTheDiffs(t *testing.T) {
	p := newProject(t, workspace.Options{}, "seq 300 >moved; seq 300 >sparse; seq 99 >sorted")
	p.needGit()
	want := p.content()
	p.call("t", "c", "{ seq 200 300; seq 150; printf end; } >moved; seq 300 | sed '/7$/d; s/^1.0$/x/' >sparse; seq 99 | sort >sorted")
	var patch strings.Builder
	for _, f := range p.changes("t", "c").Files {
		patch.WriteString(f.Diff)
	}
	p.sh("git apply -R <<'END'\n" + patch.String() + "END")
	assert.Equal(t, want, p.content())
}
