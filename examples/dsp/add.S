// void add_vectors(int *sum, const int *left, const int *right)
    .text
    .globl add_vectors
    .type add_vectors, @function
add_vectors:
    v0 = vmem(r1+#0)
    v1 = vmem(r2+#0)
    v0.w = vadd(v0.w, v1.w)
    vmem(r0+#0) = v0
    jumpr r31
