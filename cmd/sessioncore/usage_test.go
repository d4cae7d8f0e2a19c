package main_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrongUsageExitsWithTwo(t *testing.T) {
	u := newUser(t)
	for line, cause := range map[string]string{
		"sesion":                                  "did you mean session",
		"session nope":                            "unknown command",
		"help sesion":                             "did you mean session",
		"help session nope":                       "unknown command",
		"completion zhs":                          "did you mean zsh",
		"stream hi --text --json":                 "--text",
		"session show":                            "1 arg",
		"session list --nope":                     "unknown flag",
		"session list -n -1":                      "0 or more",
		"session policy a --set reckless":         "reckless",
		"session undo a --turn t --depth 1":       "depth",
		"memory consolidate":                      "session",
		"memory store a --scope team":             "team",
		"agent --provider nobody":                 "ollama, openai, anthropic",
		"agent --print=":                          "empty",
		"agent --output-format stream-json":       "needs --print",
		"agent -p hi --input-format stream-json":  "neither",
		"serve -H 0.0.0.0 --workspace missing":    "--allow-remote",
		"serve --port 70000":                      "70000",
		"migrate":                                 "--to",
		"migrate --to mysql://app:secret@/orders": "--to",
	} {
		args := strings.Fields(line)
		if args[0] == "agent" || args[0] == "stream" {
			args = u.provider().with(args...)
		}
		out := u.fails(2, cause, args...)
		assert.Empty(t, out.stdout, line)
		assert.NotContains(t, out.stderr, "secret")
	}
	u.fails(2, "empty", u.provider().with("stream", " ")...)
	assert.NoDirExists(t, u.home)
}

func TestAFailureIsOneLineAndExitsWithOne(t *testing.T) {
	u := newUser(t)
	for line, cause := range map[string]string{
		"session show nope":                        "nope.*not found",
		"session show ../x":                        "invalid",
		"session park nope":                        "not found",
		"session tail nope --once":                 "not found",
		"memory delete nope":                       "not found",
		"memory store a --scope agent":             "invalid",
		"config beta enable undated":               "undated",
		"approvals approve nope":                   "not found",
		"skills list --workspace missing":          "workspace missing",
		"skills list --plugin-dir missing":         "plugin missing",
		"session list --store mysql://a:secret@/b": "postgres://",
		"migrate --to copy":                        "home",
	} {
		out := u.fails(1, cause, strings.Fields(line)...)
		assert.Equal(t, 1, strings.Count(out.stderr, "\n"), out.stderr)
		assert.Empty(t, out.stdout, line)
		assert.NotContains(t, out.stderr, "secret")
	}
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	u := newUser(t)
	manual := u.tree(filepath.Join("..", "..", "docs"))["cli.md"]
	var visit func(path ...string)
	visit = func(path ...string) {
		help := u.ok(append(path, "--help")...).stdout
		if _, children, isGroup := strings.Cut(help, "Available Commands:\n"); isGroup {
			children, _, _ = strings.Cut(children, "\n\n")
			for line := range strings.Lines(children) {
				if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
					visit(append(path[:len(path):len(path)], name)...)
				}
			}
			return
		}
		name := strings.Join(path, " ")
		assert.Regexp(t, "Examples:\n.*sessioncore "+name, help)
		assert.True(t, strings.Contains(manual, "`"+name), "the manual lacks %s", name)
		for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(help, -1) {
			assert.True(t, strings.Contains(manual, flag[1]), "the manual lacks %s of %s", flag[1], name)
		}
	}
	visit()
}

func TestVersionAndCompletions(t *testing.T) {
	u := newUser(t)
	assert.Regexp(t, `^sessioncore version (v\d|\(devel\))`, u.line("--version"))
	assert.Contains(t, u.line("completion", "bash"), "__start_sessioncore")
	assert.Contains(t, u.line("help", "session", "show"), "sessioncore session show auth")
	u.transcript("auth", "Move auth")
	assert.Contains(t, u.line("__complete", "session", "show", ""), "auth\tMove auth\n")
	assert.Contains(t, u.line("__complete", "agent", "--policy", ""), "trusted\n")
}

func TestTheHomeIsTheFlagThenTheVariableThenTheDefault(t *testing.T) {
	u := newUser(t)
	u.ok("memory", "store", "flag", "--home", "here")
	u.ok("memory", "store", "variable")
	u.env = []string{"CHAINLESSCHAIN_HOME="}
	u.ok("memory", "store", "default")
	for content, home := range map[string]string{"flag": "here", "variable": u.home, "default": filepath.Join(u.userHome, ".chainlesschain")} {
		assert.Equal(t, []any{content}, at(t, u.json("memory", "recall", "--home", home), "*.content"))
	}
}
