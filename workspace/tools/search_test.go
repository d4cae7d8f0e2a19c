package tools_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

func TestSearchingOneFileThatCannotBeReadSaysWhy(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "app.log"), []byte("panic\x00\x00\x00\n"), 0o600))
	all, err := tools.New(root, tools.Options{})
	require.NoError(t, err)
	search := all[slices.IndexFunc(all, func(tool llm.Tool) bool { return tool.Name == "search_files" })]
	result := search.Run(t.Context(), llm.ToolCall{ID: "1", Name: search.Name, Args: []byte(`{"pattern":"panic","path":"app.log"}`)})
	require.True(t, result.IsError, result.Content)
	require.Contains(t, result.Content, "binary")
}
