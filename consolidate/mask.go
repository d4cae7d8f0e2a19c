package consolidate

import (
	"regexp"
	"strings"
)

const redacted = "[redacted]"

// tokens are credentials that are known by their own shape.
var tokens = regexp.MustCompile(strings.Join([]string{
	`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)`,
	`\bsk-[\w-]{16,}`,                        // OpenAI, Anthropic
	`\b[sr]k_(?:live|test)_\w{16,}`,          // Stripe
	`\b(?:gh[pousr]|github_pat)_\w{20,}`,     // GitHub
	`\bglpat-[\w-]{20,}`,                     // GitLab
	`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,          // AWS
	`\bAIza[\w-]{35}`,                        // Google
	`\bxox[abeprs]-[\w-]{10,}`,               // Slack
	`\b(?:npm|hf)_[A-Za-z0-9]{30,}`,          // npm, Hugging Face
	`\beyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?`, // JSON Web Tokens
}, "|"))

// labelled are credentials that are known by what stands around them, which
// the groups capture.
var labelled = []*regexp.Regexp{
	regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+(@)`),
	regexp.MustCompile(`(?i)(\bbearer\s+|\bauthorization["']?:\s*["']?(?:basic|token)\s+)[\w.~+/=-]{16,}`),
	regexp.MustCompile(`(?i)((?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key|密码)(?:\\*["'])?\s*[:=：]\s*)(?:\\*"[^"]+"|'[^']+'|[^\s"',;&]{4,})`),
}

// mask replaces the credentials in text.
func mask(text string) string {
	text = tokens.ReplaceAllLiteralString(text, redacted)
	for _, re := range labelled {
		text = re.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}
