package words

import (
	"strings"
	"sync"
)

// stopList holds the function words of English, what is left of a contraction,
// and the commonest particles and pronouns of Chinese.
const stopList = `
a about above after again against all also am an and any are as at be because been before being
below between both but by can cannot could did do does doing done down during each few for from
further had has have having he her here hers herself him himself his how i if in into is it its
itself just me might more most must my myself no nor not of off on once only or other our ours
ourselves out over own same shall she should so some such than that the their theirs them
themselves then there these they this those through to too under until up very was we were what
when where which while who whom whose why will with would you your yours yourself yourselves
d ll m re s t ve
的 了 是 在 和 与 吗 呢 吧 啊 我 你 他 她 它 们 这 那 哪 什 么 什么`

// irregularList holds, between commas, an English word and those of its forms
// that a stemmer cannot derive. Forms that are as often another word ("left",
// "bit", "rose", "ground") are left out.
const irregularList = `
arise arose arisen, awake awoke awoken, beat beaten, become became, begin began begun, bend bent,
bite bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
build built, burn burnt, buy bought, catch caught, choose chose chosen, come came, creep crept,
deal dealt, dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled,
fly flew flown, forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven,
freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown,
hang hung, hear heard, hide hid hidden, hold held, keep kept, kneel knelt, know knew known,
lay laid, lead led, leap leapt, learn learnt, lend lent, lose lost, make made, mean meant,
meet met, mistake mistook mistaken, overcome overcame, override overrode overridden,
overwrite overwrote overwritten, pay paid, rebuild rebuilt, rewrite rewrote rewritten,
ride rode ridden, ring rang rung, rise risen, run ran, say said, see saw seen, seek sought,
sell sold, send sent, shake shook shaken, shine shone, shoot shot, show shown,
shrink shrank shrunk, sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid,
speak spoke spoken, spend spent, spin spun, stand stood, steal stole stolen, stick stuck,
sting stung, strike struck, swear swore sworn, sweep swept, swim swam swum, swing swung,
take took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown,
undergo underwent undergone, understand understood, undo undid undone, wake woke woken,
wear wore worn, weep wept, win won, withdraw withdrew withdrawn, write wrote written,
analysis analyses, calf calves, child children, crisis crises, criterion criteria, foot feet,
goose geese, grandchild grandchildren, half halves, index indices, knife knives, loaf loaves,
man men, matrix matrices, mouse mice, person people, scarf scarves, shelf shelves,
thief thieves, tooth teeth, vertex vertices, wife wives, wolf wolves, woman women`

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(stopList) {
		set[word] = true
	}
	return set
})

var baseForms = sync.OnceValue(func() map[string]string {
	bases := map[string]string{}
	for group := range strings.SplitSeq(irregularList, ",") {
		forms := strings.Fields(group)
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})
