// Package ignore decides which paths snapshots and searches pass over.
package ignore

import (
	"crypto/sha256"
	"os"
	"path"
	"strings"

	"github.com/git-pkgs/gitignore"

	"github.com/sessioncore/sessioncore/internal/textfile"
	"github.com/sessioncore/sessioncore/workspace/internal/rootfile"
)

// File is the name of a folder's list of rules.
const File = ".gitignore"

// generated are the usual dependency and build folders. They rank lowest, so a
// rule such as "!build/" brings one back.
const generated = "node_modules/\nbower_components/\nvendor/\n.venv/\nvenv/\n__pycache__/\n.tox/\n.mypy_cache/\n.pytest_cache/\n" +
	"target/\ndist/\nbuild/\n.next/\n.nuxt/\n.gradle/\n.terraform/\n.hg/\n.svn/\n.jj/\n"

// maxFileBytes is the size past which git, too, passes over a list of rules.
const maxFileBytes = 100 << 20

// Rules are those in force in one folder. They are never changed.
type Rules struct {
	// Sum is equal for equal rules.
	Sum [sha256.Size]byte

	parent  *Rules
	dir     string
	text    []byte
	matcher *gitignore.Matcher
}

// New returns the built-in rules followed by extra.
func New(extra []string) *Rules {
	return new(Rules).with("", []byte(generated+strings.Join(extra, "\n")))
}

// Enter returns the rules of the workspace's folder dir, which root knows by
// name. As in git, a list that is a link or cannot be read does not count.
func (r *Rules) Enter(root *os.Root, name, dir string) *Rules {
	name = path.Join(name, File)
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return r
	}
	text, err := rootfile.Read(root, name, maxFileBytes)
	if err == nil {
		text, err = textfile.Decode(text)
	}
	if err != nil {
		return r
	}
	if dir == "." {
		dir = ""
	}
	return r.with(dir, text)
}

func (r *Rules) with(dir string, text []byte) *Rules {
	next := &Rules{parent: r, dir: dir, text: text, matcher: gitignore.New("")}
	next.Sum = sha256.Sum256([]byte(string(r.Sum[:]) + dir + "\x00" + string(text)))
	next.addTo(next.matcher)
	return next
}

func (r *Rules) addTo(m *gitignore.Matcher) {
	if r.parent != nil {
		r.parent.addTo(m)
	}
	m.AddPatterns(r.text, r.dir)
}

// Match reports whether the slash-separated path is ignored.
func (r *Rules) Match(name string, isDir bool) bool { return r.matcher.MatchPath(name, isDir) }

// IsGit reports whether name is that of a repository's own data.
func IsGit(name string) bool { return strings.EqualFold(name, ".git") }
