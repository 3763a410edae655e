package gpu_test

import (
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
)

// boardSource leaves its stamp in the last word of the board that it uses. It counts in out[0] the steps that
// found their own stamp there, and in out[1] those that found a greater one.
const boardSource = `
	struct Uniforms { last: vec4u, stamp: u32 }
	@group(0) @binding(0) var<uniform> uniforms: Uniforms;
	@group(0) @binding(1) var<storage, read_write> out: array<i32>;
	@group(0) @binding(2) var<storage, read_write> board: array<atomic<u32>>;
	@compute @workgroup_size(1)
	fn main() {
		let found = atomicExchange(&board[uniforms.last.x], uniforms.stamp);
		out[0] += i32(found == uniforms.stamp);
		out[1] += i32(found > uniforms.stamp || uniforms.last.x >= arrayLength(&board));
	}`

// onBoard runs steps that use some bytes of the board. The last of them continues the one before.
func (r rig) onBoard(steps, bytes int) *gpu.Buffer {
	shader := r.engine().NewShader(engine.ShaderSource{Label: "board", Code: boardSource, Writes: 1, Board: true})
	program := &engine.Program{Sizes: []int{8}, Steps: []engine.Step{{Slots: []int{0}}}}
	for i := range steps {
		program.Steps = append(program.Steps, engine.Step{
			Shader: shader, Slots: []int{0}, UniformSize: 32, Groups: [3]int{1, 1, 1}, BoardBytes: bytes, Continues: i == steps-1,
		})
	}
	out := r.reserve(8)
	given := uniforms([2]uint32{uint32(bytes/4 - 1)}, [2]uint32{})
	r.ok(r.stream().Run("test", engine.Work{Program: program, Outputs: buffers(out), Uniforms: given}))
	return (*gpu.Buffer)(out)
}

func TestEachUseOfTheBoardHasAGreaterStamp(t *testing.T) {
	r := open(t)
	holds[int32](r, r.onBoard(3, 16), 1, 0)
	holds[int32](r, r.onBoard(3, 300_000), 1, 0)
	// There are fewer stamps than this.
	holds[int32](r, r.onBoard(1<<16+8, 16), 1, 0)
}
