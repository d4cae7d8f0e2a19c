package words_test

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/memstore/internal/words"
)

func FuzzATextHoldsTheWordsOfItselfAsAQuery(f *testing.F) {
	for _, seed := range []string{"", "Won't it’s", "我喜欢用Go写后端", "ﾃﾞｰﾀ 고양이", "แมวนอน", "❤️👩‍💻", "\xff猫\x00\u0301a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		indexed := slices.Collect(words.OfText(text))
		for word := range words.OfQuery(text) {
			require.Contains(t, indexed, word)
			require.True(t, word != "" && utf8.ValidString(word))
			require.NotContains(t, word, "\x00")
			words.Term(word)
		}
	})
}
