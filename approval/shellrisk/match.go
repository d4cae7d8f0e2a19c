package shellrisk

import (
	"slices"
	"strings"
)

// Match reports whether a command from [Commands] may be one that a rule
// names. It is made for rules that restrict, and errs towards a match.
//
// A pattern is a program and some of its words, in which * stands for any
// text. The program matches under any path. Options match in any order and
// grouping, other words in their order, and a [Computed] word matches
// anything. So "rm -rf" matches "/bin/rm x -f -r", and "git push" matches
// "git -C app push origin" but not "git log push".
func Match(pattern string, argv []string) bool {
	want := strings.Fields(pattern)
	if len(want) == 0 || len(argv) == 0 {
		return false
	}
	if argv[0] == Computed {
		return true
	}
	if !wildcard(programName(want[0]), programName(argv[0])) {
		return false
	}
	args := argv[1:]
	for _, word := range want[1:] {
		if isOption(word) && !mayHaveOption(args, word) {
			return false
		}
	}
	return mayHaveOperands(args, operands(want[1:]))
}

func mayHaveOption(args []string, want string) bool {
	if slices.ContainsFunc(args, func(arg string) bool { return arg == Computed || wildcard(want, arg) || spells(arg, want) }) {
		return true
	}
	for _, letter := range want[1:] {
		if letter == '-' || !hasOption(args, "-"+string(letter)) {
			return false
		}
	}
	return true
}

func mayHaveOperands(args, want []string) bool {
	want = slices.DeleteFunc(want, func(word string) bool { return word == "*" })
	// A plain first word is a subcommand: only options and their values precede it.
	subcommand := len(want) > 0 && !strings.ContainsAny(strings.TrimSuffix(want[0], ":*"), "*/.~")
	for i, arg := range args {
		switch {
		case len(want) == 0 || arg == Computed:
			return true
		case isOption(arg) || strings.HasPrefix(arg, "+") && subcommand:
		case wildcard(want[0], arg):
			want, subcommand = want[1:], false
		case subcommand && (i == 0 || !isOption(args[i-1])):
			return false
		}
	}
	return len(want) == 0
}

// allowedWords returns how many words of a command an allow rule names. It errs
// towards none: the command must begin with all of them, and be known in full.
func allowedWords(pattern string, argv []string) int {
	want := strings.Fields(pattern)
	if len(want) > 1 && want[len(want)-1] == "*" {
		want = want[:len(want)-1]
	}
	if len(argv) < len(want) || slices.Contains(argv, Computed) || !slices.EqualFunc(want, argv[:len(want)], wildcard) {
		return 0
	}
	return len(want)
}

// wildcard matches text against a pattern in which * stands for any text. A
// closing ":*", as in "push:*", also matches nothing.
func wildcard(pattern, text string) bool {
	if bare, ok := strings.CutSuffix(pattern, ":*"); ok && bare == text {
		return true
	}
	head, tail, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		if head, tail, starred = strings.Cut(tail, "*"); !starred {
			return strings.HasSuffix(text, head)
		}
		if _, text, ok = strings.Cut(text, head); !ok {
			return false
		}
	}
}

// matchesAny matches text against space-separated wildcard patterns.
func matchesAny(patterns, text string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if wildcard(pattern, text) {
			return true
		}
	}
	return false
}
