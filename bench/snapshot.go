package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore/workspace"
)

const (
	filesPerFolder = 20
	// distinctFiles keeps the first snapshot short. Later ones read no content.
	distinctFiles = 1000
)

func fileAt(root string, i int) string {
	return filepath.Join(root, strconv.Itoa(i/1000), strconv.Itoa(i/filesPerFolder), fmt.Sprint(i, ".txt"))
}

// tree makes size files, two folders deep, and a .gitignore.
func tree(l *lab, size int) string {
	root, texts := l.tempDir(), corpus(distinctFiles)
	check(os.WriteFile(filepath.Join(root, ".gitignore"), []byte("*.log\n/out/\n*.tmp\n"), 0o644))
	for i := range size {
		if i%filesPerFolder == 0 {
			check(os.MkdirAll(filepath.Dir(fileAt(root, i)), 0o755))
		}
		check(os.WriteFile(fileAt(root, i), []byte(texts[i%len(texts)]), 0o644))
	}
	time.Sleep(time.Second) // both sides reread a file that is about as new as their index
	return root
}

func snapshotOurs(l *lab, size int) round {
	root := tree(l, size)
	w := must(workspace.Open(l.ctx, root, workspace.Options{Dir: l.tempDir()}))
	last := must(w.Snapshot(l.ctx, workspace.Point{Label: workspace.LabelPreTurn}))
	l.atEnd(func() {
		lost := fileAt(root, size-1)
		content := string(must(os.ReadFile(lost)))
		check(os.Remove(lost))
		must(w.Restore(l.ctx, last.ID))
		expect("a file restored from the last snapshot", string(must(os.ReadFile(lost))), content)
	})
	return func() reading {
		before := last
		r := timed(1, func() { last = must(w.Snapshot(l.ctx, workspace.Point{Label: workspace.LabelPreTurn})) })
		expect("the snapshot is new and whole", last.ID != before.ID && len(last.Skipped) == 0, true)
		return r
	}
}

func snapshotGit(l *lab, size int) round {
	root := tree(l, size)
	git := func(args ...string) string {
		cmd := l.command("git", args...)
		// Nothing of the user's settings or repository gets in.
		cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		return output(cmd)
	}
	snapshot := func() string {
		git("add", "-A")
		return git("write-tree")
	}
	git("init")
	first := snapshot()
	expect("files in git's tree", len(strings.Fields(git("ls-tree", "-r", "--name-only", first))), size+1)
	return func() reading {
		var hash string
		r := timed(1, func() { hash = snapshot() })
		expect("git's tree", hash, first)
		return r
	}
}
