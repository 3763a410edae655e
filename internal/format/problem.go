package format

import "fmt"

// problem is the panic that ends the reading of a bad file.
type problem struct{ error }

// Fail ends the reading of a bad file, with the error that [Catch] gives.
func Fail(message string, args ...any) { panic(problem{fmt.Errorf(message, args...)}) }

// Catch is deferred by a reader that may [Fail]. It lets other panics pass.
func Catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case problem:
		*err = value.error
	default:
		panic(value)
	}
}

// Brief shortens a file's text for a message.
func Brief(text string) string { return text[:min(len(text), 200)] }
