package customize_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sessioncore/sessioncore/customize"
)

func everyFile() files {
	return files{
		".claude/skills/a/SKILL.md":         "---\ndescription: 审阅\n---\nOne\ntwo\n",
		".agents/skills/b/SKILL.md":         "B",
		".github/skills/c/SKILL.md":         "---\nname:\n---\n",
		".chainlesschain/skills/d/SKILL.md": "D",
		".claude/commands/ship.md":          "---\nargument-hint: [a] [b]\n---\nShip $ARGUMENTS\n",
		".claude/agents/tester.md":          "---\ntools: grep, read_file\nmodel: inherit\n---\nTest.\n",
		"CLAUDE.md":                         "---\nBe\nbrief.\n",
		"AGENTS.md":                         "Be kind.",
		".claude/rules/go/style.md":         "---\npaths:\n  - **/*.go\nglobs: *.{a,b}, *.c\napplyTo: docs/**\n---\nUse tabs.\n",
		".mcp.json":                         "{\n\"bare\":{\"command\":\"x\",\"args\":[\"-p\",80],\"env\":{\"N\":1,\"E\":null},\"url\":null},\"off\":null}\n",
		".claude/settings.json":             `{"mcpServers":{"web":{"url":"u","headers":{"K":"v"}}},"hooks":{"Stop":null,"PreToolUse":[null,{"matcher":null,"hooks":[{"command":"a","timeout":1.5}]}]}}`,
		".claude/settings.local.json":       `{"mcpServers":null,"hooks":{"SessionEnd":[{"hooks":[{"type":"command","command":"b","timeout":null}]}]}}`,
		"p/.claude-plugin/plugin.json":      `{"name":"kit","version":2,"description":null}`,
		"p/skills/e/SKILL.md":               "E",
		"p/commands/f.md":                   "F",
		"p/agents/g.md":                     "G",
		"p/hooks/hooks.json":                hookFile("SessionStart", "", "c"),
		"p/.mcp.json":                       `{"mcpServers":{"h":{"command":"${CLAUDE_PLUGIN_ROOT}/bin/../h"}}}`,
	}
}

func TestEveryFileIsFoundHoweverItWasSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean": func(s string) string { return s },
		"BOM":   func(s string) string { return "\ufeff" + s },
		"CRLF":  func(s string) string { return "\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			saved := everyFile()
			for name, content := range saved {
				saved[name] = save(content)
			}
			root := saved.dir(t)
			v := discover(t, customize.Options{Roots: []string{root}, PluginDirs: []string{filepath.Join(root, "p")}})
			require.Empty(t, v.Problems)

			var names []string
			found := map[string]customize.Item{}
			for _, it := range append(v.Items, v.Items[0].Children...) {
				names, found[it.Name] = append(names, string(it.Kind)+" "+it.Name), it
			}
			require.Equal(t, []string{
				"plugin kit", "skill a", "skill b", "skill c", "skill d", "command ship", "agent tester",
				"rule CLAUDE.md", "rule AGENTS.md", "rule .claude/rules/go/style.md", "mcp bare", "mcp web", "hook PreToolUse", "hook SessionEnd",
				"skill e", "command f", "agent g", "mcp h", "hook SessionStart",
			}, names)
			assert.Equal(t, "2", found["kit"].Version)
			assert.Equal(t, "plugin:kit/skill:e", found["e"].ID)
			assert.Equal(t, []string{"审阅", "One\ntwo", "---\nBe\nbrief."}, []string{found["a"].Description, found["a"].Text, found["CLAUDE.md"].Text})
			assert.Equal(t, []string{"**/*.go", "*.{a,b}", "*.c", "docs/**"}, found[".claude/rules/go/style.md"].Globs)
			assert.Len(t, found["tester"].Agent.Tools(), 2)
			assert.Empty(t, found["tester"].Agent.Model())
			assert.Equal(t, []string{"-p", "80"}, found["bare"].Server.Args)
			assert.Equal(t, map[string]string{"N": "1", "E": ""}, found["bare"].Server.Env)
			assert.Equal(t, map[string]string{"K": "v"}, found["web"].Server.Headers)
			assert.Equal(t, 1500*time.Millisecond, found["PreToolUse"].Hook.Timeout)
			assert.Equal(t, customize.DefaultHookTimeout, found["SessionEnd"].Hook.Timeout)
		})
	}
}

