//go:build !js

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A program starts before any part of it has been fetched. So the code that sets up a moved package's
// variables stays in the main file, with all that it calls.

// startsProgram matches main, a package's init functions, and those that the compiler writes for its variables.
var startsProgram = regexp.MustCompile(`^main\.main$|\.init(\.\d+)?$`)

func isIn(name string, packages []string) bool {
	return slices.ContainsFunc(packages, func(path string) bool {
		return strings.HasPrefix(name, path+".") || strings.HasPrefix(name, path+"/")
	})
}

// isRuntime tells the functions whose indirect calls, such as to a map's hash, never lead to a package's own code.
func isRuntime(name string) bool { return isIn(name, []string{"runtime", "internal"}) }

// movable tells which functions of the packages, and of those below them, the program can start without.
func (p *program) movable(packages []string) ([]bool, error) {
	moved := make([]bool, len(p.functions))
	var own, others []int
	for i, f := range p.functions {
		moved[i] = isIn(f.name, packages)
		switch {
		case !startsProgram.MatchString(f.name):
		case moved[i]:
			own = append(own, i)
		default:
			others = append(others, i)
		}
	}
	err := p.follow(own, func(i int, calls []call) string {
		moved[i] = false
		if slices.ContainsFunc(calls, func(c call) bool { return c.indirect }) {
			return "calls a function value or an interface's method, which may be in a part that has not been fetched"
		}
		return ""
	})
	if err != nil {
		return nil, err
	}
	return moved, p.follow(others, func(i int, _ []call) string {
		if moved[i] {
			return "is in a part that has not been fetched"
		}
		return ""
	})
}

// follow visits the roots and what they call directly, outside the runtime, until visit finds a problem.
func (p *program) follow(roots []int, visit func(function int, calls []call) (problem string)) error {
	ways := map[int]string{}
	for _, root := range roots {
		ways[root] = p.functions[root].name
	}
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		calls, err := callsIn(p.functions[i].body)
		if err != nil {
			return err
		}
		if problem := visit(i, calls); problem != "" {
			return fmt.Errorf("at start-up, %s %s: do that work on first use, as with sync.OnceValue", ways[i], problem)
		}
		for _, c := range calls {
			callee := c.callee - p.imports
			if _, seen := ways[callee]; !c.indirect && callee >= 0 && !seen && !isRuntime(p.functions[callee].name) {
				ways[callee] = ways[i] + " → " + p.functions[callee].name
				queue = append(queue, callee)
			}
		}
	}
	return nil
}
