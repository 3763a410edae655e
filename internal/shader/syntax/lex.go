package syntax

import (
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end   tokenKind = iota
	fixed           // a keyword or an operator
	name
	reserved
	number
	quoted        // text, which only a debug comment has
	templateStart // a < that opens a template list
	templateEnd
)

type token struct {
	text         string
	line, column int32
	kind         tokenKind
}

func (t *token) pos() Position { return Position{int(t.line), int(t.column)} }

// debugComment is a line comment that starts with @print( or @assert(.
type debugComment struct {
	text   string // from the @ on
	pos    Position
	before int // the index of the token that follows it
}

// candidate is a < after a name, which opens a template list if a > turns up at the same depth of brackets.
type candidate struct{ token, depth int }

type lexer struct {
	source string
	offset int
	at     Position
	// inComment is set while the source is a debug comment, which may hold quoted text.
	inComment bool

	tokens     []token
	comments   []debugComment
	candidates []candidate
	depth      int
}

func (l *lexer) run() {
	l.tokens = make([]token, 0, len(l.source)/2+1)
	for l.offset < len(l.source) {
		rest := l.source[l.offset:]
		r, _ := utf8.DecodeRuneInString(rest)
		switch {
		case isBlank(r) || isLineBreak(r):
			l.step()
		case strings.HasPrefix(rest, "//"):
			l.lineComment()
		case strings.HasPrefix(rest, "/*"):
			l.blockComment()
		case startsName(r):
			l.word()
		case isDigit(rest[0]) || r == '.' && len(rest) > 1 && isDigit(rest[1]):
			l.emit(number, numberLength(rest))
		case r == '"' && l.inComment:
			l.emit(quoted, l.quotedLength())
		default:
			l.operator(r)
		}
	}
	l.emit(end, 0)
}

// step passes one character.
func (l *lexer) step() {
	r, size := utf8.DecodeRuneInString(l.source[l.offset:])
	switch {
	case r == 0:
		fail(l.at, "the source holds a null character")
	case r == utf8.RuneError && size == 1:
		fail(l.at, "the source is not valid UTF-8")
	case r == '\n' && l.offset > 0 && l.source[l.offset-1] == '\r':
	case isLineBreak(r):
		l.at = Position{l.at.Line + 1, 1}
	case r > 0xFFFF:
		l.at.Column += 2
	default:
		l.at.Column++
	}
	l.offset += size
}

func (l *lexer) skip(bytes int) {
	for stop := l.offset + bytes; l.offset < stop; {
		l.step()
	}
}

func (l *lexer) emit(kind tokenKind, bytes int) {
	l.tokens = append(l.tokens, token{l.source[l.offset : l.offset+bytes], int32(l.at.Line), int32(l.at.Column), kind})
	l.skip(bytes)
}

func (l *lexer) lineComment() {
	line := l.source[l.offset:]
	if length := strings.IndexFunc(line, isLineBreak); length >= 0 {
		line = line[:length]
	}
	text := strings.TrimLeft(line[len("//"):], " \t")
	l.skip(len(line) - len(text))
	if strings.HasPrefix(text, "@print(") || strings.HasPrefix(text, "@assert(") {
		l.comments = append(l.comments, debugComment{text, l.at, len(l.tokens)})
	}
	l.skip(len(text))
}

func (l *lexer) blockComment() {
	start := l.at
	l.skip(2)
	for depth := 1; depth > 0; {
		switch rest := l.source[l.offset:]; {
		case rest == "":
			fail(start, "this comment has no closing */")
		case strings.HasPrefix(rest, "/*"):
			depth++
			l.skip(2)
		case strings.HasPrefix(rest, "*/"):
			depth--
			l.skip(2)
		default:
			l.step()
		}
	}
}

func (l *lexer) word() {
	word := l.source[l.offset:]
	for i, r := range word {
		if !continuesName(r) {
			word = word[:i]
			break
		}
	}
	if strings.HasPrefix(word, "__") {
		fail(l.at, "a name cannot start with two underscores")
	}
	kind, special := wordKinds[word]
	if !special {
		kind = name
	}
	l.emit(kind, len(word))
}

func (l *lexer) quotedLength() int {
	rest := l.source[l.offset:]
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	fail(l.at, "this text has no closing quote")
	return 0
}

// operatorLength returns the length of the longest operator that starts the text, or 0.
func operatorLength(text string) int {
	if strings.HasPrefix(text, "<<=") || strings.HasPrefix(text, ">>=") {
		return 3
	}
	switch text[:min(2, len(text))] {
	case "&&", "||", "->", "==", "!=", "<=", ">=", "<<", ">>", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=":
		return 2
	}
	if strings.IndexByte("&@/![]{}:,=<>%-.+|();*~^", text[0]) >= 0 {
		return 1
	}
	return 0
}

// operator also discovers template lists, as it alone can tell whether >> is one token or two.
func (l *lexer) operator(r rune) {
	if r == '>' && l.hasCandidate() {
		last := len(l.candidates) - 1
		l.tokens[l.candidates[last].token].kind = templateStart
		l.candidates = l.candidates[:last]
		l.emit(templateEnd, 1)
		return
	}
	length := operatorLength(l.source[l.offset:])
	if length == 0 {
		at := l.at
		l.step()
		fail(at, "the character %q has no meaning in WGSL", string(r))
	}
	switch l.source[l.offset : l.offset+length] {
	case "<":
		if n := len(l.tokens); n > 0 && (l.tokens[n-1].kind == name || l.tokens[n-1].text == "var") {
			l.candidates = append(l.candidates, candidate{n, l.depth})
		}
	case "(", "[":
		l.depth++
	case ")", "]":
		l.dropCandidates()
		l.depth = max(l.depth-1, 0)
	case "&&", "||":
		l.dropCandidates()
	case ";", "{", ":", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		l.depth, l.candidates = 0, l.candidates[:0]
	}
	l.emit(fixed, length)
}

func (l *lexer) hasCandidate() bool {
	return len(l.candidates) > 0 && l.candidates[len(l.candidates)-1].depth >= l.depth
}

func (l *lexer) dropCandidates() {
	for l.hasCandidate() {
		l.candidates = l.candidates[:len(l.candidates)-1]
	}
}
