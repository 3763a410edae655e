package tensor

// FFT transforms complex numbers held as [..., length, 2], real part first. It is [Tensor.FFTAlong] axis -1.
func (t *Tensor) FFT() *Tensor { return t.FFTAlong(-1) }

// IFFT inverts [Tensor.FFT].
func (t *Tensor) IFFT() *Tensor { return t.IFFTAlong(-1) }
