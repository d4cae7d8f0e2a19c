package shellrisk

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Computed stands for a word that is only known at run time, such as "$x". It
// is a NUL byte, which no real argument can hold.
const Computed = "\x00"

// maxBraceWords bounds the expansion of one word such as {1..1000000}.
const maxBraceWords = 64

// words expands braces and removes quotes.
func words(list ...*syntax.Word) []string {
	var out []string
	for _, w := range list {
		split := &syntax.Word{Parts: slices.Clone(w.Parts)} // the tree is still being walked
		if !syntax.SplitBraces(split) {
			out = append(out, literal(w))
			continue
		}
		limit := len(out) + maxBraceWords
		for each, err := range expand.BracesSeq(nil, split) {
			if err != nil || len(out) == limit {
				out = append(out, Computed)
				break
			}
			out = append(out, literal(each))
		}
	}
	return out
}

func literal(w *syntax.Word) string {
	var b strings.Builder
	if !unquote(&b, w.Parts, false) {
		return Computed
	}
	return b.String()
}

// unquote writes the value of parts, and reports whether it is a constant.
func unquote(b *strings.Builder, parts []syntax.WordPart, quoted bool) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			unescape(b, p.Value, quoted)
		case *syntax.SglQuoted:
			if p.Dollar && strings.Contains(p.Value, `\`) {
				return false
			}
			b.WriteString(p.Value)
		case *syntax.DblQuoted:
			if !unquote(b, p.Parts, true) {
				return false
			}
		case *syntax.ProcSubst:
			b.WriteString(pipePath) // its commands are rated by themselves
		default:
			return false
		}
	}
	return true
}

// pipePath is what a process substitution gives its program to open.
const pipePath = "/dev/fd/63"

func unescape(b *strings.Builder, text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
}

// programName gives the name by which the tables know a program. Some file
// systems ignore case, and npx takes a version after an @.
func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(word, `\`, "/")), "@")
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

func hasGlob(word string) bool { return strings.ContainsAny(word, "*?[") }

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// operands returns the arguments that are no options.
func operands(args []string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		return slices.DeleteFunc(slices.Clone(args), isOption)
	}
	return append(operands(args[:end]), args[end+1:]...)
}

// hasOption reports whether args hold one of the space-separated options. It
// sees a letter within a cluster, and a long option that is abbreviated.
func hasOption(args []string, options string) bool {
	for option := range strings.FieldsSeq(options) {
		if slices.ContainsFunc(args, func(arg string) bool { return spells(arg, option) }) {
			return true
		}
	}
	return false
}

func spells(arg, option string) bool {
	name, _, _ := strings.Cut(arg, "=")
	switch {
	case !isOption(arg) || name == "--":
		return false
	case strings.HasPrefix(arg, "--"):
		return strings.HasPrefix(option, name)
	case len(option) == 2:
		return strings.Contains(name[1:], option[1:])
	default:
		return name == option
	}
}

// An option is one option of a command, with its value if it takes one.
type option struct{ name, value string }

// cutOptions splits off the options that lead args. valued lists those that
// take a value.
func cutOptions(args []string, valued string) (options []option, rest []string) {
	for len(args) > 0 && isOption(args[0]) {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			break
		}
		found, wantsValue := splitOption(arg, valued)
		if wantsValue && len(args) > 0 {
			found[len(found)-1].value, args = args[0], args[1:]
		}
		options = append(options, found...)
	}
	return options, args
}

// splitOption reads one word of options. wantsValue says that the next word
// belongs to the last of them.
func splitOption(arg, valued string) (found []option, wantsValue bool) {
	if strings.HasPrefix(arg, "--") {
		name, value, attached := strings.Cut(arg, "=")
		for full := range strings.FieldsSeq(valued) {
			if strings.HasPrefix(full, name) {
				return []option{{full, value}}, !attached
			}
		}
		return []option{{name, value}}, false
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		if listed(valued, name) {
			return append(found, option{name, arg[i+1:]}), i+1 == len(arg)
		}
		found = append(found, option{name: name})
	}
	return found, false
}

// splitArgs is cutOptions for programs that take options after operands too.
func splitArgs(args []string, valued string) (options []option, rest []string) {
	for len(args) > 0 {
		found, after := cutOptions(args, valued)
		options = append(options, found...)
		for _, o := range found {
			if isOption(o.value) { // it is one, if the option before takes no value after all
				more, _ := splitOption(o.value, valued)
				options = append(options, more...)
			}
		}
		if used := len(args) - len(after); len(after) == 0 || (used > 0 && args[used-1] == "--") {
			return options, append(rest, after...)
		}
		rest, args = append(rest, after[0]), after[1:]
	}
	return options, rest
}

// listed reports whether word is in the space-separated list.
func listed(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
