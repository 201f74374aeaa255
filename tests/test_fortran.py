"""The Fortran module of the marks."""

import shutil
from pathlib import Path

import pytest
from product import BUILD, PROJECT, call, region, run, unsanitized

PROGRAM = """
program marked
  use joulekit_marks
  implicit none
  character(40) :: padded = "outer"
  integer(jk_region) :: outer, inner
  integer :: i
  outer = jk_begin(padded)
  !$omp parallel do private(inner) num_threads(4)
  do i = 1, 400
    inner = jk_begin("part " // achar(48 + mod(i, 4)))
    call jk_work(inner, "item", 2)
    call jk_end(inner)
  end do
  call jk_work(outer, "single", 1.5)
  call jk_work(outer, "double", 2.5d0)
  call jk_work(outer, "long", 2_8**40)
  call jk_end(outer)
  call jk_end(jk_begin(repeat("x", 1000)))
  call jk_work(jk_no_region, "whole", 3)
  do i = 1, 3
    call jk_frame("step ")
  end do
  print *, outer == jk_no_region
end program
"""


@unsanitized
@pytest.mark.skipif(not shutil.which("gfortran"), reason="no gfortran")
def test_fortran_marks_regions_work_and_frames():
    module = PROJECT / "include/joulekit/marks.f90"
    strict = ("-std=f2003", "-Wall", "-Wextra", "-Werror", "-fcheck=all", "-O2")
    call("gfortran", *strict, "-c", module)
    Path("marked.f90").write_text(PROGRAM)
    library = (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ljoulekit-marks")
    call("gfortran", "-fopenmp", "marked.f90", "marks.o", *library, "-o", "marked")
    assert call("./marked").stdout.split() == ["T"]
    document = run(["./marked"])
    counts = {r["name"]: r["count"] for r in document["regions"]}
    assert counts == {"outer": 1, "x" * 255: 1, "step": 2, **{f"part {i}": 100 for i in range(4)}}
    assert region(document, "part 3")["work"] == {"item": 200}
    work = region(document, "outer")["work"]
    assert (work["single"], work["double"], work["long"]) == (1.5, 2.5, pytest.approx(2**40))
    assert document["work"]["whole"] == 3
