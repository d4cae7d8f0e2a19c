//go:build unix

package tools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/realpath"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

func TestAPathIsLimited(t *testing.T) {
	b := newBox(t, tools.Options{}, "echo in >ab; echo in >abc")
	dots := strings.Repeat("./", realpath.MaxBytes/2-1)
	assert.Contains(t, b.ok("read_file", args{"path": dots + "ab"}), "in")
	b.fails("read_file", args{"path": dots + "abc"}, "a path has at most")
}

func TestALongMatchingLineIsCutAroundTheMatch(t *testing.T) {
	b := newBox(t, tools.Options{}, "")
	fits := strings.Repeat("a", 399) + "z"
	b.ok("write_file", args{"path": "f", "content": fits + "\na" + fits})
	assert.Equal(t, "f:1:"+fits+"\nf:2:…"+fits[299:]+"…\n", b.ok("search_files", args{"pattern": "z"}))
}

func TestAHugeGitignoreIsPassedOver(t *testing.T) {
	b := newBox(t, tools.Options{}, `echo needle >hidden; printf 'hidden\n#' >.gitignore`)
	for over := range 2 {
		require.NoError(t, os.Truncate(filepath.Join(b.root, ".gitignore"), int64(100<<20+over)))
		assert.Equal(t, over, strings.Count(b.ok("search_files", args{"pattern": "needle"}), "hidden:1:"))
	}
}
