package linalg

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

var (
	//go:embed arithmetic.wgsl
	arithmeticText     string
	arithmeticTemplate = &codegen.Template{Name: "linalg_arithmetic", Text: arithmeticText}
	//go:embed rotation.wgsl
	rotationText     string
	rotationTemplate = &codegen.Template{Name: "jacobi_rotation", Text: rotationText}
	//go:embed small.wgsl
	smallText     string
	smallTemplate = &codegen.Template{Name: "small", Text: smallText}
	//go:embed small_elimination.wgsl
	smallEliminationText     string
	smallEliminationTemplate = &codegen.Template{Name: "small_elimination", Text: smallEliminationText}
	//go:embed small_cholesky.wgsl
	smallCholeskyText     string
	smallCholeskyTemplate = &codegen.Template{Name: "small_cholesky", Text: smallCholeskyText}
	//go:embed small_givens.wgsl
	smallGivensText     string
	smallGivensTemplate = &codegen.Template{Name: "small_givens", Text: smallGivensText}
	//go:embed small_qr.wgsl
	smallQRText     string
	smallQRTemplate = &codegen.Template{Name: "small_qr", Text: smallQRText}
	//go:embed small_jacobi.wgsl
	smallJacobiText     string
	smallJacobiTemplate = &codegen.Template{Name: "small_jacobi", Text: smallJacobiText}
	//go:embed strip.wgsl
	stripText     string
	stripTemplate = &codegen.Template{Name: "strip", Text: stripText}
	//go:embed lu.wgsl
	luText     string
	luTemplate = &codegen.Template{Name: "lu", Text: luText}
	//go:embed qr.wgsl
	qrText     string
	qrTemplate = &codegen.Template{Name: "qr", Text: qrText}
	//go:embed cholesky.wgsl
	choleskyText     string
	choleskyTemplate = &codegen.Template{Name: "cholesky", Text: choleskyText}
	//go:embed substitution.wgsl
	substitutionText     string
	substitutionTemplate = &codegen.Template{Name: "substitution", Text: substitutionText}
	//go:embed update.wgsl
	updateText     string
	updateTemplate = &codegen.Template{Name: "trailing_update", Text: updateText}
	//go:embed jacobi.wgsl
	jacobiText     string
	jacobiTemplate = &codegen.Template{Name: "jacobi", Text: jacobiText}
)
