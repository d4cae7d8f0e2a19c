package shellrisk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval/shellrisk"
)

func Example() {
	rater := shellrisk.New(shellrisk.Options{Allow: []string{"go test"}})
	for _, line := range []string{"ls && echo 'rm -rf x'", "go test ./...", "echo a > x", "ls | xargs rm"} {
		rating := rater.Command(line)
		fmt.Printf("%s: %s\n", rating.Risk, rating.Reason)
	}
	// Output:
	// low: it only reads
	// low: an allow rule matches
	// medium: it writes "x"
	// high: rm deletes
}

func newWorkspace(t testing.TB) string {
	top := t.TempDir()
	root := filepath.Join(top, "project")
	for _, name := range []string{"src/a.go", ".git/hooks/x", "plugin/.claude-plugin/plugin.json", "../elsewhere/secret"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), nil, 0o644))
	}
	for link, target := range map[string]string{
		"out": "../elsewhere", "repo": ".git", "dangling": ".mcp.json", ".claude": "config/agent", ".git/hooks/pre-push": "../../check.sh",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("the test needs links:", err)
		}
	}
	return root
}

// commands returns a model-labelled list. The commands are rated and never run.
func commands(t testing.TB, risk sessioncore.Risk) []string {
	text, err := os.ReadFile(filepath.Join("testdata", string(risk)+".txt"))
	require.NoError(t, err)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

var risks = []sessioncore.Risk{sessioncore.RiskLow, sessioncore.RiskMedium, sessioncore.RiskHigh}

func TestCommandsAreRatedByTheirWorstPart(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Root: newWorkspace(t)})
	for _, risk := range risks {
		for _, line := range commands(t, risk) {
			if got := rater.Command(line); got.Risk != risk || got.Reason == "" || got.Forbidden || got.WorkspaceEdit {
				t.Errorf("%s: want %s, got %+v", line, risk, got)
			}
		}
	}
	for line, risk := range map[string]sessioncore.Risk{
		"cat <<'E'\n$(rm x)\nE": sessioncore.RiskLow,
		"cat <<E\n$(rm x)\nE":   sessioncore.RiskHigh,
		"ls\nrm x":              sessioncore.RiskHigh,
		"r\\\nm x":              sessioncore.RiskHigh,
		"echo a\r# ; rm x":      sessioncore.RiskHigh,
	} {
		assert.Equal(t, risk, rater.Command(line).Risk, "%q", line)
	}
}

func TestAFileNamedLikeAnOptionIsNoticed(t *testing.T) {
	root := t.TempDir()
	rater := shellrisk.New(shellrisk.Options{Root: root})
	assert.Equal(t, sessioncore.RiskLow, rater.Command("find *").Risk)
	require.NoError(t, os.WriteFile(filepath.Join(root, "-delete"), nil, 0o644))
	assert.Equal(t, sessioncore.RiskHigh, rater.Command("find *").Risk)
}

func TestPublishingIsMarked(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Allow: []string{"git push"}})
	for line, want := range map[string]bool{
		"rm x; sudo npm publish": true, "git push": true, "sh -c 'git -C x push'": true, "git stash push": false, "echo git push": false,
	} {
		assert.Equal(t, want, rater.Command(line).Publishes, line)
	}
}

func TestAllowRulesCoverOnlyTheirOwnCommand(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Allow: []string{"go test", "npm run lint*"}})
	for line, low := range map[string]bool{
		"go test ./... | tail": true, "npm run lint:fix": true, "timeout 9 go test": true,
		"go test; touch x": false, "touch x; go test": false, "go test > x": false, "go test $(cat x)": false,
		"./go test": false, "GOFLAGS=-x go test": false, "sudo go test": false, "go testify": false,
	} {
		assert.Equal(t, low, rater.Command(line).Risk == sessioncore.RiskLow, line)
	}
}

func TestDenyRulesSeeThroughDisguises(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Allow: []string{"git"}, Deny: []string{"git push:*", "rm -rf", "cat *.env"}})
	for line, forbidden := range map[string]bool{
		"git push": true, "ls $(env /usr/bin/git -C x push)": true, "git $x": true, "$x": true, "cat x | sh": true,
		"rm x -f -r": true, "rm -vfr x": true, "cat a config/.env": true,
		"git log push": false, "echo git push": false, "rm -r x": false, "git commit -m \"$x\"": false, "cat a": false,
	} {
		assert.Equal(t, forbidden, rater.Command(line).Forbidden, line)
	}
}

