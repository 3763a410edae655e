package codegen

// Getter defines a function that gives a struct, which the template declares with these members, all i32.
func (k *Kernel) Getter(name, structName string, members ...Parameter) {
	k.Write("fn $0() -> $1 {\n  var s: $1;\n", name, structName)
	for _, member := range members {
		k.Write("  s.$0 = bitcast<i32>($1);\n", member.name, k.Number(int(member.bits)))
	}
	k.Write("  return s;\n}\n")
}
