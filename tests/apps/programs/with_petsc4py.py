"""Solves Poisson's equation on a square, for a solution that is known.

Its arguments are PETSc's options, and `-points N` along each side.
"""

import json
import sys
import time

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

points = PETSc.Options().getInt("points", 60)
matrix = PETSc.Mat().createAIJ([points**2, points**2], nnz=(5, 2))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, points)
    matrix[row, row] = 4
    for step, inside in (
        (-1, x > 0),
        (1, x < points - 1),
        (-points, y > 0),
        (points, y < points - 1),
    ):
        if inside:
            matrix[row, row + step] = -1
matrix.assemble()

exact, load = matrix.createVecs()
exact.array[:] = [row % 7 for row in range(*exact.getOwnershipRange())]
matrix.mult(exact, load)

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setTolerances(rtol=1e-12)
solver.setFromOptions()
solution = exact.duplicate()
start = time.perf_counter()
solver.solve(load, solution)
report = {
    "seconds": time.perf_counter() - start,
    "ranks": matrix.comm.size,
    "preconditioner": solver.pc.type,
    "factored_by": solver.pc.getFactorSolverType() if solver.pc.type == "lu" else None,
    "error": (solution - exact).norm(PETSc.NormType.INFINITY),
}
PETSc.Sys.Print(json.dumps(report))