func TestEmptyConfigurationIsNoProblem(t *testing.T) {
	for _, content := range []string{"", " \n", "null", "{}", `{"mcpServers":null}`, `{"mcpServers":{}}`} {
		dir := files{".mcp.json": content, ".claude/settings.json": content, ".claude-plugin/plugin.json": content, "hooks/hooks.json": content}.dir(t)
		v := discover(t, customize.Options{Roots: []string{dir}, PluginDirs: []string{dir}})
		assert.Empty(t, v.Problems, content)
		assert.Equal(t, []string{"plugin:" + filepath.Base(dir)}, ids(v.Items), content)
	}
}

func TestBadFilesAreReportedAndHideNothing(t *testing.T) {
	root := files{
		".claude/skills/bad/SKILL.md":  "\n---\nname: never closed",
		".claude/skills/good/SKILL.md": "Fine",
		".mcp.json":                    "{\n\"a\":{},\n\"b\":{\"command\":\"x\"},\n\"c\":{},\n\"d\":{\"args\":3},\n\"e\":{\"command\":\"${CLAUDE_PLUGIN_ROOT}/../x\"}}",
		".claude/settings.json":        "\n{\n\"hooks\": {,}\n}",
		".claude/settings.local.json":  "{\"hooks\":{\"PreToolUse\":[\n{\"matcher\":\"(\",\"hooks\":[]},\n{\"hooks\":[\n{\"type\":\"prompt\"}]},\n{\"command\":\"x\"}]}}",
	}.dir(t)
	v := discover(t, customize.Options{Roots: []string{root}})
	assert.Equal(t, []string{"skill:good", "mcp:b@" + root}, ids(v.Items))
	want := []string{
		"SKILL.md:2: the front matter is never closed", `.mcp.json:2: server "a": it needs either`, `.mcp.json:4: server "c"`,
		`.mcp.json:5: server "d": Args cannot be a JSON number`, `.mcp.json:6: server "e": the path`, "settings.json:3: invalid character",
		"local.json:2: a hook of PreToolUse: error parsing regexp", "local.json:4: a hook of PreToolUse: it needs the type", `local.json:5: a hook of PreToolUse: it has no "hooks"`,
	}
	require.Len(t, v.Problems, len(want))
	for i, problem := range v.Problems {
		assert.Contains(t, problem.String(), want[i])
	}
}

func TestAFileInALegacyEncodingIsReported(t *testing.T) {
	root := files{"CLAUDE.md": "Caf\xe9", ".mcp.json": "{\"a\":{\"command\":\"/opt/caf\xe9/server\"}}"}.dir(t)
	v := discover(t, customize.Options{Roots: []string{root}})
	assert.Empty(t, v.Items)
	require.Len(t, v.Problems, 2)
	for _, problem := range v.Problems {
		assert.Contains(t, problem.Message, "save it as UTF-8")
	}
}

func TestFirstNameWinsAndSkillsListHasItsShape(t *testing.T) {
	first := files{".claude/skills/a/SKILL.md": "---\ndescription: first\n---", ".agents/skills/a/SKILL.md": ""}.dir(t)
	second := files{".claude/skills/a/SKILL.md": ""}.dir(t)
	home := files{".claude/skills/a/SKILL.md": "", ".claude/skills/b/SKILL.md": ""}.dir(t)
	m := open(t, record, customize.Options{Roots: []string{first, second}, Home: home})
	require.NoError(t, m.Switch(t.Context(), "skill:b", false))

	data, err := json.Marshal(view(t, m.Session("s")).Skills())
	require.NoError(t, err)
	assert.JSONEq(t, fmt.Sprintf(`{"problems":[],"skills":[
		{"name":"a","description":"first","path":%q,"scope":"project","enabled":true},
		{"name":"b","description":"","path":%q,"scope":"global","enabled":false}]}`,
		filepath.Join(first, ".claude/skills/a/SKILL.md"), filepath.Join(home, ".claude/skills/b/SKILL.md")), string(data))
}

func TestScopeComparesPathParts(t *testing.T) {
	roots := []string{"/other", "/src/app"}
	assert.Equal(t, customize.ScopeBuiltin, customize.ScopeOf(true, "/src/app/x", roots))
	assert.Equal(t, customize.ScopeProject, customize.ScopeOf(false, "/src/app/..x", roots))
	for _, path := range []string{"/src/application/x", "/src/app/../x", ""} {
		assert.Equal(t, customize.ScopeGlobal, customize.ScopeOf(false, path, roots), path)
	}
	assert.Equal(t, customize.ScopeGlobal, customize.ScopeOf(false, "x", []string{""}))
}

