"""A recipe for Spack 1.0 that builds this source tree: spack dev-build libphaser@1.1.0"""

from typing import List  # Spack runs on Python 3.6, which has no list[str]

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Libphaser(CMakePackage):  # type: ignore[misc]
    """A reusable barrier whose parties join and leave, on Linux futexes."""

    has_code = False  # it is built from a checkout, so there is nothing to fetch

    license("MIT")
    version("1.1.0")
    requires("platform=linux")

    variant("fortran", default=True, description="Build the Fortran module")
    variant("hwloc", default=True, description="Build machine-shaped trees")
    variant("mpi", default=False, description="Build the MPI bridge")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("python@3.9:", type=("build", "run"))
    depends_on("pkgconfig", type="build", when="+hwloc")
    depends_on("userspace-rcu@0.13:")
    depends_on("hwloc@2.5:", when="+hwloc")
    depends_on("mpi@3:", when="+mpi")

    def cmake_args(self) -> List[str]:
        parts = ("fortran", "hwloc", "mpi")
        return [self.define("BUILD_TESTING", False)] + [
            self.define_from_variant(f"PHASER_WITH_{part.upper()}", part) for part in parts
        ]
