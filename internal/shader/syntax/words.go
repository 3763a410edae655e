package syntax

import (
	"strings"
	"unicode"
)

const keywords = `alias break case const const_assert continue continuing default diagnostic discard else enable
	false fn for if let loop override requires return struct switch true var while _`

const reservedWords = `NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await
	become cast catch class co_await co_return co_yield coherent column_major common compile compile_fragment
	concept const_cast consteval constexpr constinit crate debugger decltype delete demote demote_to_helper do
	dynamic_cast enum explicit export extends extern external fallthrough filter final finally friend from fxgroup
	get goto groupshared highp impl implements import inline instanceof interface layout lowp macro macro_rules
	match mediump meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation non_coherent
	noncoherent noperspective null nullptr of operator package packoffset partition pass patch pixelfragment precise
	precision premerge priv protected pub public readonly ref regardless register reinterpret_cast require resource
	restrict self set shared sizeof smooth snorm static static_assert static_cast std subroutine super target
	template this thread_local throw trait try type typedef typeid typename typeof union unless unorm unsafe unsized
	use using varying virtual volatile wgsl where with writeonly yield`

// wordKinds holds the words that cannot be names.
var wordKinds = func() map[string]tokenKind {
	kinds := make(map[string]tokenKind, 200)
	for word := range strings.FieldsSeq(keywords) {
		kinds[word] = fixed
	}
	for word := range strings.FieldsSeq(reservedWords) {
		kinds[word] = reserved
	}
	return kinds
}()

func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == 0x200E || r == 0x200F }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isHexDigit(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'f' || c >= 'A' && c <= 'F' }

// startsName is Unicode's XID_Start, and the underscore.
func startsName(r rune) bool {
	if r < 0x80 {
		return r == '_' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	}
	if r == 0xE33 || r == 0xEB3 || r == 0xFF9E || r == 0xFF9F {
		return false
	}
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start) && !isUnstable(r)
}

// continuesName is Unicode's XID_Continue.
func continuesName(r rune) bool {
	if r < 0x80 {
		return startsName(r) || isDigit(byte(r))
	}
	return !isUnstable(r) && unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start,
		unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
}

// isUnstable reports the few letters that Unicode keeps out of names, as most of them normalise to a space.
func isUnstable(r rune) bool {
	switch r {
	case 0x37A, 0x2E2F, 0x309B, 0x309C, 0xFDFA, 0xFDFB:
		return true
	}
	return r >= 0xFC5E && r <= 0xFC63 || r >= 0xFE70 && r <= 0xFE7E && r%2 == 0
}
