package shellrisk

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore/internal/realpath"
)

const (
	// maxDirs is the most working directories that one line is rated in.
	maxDirs = 64

	harmlessDevices = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/2 " + pipePath
	networkDevices  = "/dev/tcp/* /dev/udp/*"
)

// A judge rates one command line or path.
type judge struct {
	verdict
	root string
	// dirs are the folders in which a command may run. Which cd succeeds is not
	// known beforehand, so a relative path is rated in each.
	dirs []string
	// lost says that a cd leads to a folder that is not known.
	lost bool
	// linked caches linkedSelfRunning.
	linked []string
}

func newJudge(root string) *judge {
	if abs, err := filepath.Abs(root); err == nil {
		root = realpath.Resolve(abs, abs)
	}
	return &judge{root: root, dirs: []string{root}}
}

func (j *judge) enter(dir string) {
	if dir == Computed || dir == "-" || hasGlob(dir) || len(j.dirs) > maxDirs {
		j.lost = true
		j.medium("it changes to a folder that is only known at run time")
		return
	}
	j.read(dir)
	for i, from := range j.dirs {
		to := realpath.Resolve(from, dir)
		if _, err := os.Stat(to); (err == nil || i == len(j.dirs)-1) && !slices.Contains(j.dirs, to) {
			j.dirs = append(j.dirs, to)
		}
	}
}

// read rates reading the files that shell words name.
func (j *judge) read(words ...string) {
	for _, word := range words {
		switch {
		case listed(harmlessDevices, word):
		case matchesAny(networkDevices, word):
			j.high("it opens a network connection")
		case word == Computed:
			j.medium("it reads a path that is computed at run time")
		case leavesByExpansion(word):
			j.medium(fmt.Sprintf("it reads %.200q, outside the workspace", word))
		default:
			j.eachPath(word, j.readFile)
		}
	}
}

// write rates changing the files that shell words name.
func (j *judge) write(words ...string) {
	for _, word := range words {
		switch {
		case listed(harmlessDevices, word):
		case word == Computed || (j.lost && !filepath.IsAbs(word)):
			j.high("it writes to a path that is computed at run time")
		default:
			j.eachPath(word, j.writeFile)
		}
	}
}

// leavesByExpansion reports whether the shell may turn word into a path in a
// home folder, or a part of it into "..".
func leavesByExpansion(word string) bool {
	return strings.HasPrefix(word, "~") || slices.ContainsFunc(strings.Split(word, "/"), func(part string) bool {
		up, _ := filepath.Match(part, "..")
		return up && part != ".." && part[0] == '.'
	})
}

func (j *judge) eachPath(word string, rate func(dir, path string)) {
	for _, dir := range j.dirs {
		rate(dir, word)
		for _, match := range j.glob(dir, word) {
			rate(dir, match)
		}
	}
}

// glob returns the paths inside the workspace that a word may expand to.
func (j *judge) glob(dir, word string) []string {
	if !hasGlob(word) || !within(j.root, realpath.Resolve(dir, word)) {
		return nil
	}
	pattern := strings.ReplaceAll(word, "[!", "[^")
	if strings.Contains(word, "[:") {
		pattern = filepath.Join(filepath.Dir(word), "*") // Glob lacks character classes
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir), pattern)
	}
	matches, _ := filepath.Glob(pattern) // a malformed pattern stays as it is, in shells too
	return slices.DeleteFunc(matches, func(match string) bool {
		return filepath.Base(match)[0] == '.' && filepath.Base(word)[0] != '.'
	})
}

func (j *judge) readFile(dir, path string) {
	if !within(j.root, realpath.Resolve(dir, path)) {
		j.medium(fmt.Sprintf("it reads %.200q, outside the workspace", path))
	}
}

func (j *judge) writeFile(dir, path string) {
	target := realpath.Resolve(dir, path)
	switch {
	case j.runsByItself(path, target):
		j.high(fmt.Sprintf("it writes %.200q, which can later run by itself", path))
	case within(j.root, target):
		j.medium(fmt.Sprintf("it writes %.200q", path))
	case matchesAny(systemPaths, filepath.ToSlash(target)):
		j.high(fmt.Sprintf("it writes %.200q, which belongs to the system", path))
	default:
		j.medium(fmt.Sprintf("it writes %.200q, outside the workspace", path))
	}
}

const systemPaths = "/ /dev/* /etc /etc/* /private/etc/* /proc/* /sys/* /boot/* /bin/* /sbin/* /lib/* /usr /usr/* /var/spool/*"

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
