package wgsl

import (
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenNumber
	tokenSymbol
	tokenTemplateOpen
	tokenTemplateClose
)

type token struct {
	text   string
	offset int32
	kind   tokenKind
}

func (t token) start() int { return int(t.offset) }
func (t token) end() int   { return int(t.offset) + len(t.text) }

// candidate is a "<" after a name, which opens a template list only if a ">" closes it.
type candidate struct{ token, depth int }

type lexer struct {
	source     string
	at         int
	tokens     []token
	candidates []candidate
	depth      int
}

func trimByteOrderMark(source string) string { return strings.TrimPrefix(source, "\uFEFF") }

func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isBlank(r rune) bool {
	return r == ' ' || r == '\t' || isLineBreak(r) || r == 0x200E || r == 0x200F
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// isNameRune takes any non-ASCII rune: Unicode's tables are large, and the compiler checks anyway.
func isNameRune(r rune) bool {
	if r >= utf8.RuneSelf {
		return !isBlank(r) && r != utf8.RuneError
	}
	return r == '_' || isDigit(byte(r)) || r|0x20 >= 'a' && r|0x20 <= 'z'
}

func lex(source string) []token {
	l := lexer{source: source, tokens: make([]token, 0, len(source)/4)}
	if at := strings.IndexByte(source, 0); at >= 0 {
		failAt(source, at, BadSource, "WGSL cannot hold a null character")
	}
	for l.at < len(source) {
		rest := source[l.at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case isBlank(r):
			l.at += size
		case strings.HasPrefix(rest, "//"):
			l.at += span(rest, func(r rune) bool { return !isLineBreak(r) })
		case strings.HasPrefix(rest, "/*"):
			l.skipBlockComment()
		case isDigit(rest[0]) || r == '.' && len(rest) > 1 && isDigit(rest[1]):
			l.emit(tokenNumber, numberLength(rest))
		case isNameRune(r):
			l.emit(tokenName, span(rest, isNameRune))
		default:
			l.symbol(rest)
		}
	}
	l.emit(tokenEnd, 0)
	return l.tokens
}

func span(s string, within func(rune) bool) int {
	for i, r := range s {
		if !within(r) {
			return i
		}
	}
	return len(s)
}

func (l *lexer) emit(kind tokenKind, length int) {
	l.tokens = append(l.tokens, token{l.source[l.at : l.at+length], int32(l.at), kind})
	l.at += length
}

func (l *lexer) skipBlockComment() {
	depth := 0
	for i := l.at; i+1 < len(l.source); i++ {
		switch l.source[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				l.at = i + 1
				return
			}
		}
	}
	failAt(l.source, l.at, BadSource, "this comment is never closed")
}

func numberLength(s string) int {
	exponent := byte('e')
	if len(s) > 1 && s[1]|0x20 == 'x' {
		exponent = 'p'
	}
	n := 1
	for ; n < len(s); n++ {
		c := s[n]
		signed := (c == '+' || c == '-') && s[n-1]|0x20 == exponent
		if !signed && c != '.' && (c >= utf8.RuneSelf || !isNameRune(rune(c))) {
			break
		}
	}
	return n
}

// symbol also runs the specification's template list discovery.
func (l *lexer) symbol(rest string) {
	if n := len(l.candidates); rest[0] == '>' && n > 0 && l.candidates[n-1].depth == l.depth {
		l.tokens[l.candidates[n-1].token].kind = tokenTemplateOpen
		l.candidates = l.candidates[:n-1]
		l.emit(tokenTemplateClose, 1)
		return
	}
	text := rest[:symbolLength(rest)]
	switch text {
	case "":
		failAt(l.source, l.at, BadSource, "unexpected character %q", rest[:1])
	case "<":
		if n := len(l.tokens); n > 0 && l.tokens[n-1].kind == tokenName {
			l.candidates = append(l.candidates, candidate{n, l.depth})
		}
	case "(", "[":
		l.depth++
	case ")", "]":
		l.dropCandidatesAtDepth()
		l.depth = max(l.depth-1, 0)
	case "&&", "||":
		l.dropCandidatesAtDepth()
	case "=", ";", "{", ":":
		l.candidates, l.depth = l.candidates[:0], 0
	}
	l.emit(tokenSymbol, len(text))
}

func (l *lexer) dropCandidatesAtDepth() {
	for n := len(l.candidates); n > 0 && l.candidates[n-1].depth >= l.depth; n-- {
		l.candidates = l.candidates[:n-1]
	}
}

func symbolLength(s string) int {
	if len(s) > 1 {
		switch s[:2] {
		case "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->":
			return 2
		}
	}
	if strings.IndexByte("()[]{}<>=!&|+-*/%^~.,:;@", s[0]) >= 0 {
		return 1
	}
	return 0
}
