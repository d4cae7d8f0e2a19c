package workspace_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/workspace"
)

func TestDangerousPlacesAreRefused(t *testing.T) {
	above, project := t.TempDir(), t.TempDir()
	home := filepath.Join(above, "home")
	require.NoError(t, os.Mkdir(home, 0o700))
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, c := range [][3]string{
		{string(filepath.Separator), t.TempDir(), "root of the file system"},
		{home, t.TempDir(), "home folder"},
		{above, t.TempDir(), "home folder"},
		{project, filepath.Join(project, "a", "b"), "its own snapshots"},
		{project, "", "Dir"},
	} {
		_, err := workspace.Open(t.Context(), c[0], workspace.Options{Dir: c[1]})
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		assert.ErrorContains(t, err, c[2])
	}
	_, err := workspace.Open(t.Context(), filepath.Join(project, "gone"), workspace.Options{Dir: home})
	requireRefused(t, err, workspace.RefusalWorkspaceUnavailable)
}

func TestLimitsRefuseBeforeAnythingIsCopied(t *testing.T) {
	for oneMore, opts := range map[string]workspace.Options{"touch c": {MaxEntries: 2}, "printf x >>a": {MaxTreeSize: 6}} {
		p := newProject(t, opts, "printf 123 >a; printf 456 >b")
		p.snap("at the limit", "", "")
		objects := p.stored("objects/*")
		p.sh("printf 789 >b; " + oneMore)
		_, err := p.Snapshot(t.Context(), workspace.Point{})
		require.ErrorIs(t, err, sessioncore.ErrLimit)
		assert.Equal(t, objects, p.stored("objects/*"))
	}
}

func TestLargeFilesAreReportedAndLeftAlone(t *testing.T) {
	p := newProject(t, workspace.Options{MaxFileSize: 4}, "printf 1234 >fits; printf 12345 >large; mkfifo pipe")
	before := p.call("t", "c", "printf 6 >>large; rm fits")
	assert.Equal(t, []string{"large"}, before.Skipped)
	assert.Equal(t, []string{"fits", "large"}, pathsOf(p.changes("t", "c")))

	_, err := p.undo("t")
	requireRefused(t, err, workspace.RefusalPathNotSnapshotted, "large")
	result, err := p.Restore(t.Context(), before.ID)
	require.NoError(t, err)
	assert.Equal(t, []string{"large"}, result.Skipped)
	assert.Equal(t, "1234123456", p.sh("test -p pipe; cat fits large"))
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	p := newProject(t, workspace.Options{}, "")
	p.needGit()
	p.call("t", "c", `git init -q .
printf '\357\273\277*.log\r\n!keep.log\n/top\ncache/\ndocs/**\n!docs/index.md\n**/a/b\n[!x]y\n\\#hash\n# note\nspace\\ \ntrail  \nshut\n!shut/open\n[[:digit:]]n\n' >.gitignore
mkdir -p sub/cache docs a/a only/deep shut 'we[i]rd'
printf '!again.log\n/local\n' >sub/.gitignore
printf '*\n!*/\n!*.go\n' >only/.gitignore
printf 'x\n' >'we[i]rd/.gitignore'
touch x.log keep.log top sub/top cache sub/cache/f docs/index.md docs/other.md a/a/b a/a/c xy zy '#hash' '# note' 'space ' trail shut/open 1n \
	sub/again.log sub/x.log sub/local local only/deep/f.go only/deep/f.txt 'we[i]rd/x' 'we[i]rd/y' 猫.log 猫.txt`)
	want := strings.Split(strings.TrimSuffix(p.sh("git ls-files -z --others --exclude-standard"), "\x00"), "\x00")
	require.Contains(t, want, "only/deep/f.go")
	assert.ElementsMatch(t, want, pathsOf(p.changes("t", "c")))
}

func TestGeneratedFoldersAreSkippedUnlessAskedFor(t *testing.T) {
	p := newProject(t, workspace.Options{Ignore: []string{"*.tmp"}}, "echo '!build/' >.gitignore")
	p.call("t", "c", "mkdir -p web/node_modules build; touch web/node_modules/x build/x dist a.tmp")
	assert.Equal(t, []string{"build/x", "dist"}, pathsOf(p.changes("t", "c")))
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	p := newProject(t, workspace.Options{}, "echo 0 >a; touch -t 202001010000 a")
	for i := 1; i < 8; i++ {
		time.Sleep(time.Duration(i%2) * 40 * time.Millisecond) // with and without the file in the index
		p.call("t", fmt.Sprint(i), fmt.Sprintf("echo %d >a; touch -t 202001010000 a", i))
		assert.Equal(t, []string{"a"}, pathsOf(p.changes("t", fmt.Sprint(i))))
	}
}

