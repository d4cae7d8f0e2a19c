package repl

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The editor needs a terminal, so its keys are tested from inside.
func TestAPasteOfSeveralLinesIsOneMessage(t *testing.T) {
	typed := "fix " + pasteStart + "a\r\tb\r" + pasteEnd + "\x1b[A" + pasteStart + "你好" + pasteEnd + "\r"
	k := &keys{next: strings.NewReader(typed).ReadByte}
	seen, err := io.ReadAll(k)
	require.NoError(t, err)
	assert.Equal(t, "fix [text 1: 2 lines]\x1b[A你好\r", string(seen))
	assert.Equal(t, "fix a\n\tb\n", k.unfold("fix [text 1: 2 lines]"))
}
