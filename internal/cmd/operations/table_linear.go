//go:build !js

package main

var linearOperations = []operation{
	method("matmul", "multiplies matrices. A vector counts as a matrix, and batches broadcast", arg("y", tensor)),
	function("einsum", `sums products of elements as NumPy's einsum does, with a spec such as "ij,jk->ik"`,
		arg("spec", text), arg("tensors", restTensors)),

	solver("solve", "gives x such that a x = b, by elimination with partial pivoting. b is a vector if it has one axis. A singular matrix gives NaN"),
	solver("solveTriangular", "solves a x = b for the upper or lower triangle of a, or for that triangle's transpose. A zero on the diagonal gives NaN",
		option("lower", flag), option("unitDiagonal", flag), option("transpose", flag)).ownGo(),
	solver("lstsq", "gives the x that brings a x closest to b, or for a wide matrix the shortest solution. A matrix without full rank gives NaN"),
	ofMatrices("inv", "Inv", "inverts matrices. A singular one gives NaN"),
	ofMatrices("det", "Det", "gives determinants"),
	ofMatrices("slogdet", "Slogdet", "gives the sign of each determinant, and the logarithm of its magnitude").giving("sign", "logabsdet"),
	ofMatrices("cholesky", "Cholesky", "gives the lower triangular L such that L Lᵀ is the symmetric part of a, or NaN if that is not positive definite"),
	ofMatrices("qr", "QR", "gives the reduced factors of a = q r. No element of r's diagonal is negative").giving("q", "r"),
	ofMatrices("eigh", "Eigh", "gives the eigenvalues of a's symmetric part in ascending order, and its eigenvectors as columns").giving("values", "vectors"),
	ofMatrices("svd", "SVD", "gives the reduced factors of a = u diag(s) vh, with s in descending order").giving("u", "s", "vh"),
}

// ofMatrices is an operation of package linalg.
func ofMatrices(name, goName, doc string) operation {
	return function(name, doc, arg("a", tensor)).within("linalg").inGo(goName).by("linalg." + goName)
}

// solver is one that also takes a right side.
func solver(name, doc string, options ...parameter) operation {
	o := ofMatrices(name, capitalised(name), doc)
	o.parameters = append(append(o.parameters, arg("b", tensor)), options...)
	return o
}

var (
	text        = &kind{encoder: "text", scriptType: "string", decoder: "a.text()", goType: "string", goValue: "%"}
	restTensors = &kind{encoder: "restTensors", scriptType: "Tensor[]", rest: true, decoder: "a.operands()", goType: "...*Tensor", goValue: "c.useAll(%)"}
)