func TestCommandsAreListedThroughWrappers(t *testing.T) {
	list, complete := shellrisk.Commands(`ls "a b" | sudo -u me sh -c 'rm $(pwd)'`)
	assert.True(t, complete)
	assert.Equal(t, [][]string{
		{"ls", "a b"}, {"sudo", "-u", "me", "sh", "-c", "rm $(pwd)"}, {"sh", "-c", "rm $(pwd)"}, {"rm", shellrisk.Computed}, {"pwd"},
	}, list)
}

func TestLimits(t *testing.T) {
	long, deep := "echo "+strings.Repeat("a", shellrisk.MaxCommandSize-5), strings.Repeat("env ", shellrisk.MaxNesting)+"ls"
	nested := "echo $" + strings.Repeat("(", shellrisk.MaxBrackets) + "1" + strings.Repeat(")", shellrisk.MaxBrackets)
	for _, c := range [][2]string{{long, long + "a"}, {deep, "env " + deep}, {nested, nested + " {"}} {
		_, under := shellrisk.Commands(c[0])
		_, over := shellrisk.Commands(c[1])
		assert.True(t, under)
		assert.False(t, over)
	}
	rater := shellrisk.New(shellrisk.Options{})
	assert.Equal(t, sessioncore.RiskMedium, rater.Command("cat {1..999999999}").Risk)
	assert.Equal(t, sessioncore.RiskHigh, rater.Command(strings.Repeat("(", shellrisk.MaxCommandSize)).Risk)
}

func TestWritingWhatRunsByItselfIsHigh(t *testing.T) {
	root := newWorkspace(t)
	rater := shellrisk.New(shellrisk.Options{Root: root})
	for _, path := range []string{
		".git/config", "sub/.git", ".GIT/hooks/x", ".git./config", ".g\u200cit/config", "src/../.mcp.json", filepath.Join(root, ".mcp.json"),
		"a/.claude/settings.local.json", "a/.claude/ſettings.json", "a/.claude/hooks/x.sh", "x/hooks/hooks.json", "plugin/run.sh",
		"repo/config", "dangling", "config/agent/settings.json", "check.sh",
	} {
		rating := rater.WritePath(path)
		assert.True(t, rating.Risk == sessioncore.RiskHigh && !rating.WorkspaceEdit, path)
	}
	for path, inside := range map[string]bool{
		"src/a.go": true, ".gitignore": true, "src/hooks/useThing.ts": true, "a/.claude/rules/go.md": true, filepath.Join(root, "new"): true,
		"../x": false, "out/x": false,
	} {
		rating := rater.WritePath(path)
		assert.Equal(t, []any{sessioncore.RiskMedium, inside}, []any{rating.Risk, rating.WorkspaceEdit}, path)
		assert.Equal(t, inside, rater.ReadPath(path).Risk == sessioncore.RiskLow, path)
	}
}

func FuzzCommand(f *testing.F) {
	for _, risk := range risks {
		for _, line := range commands(f, risk) {
			f.Add(line)
		}
	}
	rater := shellrisk.New(shellrisk.Options{Root: f.TempDir()})
	f.Fuzz(func(t *testing.T, line string) {
		assert.NotEmpty(t, rater.Command(line).Reason)
		assert.Equal(t, sessioncore.RiskHigh, rater.Command("rm x\n"+line).Risk)
	})
}

func TestAnAllowRuleCoversTheWrappedCommandThatItNames(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Root: t.TempDir(), Allow: []string{"npx eslint", "uv run pytest", "poetry run *"}})
	for line, want := range map[string]sessioncore.Risk{
		"npx eslint src":        sessioncore.RiskLow,
		"uv run pytest -q":      sessioncore.RiskLow,
		"uv run pytest; pytest": sessioncore.RiskMedium,
		"poetry run rm x":       sessioncore.RiskHigh,
	} {
		assert.Equal(t, want, rater.Command(line).Risk, line)
	}
}
