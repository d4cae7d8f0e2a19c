package shellrisk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/sessioncore/sessioncore/internal/realpath"
)

// selfRunning lists, at any depth, the files and folders from which git, an
// agent, an editor or a shell runs code without being asked.
const selfRunning = `.git git~1 .git/hooks .git/config .gitconfig .githooks .husky .pre-commit-config.yaml lefthook.yml
	.claude/settings.json .claude/settings.local.json .claude/settings*.json .claude/hooks .claude/plugins
	.claude-plugin .mcp.json hooks/hooks.json .chainlesschain/hooks* .chainlesschain/plugins .chainlesschain/*.json
	.vscode/tasks.json .vscode/settings.json .vscode/mcp.json .cursor/mcp.json .github/workflows .github/hooks
	.envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .ssh .config/git .config/autostart
	.bash_aliases .bash_login .zlogin .config/fish .config/systemd library/launchagents`

// runsByItself judges a path as it was written and by its target.
func (j *judge) runsByItself(path, target string) bool {
	if within(j.root, path) {
		path = strings.TrimPrefix(path, j.root)
	}
	name := target
	if within(j.root, target) {
		name = strings.TrimPrefix(target, j.root) // the workspace may itself lie in such a folder
	}
	return namesSelfRunning(path) || namesSelfRunning(name) || j.inPlugin(target) ||
		slices.ContainsFunc(j.linkedSelfRunning(), func(place string) bool { return within(fold(place), fold(target)) })
}

func namesSelfRunning(path string) bool {
	parts := strings.Split(filepath.ToSlash(fold(filepath.Clean(path))), "/")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":") // Windows ignores a stream's name, and closing dots and spaces
		parts[i] = strings.TrimRight(part, ". ")
	}
	for i, part := range parts {
		if listed(selfRunning, part) || (i > 0 && matchesAny(selfRunning, parts[i-1]+"/"+part)) {
			return true
		}
	}
	return parts[len(parts)-1] == ".claude" // replacing the folder replaces its settings
}

// fold removes the differences that some file system ignores.
func fold(path string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, path)
}

// linkedSelfRunning returns where the self-running names at the top of the
// workspace lead, if they are links.
func (j *judge) linkedSelfRunning() []string {
	if j.linked != nil {
		return j.linked
	}
	j.linked = []string{}
	names := strings.Fields(selfRunning)
	hooks, _ := os.ReadDir(filepath.Join(j.root, ".git", "hooks")) // there may be none
	for _, hook := range hooks {
		names = append(names, ".git/hooks/"+hook.Name())
	}
	for _, name := range names {
		if target := realpath.Resolve(j.root, name); target != filepath.Join(j.root, name) {
			j.linked = append(j.linked, target)
		}
	}
	return j.linked
}

// inPlugin reports whether target lies in a plugin folder below the workspace.
func (j *judge) inPlugin(target string) bool {
	if len(target) > realpath.MaxBytes {
		return false
	}
	for dir := filepath.Dir(target); dir != j.root && within(j.root, dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".claude-plugin")); err == nil {
			return true
		}
	}
	return false
}
