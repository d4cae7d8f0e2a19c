package coretest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachCoreBuildsAloneInAnEmptyModule(t *testing.T) {
	for _, core := range []string{"planreview", "ideindex"} {
		t.Run(core, func(t *testing.T) {
			t.Parallel()
			module := t.TempDir()
			require.NoError(t, os.CopyFS(filepath.Join(module, core), os.DirFS(filepath.Join("..", "..", core))))
			require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte("module example.com/alone\n\ngo 1.26.0\n"), 0o600))
			for _, verb := range []string{"build", "vet"} {
				cmd := exec.CommandContext(t.Context(), "go", verb, "./...")
				cmd.Dir, cmd.Env = module, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=")
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
			}
		})
	}
}
