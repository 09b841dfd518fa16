//go:build !(goexperiment.simd && amd64)

package bundle

func listProductFuncs() []productFunc { return []productFunc{subtractProductsScalar} }
