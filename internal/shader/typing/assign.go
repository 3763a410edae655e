package typing

import (
	"slices"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// target checks the left side of an assignment.
func (c *checker) target(e syntax.Expr) operand {
	x := c.expression(e)
	if x.pointer == nil {
		c.failImmutable(e, x)
	}
	if !x.pointer.Writable {
		hint := ""
		if x.pointer.Space == typed.StorageSpace {
			hint = "; declare it with <storage, read_write>"
		}
		fail(x.at, "'%s' is read-only%s", x.root.name, hint)
	}
	if hasRepeats(x.components) {
		fail(x.at, "a swizzle that names a component twice cannot be assigned to")
	}
	checkLoadable(x)
	c.noteAccess(x.root, writes)
	return x
}

func (c *checker) failImmutable(e syntax.Expr, x operand) {
	if x.typ.Kind == typed.Pointer {
		fail(x.at, "a pointer cannot be changed; put * before it to change what it points to")
	}
	for {
		switch inner := e.(type) {
		case *syntax.Index:
			e = inner.X
		case *syntax.Member:
			e = inner.X
		case *syntax.Name:
			fail(x.at, "'%s', declared on line %d, cannot be changed: only a 'var' can", inner.Name, c.lookup(inner).at.Line)
		default:
			fail(x.at, "only a variable, or a part of one, can be assigned to")
		}
	}
}

func (c *checker) assign(node *syntax.Assign) typed.Statement {
	if node.Target == nil {
		return &typed.Evaluate{Step: step(node.Position), Expression: c.emit(c.value(node.Value))}
	}
	target := c.target(node.Target)
	value := c.value(node.Value)
	if target.components != nil {
		return c.assignSwizzle(target, node.Op, value)
	}
	return c.store(target, node.Op, value)
}

func (c *checker) increment(node *syntax.Increment) typed.Statement {
	target := c.target(node.Target)
	if !target.typ.isInteger() {
		fail(target.at, "%s%s needs i32 or u32, not %s; write %s= 1", node.Op, node.Op, target.typ, node.Op)
	}
	return c.store(target, node.Op, integerOperand(1, abstractInt, target.at))
}

func (c *checker) store(target operand, op string, value operand) *typed.Store {
	if op == "" {
		value = c.convert(value, target.typ, "the value assigned to", target.root.name)
	} else {
		var result *typ
		if _, value, result = c.binaryOperands(op, c.load(target), value); result != target.typ {
			fail(target.at, "%s= gives %s here, which cannot be stored in %s", op, result, target.typ)
		}
	}
	return &typed.Store{Step: step(target.at), Pointer: target.expression, Operator: typed.Operator(op), Value: c.emit(value)}
}

// assignSwizzle turns v.zx = e into { let p = &v; let t = e; p.z = t.x; p.x = t.y; }.
func (c *checker) assignSwizzle(target operand, op string, value operand) typed.Statement {
	at, vector := target.at, target.pointer.element
	address := computed(target.pointer, at, target.expression)
	letPointer, pointer := c.let("vector", at, address)
	target.expression = pointer.expression
	if op != "" {
		value = c.binary(op, c.load(target), value)
	}
	letValue, value := c.let("components", at, c.convert(value, target.typ, "the value assigned to", target.root.name))
	block := &typed.Block{Step: step(at), Body: []typed.Statement{letPointer, letValue}}
	whole := operand{typ: vector, at: at, stage: runtimeStage, expression: pointer.expression, pointer: target.pointer, root: target.root}
	if len(target.components) == vector.Count {
		// One store of all components tells the uniformity analysis that nothing of the old value is left.
		inverse := make([]int, vector.Count)
		for i := range inverse {
			inverse[i] = slices.Index(target.components, i)
		}
		block.Body = append(block.Body, c.store(whole, "", c.swizzle(value, inverse)))
		return block
	}
	for i, component := range target.components {
		block.Body = append(block.Body, c.store(c.swizzle(whole, []int{component}), "", c.swizzle(value, []int{i})))
	}
	return block
}