func TestAnUnchangedFileIsNotReadAgain(t *testing.T) {
	p := newProject(t, workspace.Options{}, "mkdir d; echo text >d/a")
	// Reading the file would store its object again. A new file is read until its time has settled.
	require.Eventually(t, func() bool {
		p.snap("", "", "")
		for _, object := range p.stored("objects/*") {
			check(os.Remove(object))
		}
		p.reopen().snap("", "", "")
		return len(p.stored("objects/*")) == 0
	}, time.Minute, 30*time.Millisecond)
}

func TestSnapshotsAreListedNewestFirstPastDamage(t *testing.T) {
	p := newProject(t, workspace.Options{Now: func() time.Time { return time.UnixMilli(1234) }}, "touch a")
	first := p.snap(workspace.LabelPreTurn, "t1", "")
	p.sh(fmt.Sprintf(`printf 'garbage\n{"id":"cut' >>'%s'; echo junk >'%s'`, p.stored("snapshots.jsonl")[0], p.stored("index")[0]))
	second := p.reopen().snap(workspace.LabelTool, "t2", "c")

	for filter, want := range map[workspace.Filter][]workspace.Snapshot{
		{}: {second, first}, {Limit: 1}: {second}, {TurnID: "t1"}: {first}, {SessionID: "other"}: {},
	} {
		assert.Equal(t, want, must(p.List(t.Context(), filter)))
	}
	assert.JSONEq(t, `{"id":"`+second.ID+`","label":"tool","timestamp":1234,"session_id":"s","turn_id":"t2","tool_call_id":"c","tool_name":"run_shell"}`,
		string(must(json.Marshal(second))))
	other := must(workspace.Open(t.Context(), t.TempDir(), p.opts))
	assert.Empty(t, must(other.List(t.Context(), workspace.Filter{})))
}

func TestOldSnapshotsArePruned(t *testing.T) {
	for name, opts := range map[string]workspace.Options{
		"count": {KeepCount: 3}, "age": {KeepAge: 150 * time.Second}, "size": {KeepSize: 2500},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now()
			opts.Now = func() time.Time { return now }
			p := newProject(t, opts, "echo stays >b; printf %01000d 9 >a")
			var last workspace.Snapshot
			for i := range 5 {
				now = now.Add(100 * time.Second)
				last = p.call(fmt.Sprint("t", i), "c", fmt.Sprintf("printf %%01000d %d >a", i))
			}
			assert.LessOrEqual(t, len(must(p.List(t.Context(), workspace.Filter{}))), 4)
			assert.LessOrEqual(t, len(p.stored("objects/*")), 7)
			assert.Equal(t, workspace.ReasonSnapshotsPruned, p.changes("t0", "c").Reason)
			_, err := p.undo("t0", "t4")
			requireRefused(t, err, workspace.RefusalRestorePointPruned)

			p.sh("rm a b")
			must(p.Restore(t.Context(), last.ID))
			assert.Equal(t, fmt.Sprintf("%01000dstays\n", 3), p.sh("cat a b"))

			now = now.Add(2 * workspace.DefaultKeepAge)
			require.NoError(t, p.Prune(t.Context()))
			assert.Len(t, must(p.List(t.Context(), workspace.Filter{})), 1)
		})
	}
}

func BenchmarkUnchanged10k(b *testing.B) {
	p := newProject(b, workspace.Options{}, "printf '*.log\n/out/\n*.tmp\n' >.gitignore")
	p.needGit()
	for i := range 10_000 {
		dir := filepath.Join(p.Root(), fmt.Sprint(i/1000), fmt.Sprint(i/20))
		check(os.MkdirAll(dir, 0o755))
		check(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".go")), fmt.Appendf(nil, "%0500d", i), 0o644))
	}
	time.Sleep(time.Second) // git rereads files as new as its index
	p.sh("git init -q .; git add -A")
	p.snap("", "", "")
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"ours", func() { p.snap("", "", "") }},
		{"ours-reopened", func() { p.reopen().snap("", "", "") }},
		{"git", func() { p.sh("git add -A; git write-tree") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
