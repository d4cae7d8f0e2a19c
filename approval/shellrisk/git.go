package shellrisk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	gitReads = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file " +
		"merge-base show-ref for-each-ref name-rev diff-tree check-ignore count-objects version " +
		"cherry range-diff diff-index diff-files show-branch whatchanged"
	// gitDisplayConfig are the settings that cannot name a program.
	gitDisplayConfig = "color.* user.name=* user.email=* core.quotepath=* core.pager=cat advice.* commit.gpgsign=false init.defaultbranch=*"
	gitListOptions   = "-a -r -v -l -n -i --all --remotes --verbose --list --show-current --contains --no-contains " +
		"--merged --no-merged --points-at --sort --format --color --no-color"
)

// gitDiscards are the commands that lose work or history, as patterns for Match.
var gitDiscards = []string{
	"git reset", "git clean", "git rm", "git prune", "git filter-branch", "git filter-repo", "git gc --prune",
	"git stash drop", "git stash clear", "git reflog expire", "git reflog delete", "git update-ref -d", "git worktree remove",
	"git branch -D", "git branch -d", "git branch --delete", "git tag -d", "git tag --delete",
	"git branch -f", "git branch --force", "git branch -M", "git checkout -B", "git switch -C",
	"git checkout -f", "git checkout --force", "git checkout .", "git switch -f", "git switch --force", "git switch --discard-changes",
	"git read-tree --reset", "git checkout-index -f", "git checkout-index --force", "git submodule deinit -f", "git submodule deinit --force",
}

// gitRuns are the commands that run a command line of the caller's.
var gitRuns = []string{
	"git rebase -x", "git rebase --exec", "git bisect run", "git submodule foreach", "git difftool",
	"git grep -O", "git grep --open-files-in-pager", "git --upload-pack", "git --receive-pack",
}

func (j *judge) git(args []string) {
	options, rest := cutOptions(args, "-C -c --git-dir --work-tree --namespace --config-env")
	for _, o := range options {
		switch {
		case o.name == "-C":
			j.enter(o.value)
		case o.name == "-c" && matchesAny(gitDisplayConfig, strings.ToLower(o.value)):
		case listed("-c --config-env --exec-path", o.name):
			j.high("git " + o.name + " can make git run another program")
		case !listed("-P --no-pager --no-optional-locks", o.name):
			j.medium("git " + o.name + " is not known to be read-only")
		}
	}
	if len(rest) == 0 {
		return
	}
	command, args := rest[0], rest[1:]
	known := slices.DeleteFunc(append([]string{"git"}, rest...), func(word string) bool { return word == Computed })
	matches := func(pattern string) bool { return Match(pattern, known) }
	switch {
	case command == Computed || hasGlob(command):
		j.high("the subcommand of git is computed at run time")
	case slices.ContainsFunc(gitDiscards, matches), command == "checkout" && j.checksOutFiles(args),
		command == "restore" && (!hasOption(args, "-S --staged") || hasOption(args, "-W --worktree")):
		j.high("git " + command + " discards work")
	case slices.ContainsFunc(gitRuns, matches):
		j.high("git " + command + " runs another program")
	case command == "mv":
		j.writer(command, args)
	case command == "config":
		j.gitConfig(args)
	case listed(gitReads, command) || gitLists(command, args):
		j.gitRead(args)
	default:
		j.medium("git " + command + " can change the repository")
	}
}

// checksOutFiles tells "git checkout" of paths from that of a branch.
func (j *judge) checksOutFiles(args []string) bool {
	_, names := splitArgs(args, "-b --orphan")
	return slices.Contains(args, "--") || slices.ContainsFunc(names, func(name string) bool {
		return hasGlob(name) || slices.ContainsFunc(j.dirs, func(dir string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	})
}

// gitLists reports whether a subcommand that can also change things only lists.
func gitLists(command string, args []string) bool {
	args = slices.DeleteFunc(slices.Clone(args), isSortKey)
	options, rest := splitArgs(args, "--contains --no-contains --merged --no-merged --points-at --sort --format")
	switch command {
	case "branch", "tag":
		return !slices.ContainsFunc(options, func(o option) bool { return !listed(gitListOptions, o.name) }) &&
			(len(rest) == 0 || slices.Contains(args, "--list") || slices.Contains(args, "-l"))
	case "remote":
		return len(rest) == 0 || rest[0] == "get-url"
	case "reflog":
		return len(rest) == 0 || rest[0] == "show" || isNumber(rest[0])
	case "symbolic-ref":
		return len(rest) == 1 && !hasOption(args, "-d --delete")
	case "submodule":
		return len(args) == 0 || args[0] == "status"
	case "stash", "worktree":
		return len(args) > 0 && listed("list show", args[0])
	}
	return false
}

// isSortKey knows an option whose value, such as -date, looks like more options.
func isSortKey(arg string) bool { return strings.HasPrefix(arg, "--sort=") }

func (j *judge) gitRead(args []string) {
	options, paths := splitArgs(args, "-e -S -G -L --output --grep --author")
	for _, o := range options {
		switch {
		case o.name == "--output":
			j.write(o.value)
		case o.name != "--text" && o.name != "--filter" && hasOption([]string{o.name}, "--ext-diff --textconv --filters --show-signature --help -/"):
			j.medium("git " + o.name + " does more than read the repository")
		case o.value == Computed || !listed("-e -S -G -L --grep --format --pretty --author", o.name):
			j.read(o.value)
		}
	}
	if slices.Contains(args, Computed) || j.globsToOption(args) {
		j.medium("the options of git are computed at run time")
	}
	j.read(paths...)
}

func (j *judge) gitConfig(args []string) {
	words := operands(args)
	key := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return listed("--local --global --system", arg) })
	reads := hasOption(args, "-l --list --get --get-all --get-regexp") || (len(words) > 0 && listed("get list", words[0])) ||
		(len(key) == 1 && strings.Contains(key[0], ".") && !isOption(key[0]))
	switch {
	case len(key) == 2 && listed("user.name user.email", key[0]) && key[1] != Computed && !isOption(key[1]):
		j.medium("git config changes the author")
	case slices.Contains(args, Computed) || !reads:
		j.high("git config changes settings that can later run a program")
	case hasOption(args, "-f --file --global --system"):
		j.medium("git config reads outside the workspace")
	}
}