func TestOnlyTheHomeMayLinkOutOfItsFolder(t *testing.T) {
	outside := files{"notes.md": "outside"}.dir(t)
	dir := files{"AGENTS.md": "inside", ".claude/rules/r.md": "r"}.dir(t)
	for link, target := range map[string]string{
		"CLAUDE.md": filepath.Join(outside, "notes.md"), "commands": outside,
		".claude/CLAUDE.md": filepath.Join(dir, "AGENTS.md"), ".claude/rules/loop": ".",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	v := discover(t, customize.Options{Roots: []string{dir}, PluginDirs: []string{dir}})
	assert.Len(t, v.Items, 4)
	assert.Empty(t, v.Items[0].Children)
	require.Len(t, v.Problems, 2)
	assert.Contains(t, v.Problems[1].String(), "CLAUDE.md: a link leads out")

	assert.Equal(t, "outside", discover(t, customize.Options{Home: dir}).Items[0].Text)
}

func TestFilesAndFoldersHaveLimits(t *testing.T) {
	for over := range 2 {
		root := files{
			"CLAUDE.md": strings.Repeat("a", customize.MaxFileSize+over),
			".mcp.json": "{}" + strings.Repeat(" ", customize.MaxConfigSize-2+over),
		}.dir(t)
		assert.Len(t, discover(t, customize.Options{Roots: []string{root}}).Problems, 2*over)
	}
	root := files{".claude/commands/0": ""}.dir(t)
	for i := range customize.MaxEntries {
		if i == customize.MaxEntries-1 {
			require.Empty(t, discover(t, customize.Options{Roots: []string{root}}).Problems)
		}
		require.NoError(t, os.WriteFile(filepath.Join(root, ".claude/commands", fmt.Sprint(i+1)), nil, 0o600))
	}
	assert.Contains(t, discover(t, customize.Options{Roots: []string{root}}).Problems[0].Message, "over the limit")
}

func age(t testing.TB, dir string, when time.Time) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, when, when) }))
}

func TestUnchangedFoldersAreNotReadAgain(t *testing.T) {
	now := time.Now()
	old := now.Add(-time.Hour)
	root := files{"CLAUDE.md": "one"}.dir(t)
	age(t, root, old)
	m := open(t, record, customize.Options{Roots: []string{root}, Now: func() time.Time { return now }})
	text := func(session string) string { return turn(t, m, session).set.Of(customize.KindRule)[0].Text }
	require.Equal(t, "one", text("a"))

	age(t, files{"CLAUDE.md": "two"}.write(t, root), old)
	assert.Equal(t, "one", text("a"), "the size and time are the same, so it is not read")
	assert.Equal(t, "one", text("b"), "sessions share the scan")
	now = now.Add(2 * time.Minute)
	assert.Equal(t, "two", text("a"))

	age(t, files{"CLAUDE.md": "six"}.write(t, root), now)
	assert.Equal(t, "six", text("a"))
	age(t, files{"CLAUDE.md": "ten"}.write(t, root), now)
	assert.Equal(t, "ten", text("a"), "a fresh file can change within one step of the clock")
}

func FuzzConfiguration(f *testing.F) {
	for _, content := range everyFile() {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		dir := files{".mcp.json": content, ".claude/settings.json": content, ".claude/rules/r.md": content, ".claude-plugin/plugin.json": content}.dir(t)
		v := discover(t, customize.Options{Roots: []string{dir}, PluginDirs: []string{dir}})
		for _, problem := range v.Problems {
			assert.FileExists(t, problem.Path)
			assert.NotEmpty(t, problem.Message)
		}
	})
}

func BenchmarkBeginUnchanged(b *testing.B) {
	for _, skills := range []int{0, 100} {
		b.Run(fmt.Sprint(skills, "skills"), func(b *testing.B) {
			root := b.TempDir()
			for i := range skills {
				files{fmt.Sprintf(".claude/skills/s%d/SKILL.md", i): "Do it."}.write(b, root)
			}
			age(b, root, time.Now().Add(-time.Hour))
			m := open(b, record, customize.Options{Roots: []string{root}})
			for b.Loop() {
				turn(b, m, "s")
			}
		})
	}
}
