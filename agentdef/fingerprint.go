package agentdef

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// Fingerprint returns the 16 hex digits that the JavaScript implementation
// computes from the name, system prompt, model, category and tool names. It
// ignores the policy and the schemas, so definitions with one fingerprint may
// behave differently.
func (d *Definition) Fingerprint() string {
	names := make([]string, len(d.spec.Tools))
	for i, tool := range d.spec.Tools {
		names[i] = tool.Name
	}
	// JavaScript orders strings by UTF-16 code units.
	slices.SortFunc(names, func(a, b string) int {
		return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
	})
	data, _ := jsonx.Marshal(struct { // Strings always encode.
		Name         string   `json:"name"`
		SystemPrompt string   `json:"systemPrompt"`
		Model        *string  `json:"model"`
		Category     *string  `json:"category"`
		Tools        []string `json:"tools"`
	}{d.spec.Name, d.spec.SystemPrompt, orNull(d.spec.Model), orNull(d.spec.Category), names})

	// Go escapes the line and paragraph separators; JavaScript does not.
	text := strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029").Replace(string(data))
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
